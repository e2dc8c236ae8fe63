"""The attributes and their labels, in the order of the paper's z."""

#: What each projection's direct classifier can say. The order is that of z.
LABELS: dict[str, tuple[str, ...]] = {
    "color": (
        *("black", "white", "grey", "beige", "brown", "red", "pink"),
        *("orange", "yellow", "green", "blue", "navy", "purple", "multi"),
    ),
    "sleeve": ("sleeveless", "short", "long"),
    "pattern": ("solid", "striped", "checked", "dotted", "floral", "graphic", "other"),
    "neckline": ("round", "v", "collar", "high", "hood", "other"),
    "category": ("top", "dress", "outerwear", "trousers", "skirt", "shoes"),
}
ATTRIBUTES = tuple(LABELS)

#: The attributes that have a presence value w and can be edited, with the labels to ask for.
TARGETS: dict[str, tuple[str, ...]] = {
    name: tuple(label for label in LABELS[name] if label not in ("multi", "graphic", "other"))
    for name in ATTRIBUTES[:4]
}

COLOR, SLEEVE, PATTERN, NECKLINE, CATEGORY = range(5)
