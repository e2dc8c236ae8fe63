"""Is a transferred colour or print the source's own, and not only of the same label?"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from faezip import FaeNetPipeline, FaezipError
from faezip.evaluation.cases import Case
from faezip.faenet.cloth import ground_colour
from faezip.faenet.garment import Garment
from faezip.faenet.motif import GEOMETRIC
from faezip.photo.arrays import (
    blur,
    length,
    luma,
    reduced,
    resized,
    signed_distance,
    to_array,
    to_lab,
)
from faezip.photo.files import open_photo
from faezip.training.photos import LabelledPhoto

_NEAR = 8.0  # in Lab
_RIVALS = 4
_SIDE = 256  # the square root of a garment's area in pixels, when its texture is measured
_PERIODS = 4 * 2 ** (np.arange(9) / 2)  # in those pixels


def is_measured(case: Case) -> bool:
    return case.attribute == "color" or (case.attribute == "pattern" and case.target in GEOMETRIC)


class Likeness:
    """A colour must be near its source's, and a print nearer to it than to four rivals'."""

    def __init__(
        self, pipeline: FaeNetPipeline, photos: Sequence[LabelledPhoto], seed: int
    ) -> None:
        self.pipeline, self.photos, self.rng = pipeline, photos, np.random.default_rng(seed)
        self._texture_in = cache(self._measure)

    def __call__(self, case: Case, garment: Garment, source: Garment, result: Image.Image) -> bool:
        edited = _cloth(garment, result)
        if case.attribute == "color":
            ours, theirs = (ground_colour(*x) for x in (edited, _cloth(source, source.image)))
            return bool(length(to_lab(ours) - to_lab(theirs)) < _NEAR)
        rivals = [p for p in self.photos if p.labels["pattern"] == case.target and p != case.source]
        chosen = (rivals[i].path for i in self.rng.permutation(len(rivals))[:_RIVALS])
        lineup = [texture(*_cloth(source, source.image)), *map(self._texture_in, chosen)]
        return bool(length(np.stack(lineup) - texture(*edited)).argmin() == 0)

    def _measure(self, path: Path) -> np.ndarray:
        try:
            garment = self.pipeline.analyze(path)
        except FaezipError:  # the whole photo will do for a rival
            picture = to_array(open_photo(path))
            return texture(picture, np.ones(picture.shape[:2], bool))
        return texture(*_cloth(garment, garment.image))


def texture(picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Gabor energy at nine periods and four angles, whatever the garment's size and colours."""
    shape = tuple(np.round(np.multiply(mask.shape, _SIDE / np.sqrt(mask.sum()))).astype(int))
    grey, depth = resized(luma(picture), shape), signed_distance(resized(1.0 * mask, shape) > 0.5)
    inner, energies = depth > min(16, depth.max() / 2), []
    for period in _PERIODS:
        band = (grey - blur(grey, period)) * (depth > 3)
        for angle in np.arange(4) * np.pi / 4:
            pair = (
                cv2.getGaborKernel((0, 0), 0.6 * period, angle, period, 1, phase) / period**2
                for phase in (0, np.pi / 2)
            )
            energies.append(np.hypot(*(cv2.filter2D(band, -1, k) for k in pair))[inner].mean())
    return np.array(energies) / (np.linalg.norm(energies) + 1e-9)


def _cloth(garment: Garment, image: Image.Image) -> tuple[np.ndarray, np.ndarray]:
    """A version of the garment's photo in its workspace, and the finder's mask there."""
    workspace = garment.workspace
    picture = to_array(reduced(image, max(workspace.picture.shape[:2]), workspace.box))
    return np.rot90(picture, workspace.turns).copy(), garment.seen.mask
