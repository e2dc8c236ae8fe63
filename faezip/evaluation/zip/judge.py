"""The judge of faces: it reads six traits from an aligned face, and says what it looks like."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image

from faezip.evaluation.counts import Figures, agreement
from faezip.evaluation.heads import Heads
from faezip.evaluation.judge import Reading, Syllabus
from faezip.evaluation.vit import GRID, LAYERS, SIZE, Vit
from faezip.evaluation.zip.attributes import ATTRIBUTES, READINGS, Change, truth
from faezip.photo.arrays import resized, to_array
from faezip.training.cache import Arrays
from faezip.training.photos import LabelledPhoto
from faezip.zip.vocabulary import TRAITS

#: Rows and columns of the ViT's patches.
_INNER_FACE = np.s_[2:12, 3:11]  # the brows to below the mouth, inside the jaw line
_EYES = np.s_[2:7, 1:13]  # as wide and tall as the largest frames


def _features(vit: Vit, image: Image.Image) -> Arrays:
    return {"tokens": vit([resized(to_array(image), (SIZE, SIZE))])[0].half().numpy()}


_FACES = Syllabus(
    {trait: TRAITS[trait] for trait in READINGS},
    per_combination=22,
    features=_features,
    cache="judge-faces",
    steps=950,
    config={"queries": 4, "dropout": 0.45},
)


@dataclass(frozen=True)
class Look:
    """All that the judge makes of one picture."""

    reading: Reading  # one of READINGS for each trait
    face: np.ndarray  # the inner face's features, in cells of 2×2 patches
    eyes: np.ndarray  # the eye region's, patch by patch
    whole: np.ndarray  # the mean over all patches


class FaceJudge:
    def __init__(self, vit: Vit, heads: Heads, work: Path) -> None:
        self.vit, self.heads, self.work = vit, heads, work
        self._looks: dict[Path, Look] = {}

    @classmethod
    def fitted(cls, photos: Sequence[LabelledPhoto], work: Path) -> Self:
        vit = Vit.pretrained()
        return cls(vit, _FACES.heads(vit, photos, work), work)

    def look(self, image: Image.Image) -> Look:
        return self._look(_features(self.vit, image))

    def look_real(self, photo: LabelledPhoto) -> Look:
        """The same for a photo of the data set, remembered here and in `work`."""
        if photo.path not in self._looks:
            (arrays,) = _FACES.cached_features(self.vit, [photo], self.work)
            self._looks[photo.path] = self._look(arrays)
        return self._looks[photo.path]

    @torch.no_grad()
    def _look(self, arrays: Arrays) -> Look:
        tokens = torch.tensor(arrays["tokens"]).float()
        logits = self.heads(tokens[None])
        grid = ((tokens - self.heads.mean) / self.heads.deviation).view(GRID, GRID, -1)
        # The early layer alone: by the later one, people in sunglasses look like one another.
        early = grid[_INNER_FACE].chunk(len(LAYERS), -1)[0]
        face = F.avg_pool2d(early.movedim(-1, 0), 2)
        return Look(
            {trait: _reading(trait, logits[trait][0]) for trait in READINGS},
            *(part.flatten().half().numpy() for part in (face, grid[_EYES], grid.mean((0, 1)))),
        )


def _reading(trait: str, logits: torch.Tensor) -> str:
    """The logits treat labels as equally common. The mean does the same for readings."""
    chance = dict(zip(TRAITS[trait], logits.softmax(0).tolist(), strict=True))
    readings = READINGS[trait]
    return max(readings, key=lambda said: np.mean([chance[label] for label in readings[said]]))


def accuracy(judge: FaceJudge, photos: Sequence[LabelledPhoto]) -> Figures:
    """How well `judge` reads real photos.

    "traits" is over all of a trait's readings. "attributes" asks what an edit's score asks, seen
    or not, of the faces that truly have the attribute and of those that count as lacking it.
    """
    pairs = {
        trait: [
            (true, judge.look_real(photo).reading[trait])
            for photo in photos
            if (true := truth(photo, trait))
        ]
        for trait in READINGS
    }

    def seen_or_not(change: Change) -> Figures:
        def side(reading: str) -> str:
            return "with" if reading == change.seen else "without"

        scored = (change.seen, *change.lacking)
        return agreement([(side(a), side(b)) for a, b in pairs[change.trait] if a in scored])

    return {
        "traits": {trait: agreement(pairs[trait]) for trait in READINGS},
        "attributes": {name: seen_or_not(changes[0]) for name, changes in ATTRIBUTES.items()},
    }


class Gallery:
    """Features of real faces to compare others with, by cosine about the real ones' mean."""

    def __init__(self, features: Sequence[np.ndarray]) -> None:
        self.centre = np.mean(features, 0, dtype=np.float32)
        self.directions = np.array([self.direction(one) for one in features])

    def direction(self, features: np.ndarray) -> np.ndarray:
        offset = features - self.centre
        return offset / (np.linalg.norm(offset) + 1e-6)

    def likeness(self, features: np.ndarray) -> np.ndarray:
        """(N,) similarities to the real faces."""
        return self.directions @ self.direction(features)
