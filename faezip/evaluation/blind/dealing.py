"""Which pictures each reviewer sees: seeded, and blind to how the edits come out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from math import ceil
from pathlib import Path

import numpy as np

from faezip.evaluation.blind.key import REAL
from faezip.training.photos import LabelledPhoto

PER_KIND = 30
_EDITS_PER_REAL = 4
_FEWEST_SETS, _MOST_EDITS_PER_SET = 4, 64


@dataclass(frozen=True)
class Exhibit:
    kind: str  # of edit, or REAL
    photo: Path
    trait: str = ""
    target: str = ""
    source: Path | None = None

    @property
    def photos(self) -> set[Path]:
        """A transfer shows its source's cloth too."""
        return {self.photo, self.source or self.photo}


def deal(
    edits: Sequence[Exhibit],
    wanted: Mapping[str, int],
    photos: Sequence[LabelledPhoto],
    truth: Callable[[LabelledPhoto, str], str | None],
    seed: int,
) -> list[list[Exhibit]]:
    """Shuffled sets in which no photo comes twice, with the `wanted` number of each kind in all.

    Every fourth edit is joined by one of `photos` that no dealt edit uses, and if possible one
    whose `truth` is that edit's target, or else glasses and dots would only ever be edits.
    """
    kinds = [[edit for edit in edits if edit.kind == kind] for kind in wanted]
    needs = [(group, min(len(group), wanted[group[0].kind])) for group in kinds if group]
    # The hardest to place choose first: transfers, which take two photos, and then the scarcest.
    needs.sort(key=lambda need: (need[0][0].source is None, len(need[0])))
    fewest = max(_FEWEST_SETS, ceil(sum(number for _, number in needs) / _MOST_EDITS_PER_SET))
    sets = next(dealt for number in count(fewest) if (dealt := _spread(needs, number)))

    rng = np.random.default_rng(seed)
    used = {photo for exhibits in sets for edit in exhibits for photo in edit.photos}
    unused = [photos[i] for i in rng.permutation(len(photos)) if photos[i].path not in used]
    partners = [
        (place, exhibits, edit)
        for exhibits in sets
        for place, edit in enumerate(exhibits[::_EDITS_PER_REAL])
    ]
    for _, exhibits, edit in sorted(partners, key=lambda partner: partner[0])[: len(unused)]:
        real = next((p for p in unused if truth(p, edit.trait) == edit.target), unused[0])
        unused.remove(real)
        exhibits.append(Exhibit(REAL, real.path))
    return [[exhibits[i] for i in rng.permutation(len(exhibits))] for exhibits in sets if exhibits]


def _spread(needs: Sequence[tuple[list[Exhibit], int]], number: int) -> list[list[Exhibit]] | None:
    """The set with the fewest of a kind takes its first edit that fits. None if too few fit."""
    sets: list[list[Exhibit]] = [[] for _ in range(number)]
    shown: list[set[Path]] = [set() for _ in sets]
    for edits, needed in needs:
        left, taken = list(edits), [0] * number
        for _ in range(needed):
            turns = sorted(range(number), key=lambda i: (taken[i], len(sets[i])))
            fitting = ((i, edit) for i in turns for edit in left if not edit.photos & shown[i])
            if not (first := next(fitting, None)):
                return None
            i, edit = first
            left.remove(edit)
            sets[i].append(edit)
            shown[i] |= edit.photos
            taken[i] += 1
    return sets
