"""What each figure has to reach."""

TARGET = {"color": 0.90, "sleeve": 0.90, "pattern": 0.85, "neckline": 0.75}
SOURCE_ALLOWANCE = 0.05  # below TARGET, for an edit by source photo
STAYS = 0.92
ALIKE = {"color": 0.85, "pattern": 0.70}
REFUSED = 0.98
DESCRIBE = {"color": 0.80, "sleeve": 0.95, "pattern": 0.85, "neckline": 0.85}
PROBE_ALLOWANCE = 0.10  # above a probe that is given only the true label
SECONDS = 5.0
GIGABYTES = 3.0
FAULTLESS, FAULTLESS_OTHERS = {"color": 0.85}, 0.60  # in the blind review, by kind of edit

# ZIP shares STAYS, SECONDS and FAULTLESS_OTHERS.
SEEN = 0.85
SKIN = 0.90
SAME_FACE = 0.95
OWN_REFERENCE = 0.50
ALIGNED = 0.95


def target(attribute: str, algorithm: str) -> float:
    return TARGET[attribute] - (SOURCE_ALLOWANCE if algorithm == "source" else 0)


def lowered(floor: float, judge: float | None) -> float:
    """A floor on the judge's readings is no higher than its balanced accuracy on real photos."""
    return floor if judge is None else min(floor, judge)
