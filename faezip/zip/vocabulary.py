"""What the bundled face models know: the traits of a face, and each one's labels."""

from collections.abc import Mapping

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
}
TERMS = [(trait, label) for trait, labels in TRAITS.items() for label in labels]
#: The index of each term's trait.
TRAIT_OF_TERM = torch.tensor([list(TRAITS).index(trait) for trait, _ in TERMS])


def caption(labels: Mapping[str, str]) -> torch.Tensor:
    """(terms,): 1 for each trait's label. A trait that is left out is free."""
    return torch.tensor([float(labels.get(trait) == label) for trait, label in TERMS])
