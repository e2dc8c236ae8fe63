"""Which edits are tried: seeded, and blind to how they come out."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faezip.faenet.attributes import ATTRIBUTES, LABELS, TARGETS
from faezip.training.photos import LabelledPhoto


@dataclass(frozen=True)
class Case:
    photo: LabelledPhoto
    attribute: str
    target: str
    source: LabelledPhoto | None  # its true label is the target; None if no photo's is


def draw_cases(
    photos: Sequence[LabelledPhoto], attribute: str, count: int, seed: int
) -> list[Case]:
    """Up to `count` photos that have `attribute`, each with a target other than its own label.

    Every attribute takes its photos in the same order, so they share as many as they can. Photos
    of one label are dealt their targets from a shuffled deck, so the targets come evenly.
    """
    shuffled = [photos[i] for i in np.random.default_rng(seed).permutation(len(photos))]
    having = [photo for photo in shuffled if photo.labels[attribute] in LABELS[attribute]]
    rng = np.random.default_rng([seed, 1 + ATTRIBUTES.index(attribute)])
    decks: defaultdict[str, list[str]] = defaultdict(list)
    cases = []
    for photo in having[:count]:
        own = photo.labels[attribute]
        if not decks[own]:
            decks[own] = [label for label in TARGETS[attribute] if label != own]
            rng.shuffle(decks[own])
        target = decks[own].pop()
        sources = [other for other in having if other.labels[attribute] == target]
        source = sources[rng.integers(len(sources))] if sources else None
        cases.append(Case(photo, attribute, target, source))
    return cases
