"""What the bundled face models know: the traits of a face, and the attributes that set them."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch

TRAITS = {
    "age": ("young", "middle-aged", "old", "elderly"),
    "gender": ("male", "female"),
    "mouth": ("neutral", "closed-smile", "smile", "open"),
    "eyewear": ("none", "glasses", "sunglasses"),
    "beard": ("none", "stubble", "moustache", "beard"),
    "makeup": ("none", "lipstick", "eyes"),
    "eyes": ("open", "closed"),
    "view": ("frontal", "turned"),
    "focus": ("soft", "sharp"),
}
#: Traits that are not label columns of their own.
DERIVED = ("view", "focus")
TERMS = [(trait, label) for trait, labels in TRAITS.items() for label in labels]
#: The index of each term's trait.
TRAIT_OF_TERM = torch.tensor([list(TRAITS).index(trait) for trait, _ in TERMS])


def caption(labels: Mapping[str, str]) -> torch.Tensor:
    """(terms,): 1 for each trait's label. A trait that is left out is free."""
    return torch.tensor([float(labels.get(trait) == label) for trait, label in TERMS])


def terms_of(*traits: str) -> torch.Tensor:
    """(terms,) booleans."""
    return torch.tensor([trait in traits for trait, _ in TERMS])


@dataclass(frozen=True)
class Attribute:
    trait: str
    label: str
    sources: tuple[str, ...]  # the trait's labels that it is edited from
    region: str
    phrase: str  # follows "a person with"
    synonyms: str  # separated by commas
    opposite: str | None = None  # the attribute that "no ..." means
    ships: bool = True  # whether an editor for it is bundled


_HAIRY = ("stubble", "moustache", "beard")
ATTRIBUTES = {
    "smile": Attribute(
        "mouth", "smile", ("neutral", "closed-smile"), "mouth", "a smile",
        "smiling, smiles, smiley, grin, grinning, happy, happier, cheerful", "neutral expression",
    ),
    "neutral expression": Attribute(
        "mouth", "neutral", ("smile", "closed-smile", "open"), "mouth", "a neutral expression",
        "neutral, serious, straight face, poker face, unsmiling, expressionless, deadpan",
    ),
    "glasses": Attribute(
        "eyewear", "glasses", ("none",), "frames", "glasses",
        "specs, spectacles, eyeglasses, eye glasses, reading glasses, eyewear, bespectacled",
        "no glasses",
    ),
    "sunglasses": Attribute(
        "eyewear", "sunglasses", ("none",), "eyes", "sunglasses",
        "shades, sun glasses, dark glasses, sunnies", "no glasses",
    ),
    "no glasses": Attribute("eyewear", "none", ("glasses", "sunglasses"), "eyes", "no glasses", ""),
    "makeup": Attribute(
        "makeup", "lipstick", ("none",), "lids and lips", "makeup",
        "make up, lipstick, cosmetics", "no makeup",
    ),
    "beard": Attribute(
        "beard", "beard", ("none", "stubble"), "beard", "a beard",
        "bearded, full beard, facial hair", "clean-shaven",
    ),
    "moustache": Attribute(
        "beard", "moustache", ("none",), "lip", "a moustache",
        "mustache, moustached, mustached, stache, tache", "clean-shaven",
    ),
    "clean-shaven": Attribute(
        "beard", "none", _HAIRY, "jaw", "a clean-shaven face",
        "cleanshaven, clean shave, shaven, shaved, shave, beardless",
    ),
    "man": Attribute(
        "gender", "male", ("female",), "face and stubble", "a man's face",
        "male, masculine, manly, guy",
    ),
    "woman": Attribute(
        "gender", "female", ("male",), "face and lids", "a woman's face",
        "female, feminine, womanly, lady",
    ),
    "old": Attribute(
        "age", "elderly", ("young", "middle-aged"), "inner face", "an old face",
        "older, elderly, aged, old age, senior, wrinkles, wrinkled",
    ),
    "young": Attribute(
        "age", "young", ("middle-aged", "old", "elderly"), "face", "a young face",
        "younger, youthful, youth",
    ),
    "closed eyes": Attribute(
        "eyes", "closed", ("open",), "eyes", "closed eyes",
        "eyes closed, close eyes, eyes shut, shut eyes, asleep, sleeping", "open eyes", ships=False,
    ),
    "open eyes": Attribute(
        "eyes", "open", ("closed",), "eyes", "open eyes", "eyes open, awake", ships=False
    ),
    "open mouth": Attribute(
        "mouth", "open", ("neutral",), "mouth", "an open mouth", "mouth open", ships=False
    ),
    "stubble": Attribute(
        "beard", "stubble", ("none",), "jaw", "stubble", "unshaven", "clean-shaven", ships=False
    ),
    "no makeup": Attribute(
        "makeup", "none", ("lipstick", "eyes"), "lids and lips", "no makeup", "", ships=False
    ),
}  # fmt: skip


def phrase(attribute: str) -> str:
    """The attribute as it reads in a prompt."""
    return ATTRIBUTES[attribute].phrase if attribute in ATTRIBUTES else attribute
