"""The scored attributes: which faces lack each one, and which readings count as seeing it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faezip.training.photos import LabelledPhoto

#: What the judge can say of each trait, and the photos' labels that each reading stands for.
READINGS: dict[str, dict[str, tuple[str, ...]]] = {
    "mouth": {"neutral": ("neutral",), "smile": ("closed-smile", "smile"), "open": ("open",)},
    "eyewear": {label: (label,) for label in ("none", "glasses", "sunglasses")},
    "makeup": {"none": ("none",), "makeup": ("lipstick", "eyes")},
    "beard": {label: (label,) for label in ("none", "stubble", "moustache", "beard")},
    "gender": {"man": ("male",), "woman": ("female",)},
    "age": {"under 50": ("young", "middle-aged"), "50 and over": ("old", "elderly")},
}
#: An edit of either trait of a pair may change the other.
_LINKED = ({"gender", "beard"}, {"gender", "makeup"}, {"age", "beard"})


@dataclass(frozen=True)
class Change:
    text: str  # what is typed
    trait: str
    lacking: tuple[str, ...]  # the true readings of the faces that it is tried on
    seen: str  # the judge's reading that counts as success

    @property
    def kept(self) -> list[str]:
        """The traits that must stay."""
        others = (trait for trait in READINGS if trait != self.trait)
        return [trait for trait in others if {trait, self.trait} not in _LINKED]


MAIN = {
    "smile": [Change("smile", "mouth", ("neutral",), "smile")],
    "glasses": [Change("glasses", "eyewear", ("none",), "glasses")],
    "sunglasses": [Change("sunglasses", "eyewear", ("none",), "sunglasses")],
    "makeup": [Change("makeup", "makeup", ("none",), "makeup")],
    "beard": [Change("beard", "beard", ("none",), "beard")],
    "gender": [
        Change("woman", "gender", ("man",), "woman"),
        Change("man", "gender", ("woman",), "man"),
    ],
    "old": [Change("old", "age", ("under 50",), "50 and over")],
}
ATTRIBUTES = MAIN | {
    "neutral expression": [Change("neutral expression", "mouth", ("smile",), "neutral")],
    "no glasses": [Change("no glasses", "eyewear", ("glasses",), "none")],
    "moustache": [Change("moustache", "beard", ("none",), "moustache")],
    "clean-shaven": [Change("clean-shaven", "beard", ("moustache", "beard"), "none")],
    "young": [Change("young", "age", ("50 and over",), "under 50")],
}


@dataclass(frozen=True)
class Case:
    photo: LabelledPhoto
    change: Change


def truth(photo: LabelledPhoto, trait: str) -> str | None:
    """The reading that the photo's label calls for; None if the label is unknown."""
    label = photo.labels[trait]
    return next((reading for reading, labels in READINGS[trait].items() if label in labels), None)


def shuffled(photos: Sequence[LabelledPhoto], seed: int) -> list[LabelledPhoto]:
    return [photos[i] for i in np.random.default_rng(seed).permutation(len(photos))]


def draw_cases(
    photos: Sequence[LabelledPhoto], attribute: str, count: int, seed: int
) -> list[Case]:
    """Up to `count` faces that lack `attribute`, by their true labels.

    Every attribute takes its faces in the same order, so they share as many as they can.
    """
    return [
        Case(photo, change)
        for photo in shuffled(photos, seed)
        for change in ATTRIBUTES[attribute]
        if truth(photo, change.trait) in change.lacking
    ][:count]


def scored_cases(
    photos: Sequence[LabelledPhoto], attribute: str, count: int, seed: int
) -> list[Case]:
    """An attribute outside MAIN gets a third of `count`."""
    return draw_cases(photos, attribute, count if attribute in MAIN else -(-count // 3), seed)


def first_half(cases: Sequence[Case]) -> Sequence[Case]:
    """The cases that are also edited without a reference."""
    return cases[: (len(cases) + 1) // 2]
