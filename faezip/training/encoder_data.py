"""The attribute encoder's examples: real photos, and plain garments dressed in made-up prints."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle

import numpy as np
import torch

from faezip.faenet.attributes import ATTRIBUTES, LABELS
from faezip.faenet.cloth import dye, separate
from faezip.faenet.encoder import Features
from faezip.faenet.features import PARTS, features
from faezip.faenet.finder import Finder, Sighting, look
from faezip.photo.arrays import blur, mix
from faezip.photo.frame import Frame
from faezip.training.cache import Arrays
from faezip.training.finder import backbone, per_sighting, sighting
from faezip.training.loop import Run
from faezip.training.photos import ABSENT, UNKNOWN, LabelledPhoto
from faezip.training.prints import designs

NO_LABEL, NOT_PRESENT = -1, -2
_PHOTOS_PER_DESIGN = 11


@dataclass(frozen=True)
class Examples:
    features: Features
    labels: torch.Tensor  # (N, 5): an index into LABELS, NO_LABEL or NOT_PRESENT
    designs: torch.Tensor  # (N,): the made-up print's index, or -1 for a real photo

    def __add__(self, other: "Examples") -> "Examples":
        return Examples(
            {part: torch.cat([self.features[part], other.features[part]]) for part in PARTS},
            torch.cat([self.labels, other.labels]),
            torch.cat([self.designs, other.designs]),
        )


def real_examples(finder: Finder, photos: Sequence[LabelledPhoto], run: Run) -> Examples:
    found = per_sighting("features", finder, photos, run, partial(features, backbone()))
    return _examples(found, [photo.labels for photo in photos], [-1] * len(photos))


def printed_examples(finder: Finder, photos: Sequence[LabelledPhoto], run: Run) -> Examples:
    """Plain garments from `photos`, each dressed in one of the made-up prints."""
    plain = [photo for photo in photos if photo.labels["pattern"] == "solid" and photo.upright]
    plain = [photo for photo in plain if photo.labels["category"] != "shoes"]
    rng = np.random.default_rng(0)
    count = len(designs()) - 1
    turns = cycle(range(1, count + 1))
    plain = [plain[i] for i in rng.permutation(len(plain))[: count * _PHOTOS_PER_DESIGN]]

    def compute(picture: np.ndarray, seen: Sighting) -> Arrays:
        design = next(turns)
        cloth = separate(picture, seen.mask, solid=True)
        side = np.sqrt(seen.mask.sum()) * rng.uniform(0.27, 0.37)
        across = side * np.array([1, rng.normal(0, 0.04)])
        frame = Frame.of(rng.uniform(0, side, 2), across, across[::-1] * [-1, 1])
        printed = frame.tile(designs()[design].on(cloth.ground), picture.shape)
        printed = dye(blur(printed, rng.uniform(0.3, 0.9)), cloth.shading.clip(-0.6, 0.25))
        picture = mix(picture, printed, blur(seen.mask.astype(np.float32), 1)).clip(0, 1)
        seen = sighting(finder, picture, look(backbone(), picture, seen.frame))
        return features(backbone(), picture, seen) | {"design": np.array([design])}

    rounds = -(-count // len(plain)) if plain else 0  # a few photos wear several designs each
    found = [
        arrays
        for turn in range(rounds)
        for arrays in per_sighting(f"printed-{turn}", finder, plain, run, compute)
    ]
    used = [int(arrays["design"][0]) for arrays in found]
    labels = [
        p.labels | {"pattern": designs()[d].label, "color": UNKNOWN}
        for p, d in zip(plain * rounds, used, strict=True)
    ]
    return _examples(found, labels, used)


def _examples(found: list[Arrays], labels: list[dict[str, str]], used: list[int]) -> Examples:
    def index(name: str, label: str) -> int:
        if label in LABELS[name]:
            return LABELS[name].index(label)
        return NOT_PRESENT if label == ABSENT else NO_LABEL

    return Examples(
        {
            part: torch.from_numpy(np.array([a[part] for a in found], np.float32).reshape(-1, size))
            for part, size in PARTS.items()
        },
        torch.tensor([[index(a, row[a]) for a in ATTRIBUTES] for row in labels]).long().view(-1, 5),
        torch.tensor(used).long(),
    )
