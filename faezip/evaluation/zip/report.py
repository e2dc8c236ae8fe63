"""ZIP's figures as a Markdown page: every table with its counts, its floors and the verdicts."""

from collections.abc import Iterator

from faezip.evaluation import floors
from faezip.evaluation.counts import Figures
from faezip.evaluation.report import (
    NOTHING,
    against,
    cost_table,
    counted,
    number,
    percent,
    table,
    tallies,
)
from faezip.evaluation.zip import copies, finding, glasses, skin
from faezip.evaluation.zip.attributes import ATTRIBUTES, READINGS

_ARMS = {"zip": "ZIP", "asyrp": "Asyrp"}


def report(figures: Figures) -> str:
    opening = (
        f"# ZIP on the {figures['split']} faces\n\n"
        f"{figures['photos']} faces, up to {figures['count']} edited per attribute and a third as"
        f" many for the last five, seed {figures['seed']}. A refusal or an error counts as a"
        " failure. A floor on the judge's readings is lowered to the judge's own balanced accuracy"
        " where that is below it. Sheets show the first cases, unpicked."
    )
    others = () if figures["edits_only"] else (_finding, _asyrp, _copies, _cost)
    sections = (_judge, _seen, _stays, _glasses, *others, _failures)
    return "\n\n".join([opening, *(part for write in sections for part in write(figures))]) + "\n"


def _judge(figures: Figures) -> Iterator[str]:
    yield "## The judge on real photos"
    yield table(
        ("attribute", "faces that lack it", "seen as", "balanced accuracy", "right"),
        (
            (
                name,
                "; ".join(f"{c.trait}: {' or '.join(c.lacking)}" for c in ATTRIBUTES[name]),
                "; ".join(change.seen for change in ATTRIBUTES[name]),
                percent(read["balanced"]),
                tallies(read["labels"]),
            )
            for name, read in figures["judge"]["attributes"].items()
        ),
    )
    yield table(
        ("trait", "balanced accuracy", "right"),
        (
            (trait, percent(read["balanced"]), tallies(read["labels"]))
            for trait, read in figures["judge"]["traits"].items()
        ),
    )


def _seen(figures: Figures) -> Iterator[str]:
    yield "## The judge sees the attribute"
    yield "Newly seen leaves out the faces in which the judge saw it before the edit."
    yield table(
        (
            "attribute",
            "seen",
            "floor",
            "verdict",
            "unedited",
            "newly seen",
            "by the input's gender",
            "",
        ),
        (
            (
                name,
                *against(
                    edits["seen"],
                    floors.SEEN,
                    figures["judge"]["attributes"][name]["balanced"],
                ),
                counted(edits["seen_unedited"]),
                counted(edits["newly_seen"]),
                tallies(edits["seen_by_gender"]),
                _link(edits),
            )
            for name, edits in figures["edits"].items()
        ),
    )


def _stays(figures: Figures) -> Iterator[str]:
    pooled, judge = figures["pooled"], figures["judge"]["traits"]
    yield "## The rest stays"
    yield (
        "Over the edits of the first seven attributes. A trait stays if the judge's reading is the"
        " same before and after; gender is exempt with beard and makeup, and age with beard, either"
        " way round. Skin stays if the forehead and each cheek move less than"
        f" {skin.TOLERANCE:g} in Lab, the cheeks being exempt when sunglasses are added; dark and"
        " light are the outer thirds of cheek lightness. The face is the same if the nearest of all"
        f" {figures['photos']}, by the judge's features of the inner face, is the input."
    )
    rows = [
        (trait, *against(part, floors.STAYS, judge[trait]["balanced"]))
        for trait, part in pooled["stays"].items()
    ]
    rows += [
        (f"{tone} skin", *against(part, floors.SKIN))
        for tone, part in pooled["skin_by_tone"].items()
    ]
    rows.append(("same face", *against(pooled["same_face"], floors.SAME_FACE)))
    yield table(("", "stays", "floor", "verdict"), rows)
    yield table(
        ("edited", *READINGS, *(f"{tone} skin" for tone in skin.TONES), "same face"),
        (
            (
                name,
                *map(counted, edits["stays"].values()),
                *map(counted, edits["skin_by_tone"].values()),
                counted(edits["same_face"]),
            )
            for name, edits in figures["edits"].items()
        ),
    )


def _glasses(figures: Figures) -> Iterator[str]:
    part = figures["glasses"]
    yield f"## Added glasses are matched to their own reference among {glasses.LINE_UP}"
    yield (
        "The references are uploaded photos of real, frontal wearers. The match is the one most"
        " like what the edit changed in the judge's features of the eye region."
    )
    cells = against(part["matched"], floors.OWN_REFERENCE)
    yield table(
        ("matched", "floor", "verdict", "without a reference", "matched, and seen as glasses", ""),
        [(*cells, counted(part["chance"]), counted(part["matched_and_seen"]), _link(part))],
    )


def _finding(figures: Figures) -> Iterator[str]:
    part = figures["finding"]
    yield "## Faces in larger photos are found and aligned"
    yield (
        f"Crops {finding.SIDES[0]} to {finding.SIDES[1]} px wide, tilted up to {finding.TILT}°, on"
        " drawn clutter. The first face found must have its centre within"
        f" {finding.CENTRE_TOLERANCE:.0%} of the side, its scale within"
        f" {finding.SCALE_TOLERANCE:.0%} and its tilt within {finding.TILT_TOLERANCE}°."
    )
    cells = against(part["aligned"], floors.ALIGNED)
    yield table(
        ("aligned", "floor", "verdict", f"under {finding.SMALL} px", f"over {finding.STEEP}°", ""),
        [(*cells, counted(part["small"]), counted(part["tilted"]), _link(part))],
    )


def _asyrp(figures: Figures) -> Iterator[str]:
    yield "## Against Asyrp"
    yield "The same weights without a reference. Both are scored on the first half of the faces."
    measures = ("seen", "others_stay", "skin", "same_face")
    yield table(
        ("attribute", "method", *(measure.replace("_", " ") for measure in measures)),
        (
            (name, _ARMS[arm], *(counted(part[measure]) for measure in measures))
            for name, edits in figures["edits"].items()
            for arm, part in edits["paired"].items()
        ),
    )
    yield (
        "The distances are to real faces that have the attribute. On so few pictures they compare"
        " the two methods, and nothing else. The last is on the judge's features, and is not FID."
    )
    scores = {"isc": "ISC", "fid": "FID", "clip": "CLIP", "judge_frechet": "ViT Fréchet distance"}
    yield table(
        ("attribute", "method", "edited", "real", *scores.values()),
        (
            (
                name,
                _ARMS[arm],
                str(part["count"]),
                str(part["real"]),
                *(number(part.get(score)) for score in scores),
            )
            for name, arms in figures["quality"]["attributes"].items()
            for arm, part in arms.items()
        ),
    )
    for title, error in figures["quality"]["missing"].items():
        yield (
            f"{title} could not be computed: the library, which comes with the `metrics` extra,"
            f" or its weights could not be had ({error})."
        )


def _copies(figures: Figures) -> Iterator[str]:
    part = figures["copies"]
    yield "## Whether references copy a training face"
    yield (
        "The distance (1 − cosine, on the judge's features of the inner face) to the nearest of the"
        f" {copies.SHORTLIST} training faces with the most similar thumbnails, mirrored or not."
        f" References that lie nearer than any held-out face does: {counted(part['nearer'])}."
        " The sheet has the nearest first."
    )
    yield table(
        ("", "count", "least", "median", ""),
        (
            (title, str(spread["count"]), number(spread["least"]), number(spread["median"]), link)
            for title, spread, link in (
                ("generated references", part["references"], _link(part)),
                ("real held-out faces", part["held_out"], ""),
            )
        ),
    )


def _cost(figures: Figures) -> Iterator[str]:
    cost = figures["cost"]
    yield "## One edit on two cores"
    yield f"{cost['count']} edits, each from its file, in a fresh process that only edits."
    yield cost_table(cost, None)


def _failures(figures: Figures) -> Iterator[str]:
    parts = {
        **figures["edits"],
        **{f"{name}, Asyrp": edits["paired"]["asyrp"] for name, edits in figures["edits"].items()},
        "uploaded glasses": figures["glasses"],
    }
    if not figures["edits_only"]:
        parts |= {"finding": figures["finding"], "references": figures["copies"]}
    rows = [(name, str(n), error) for name in parts for error, n in parts[name]["errors"].items()]
    if rows:
        yield "## Refusals and errors that counted as failures"
        yield table(("in", "count", "message"), rows)


def _link(part: Figures) -> str:
    return f"[sheet]({part['sheet']})" if part["sheet"] else NOTHING
