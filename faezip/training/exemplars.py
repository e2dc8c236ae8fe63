"""The few clean garments that teach shape, reduced to outline and shading."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from faezip.faenet.attributes import LABELS, TARGETS
from faezip.faenet.body import LEFT, RIGHT, Body, filled
from faezip.faenet.cloth import folds, separate
from faezip.faenet.features import swatch_frame
from faezip.faenet.finder import SHOULDER, Finder, Sighting
from faezip.faenet.outline import outline
from faezip.faenet.views import SIZE
from faezip.photo.arrays import blur, luma, resized
from faezip.training.cache import Arrays
from faezip.training.encoder_data import Examples
from faezip.training.finder import per_sighting, segmenter
from faezip.training.loop import Run
from faezip.training.photos import LabelledPhoto

EXEMPLARS_FILE = Path(__file__).with_name("exemplars.csv")
#: How many to choose for a label of which exemplars.csv lists none of the photos.
_UNLISTED = {"neckline": 12, "sleeve": 12, "category": 2, "pattern": 6}
_SWATCHES = 300
_OPENING_SHADE = 0.3
_CONTRAST = {"neckline": 0.17, "sleeve": 0.11}  # the root mean square of the shading
_BODY_WIDTH = {"neckline": 150, "sleeve": 120}  # pixels: about that of each view


@dataclass(frozen=True)
class Exemplar:
    row: int  # of its photo in the training examples
    label: str
    layers: np.ndarray  # (H, W, 2): shading and outline
    body: Body


def exemplars(
    finder: Finder, photos: Sequence[LabelledPhoto], examples: Examples, run: Run
) -> dict[str, list[Exemplar]]:
    """By what they teach: an attribute, where "pattern" is the folds that a print hides."""
    chosen = _choose(photos, examples)
    chosen["color"] = sorted({row for rows in chosen.values() for row in rows})

    def compute(picture: np.ndarray, seen: Sighting) -> Arrays:
        mask = outline(segmenter(), picture, seen.mask)
        shading = folds(separate(picture, mask, solid=True).shading, mask)
        return {"layers": np.dstack([shading, mask]), "landmarks": seen.landmarks}

    found = per_sighting(
        "exemplars", finder, [photos[row] for row in chosen["color"]], run, compute
    )
    arrays = dict(zip(chosen["color"], found, strict=True))
    return {
        name: [_exemplar(name, row, photos[row].labels[name], **arrays[row]) for row in rows]
        for name, rows in chosen.items()
    }


def swatches(finder: Finder, photos: Sequence[LabelledPhoto], run: Run) -> dict[int, np.ndarray]:
    """Real prints that no made-up one stands for, by row: (128, 128, 4) colour and cloth cover."""

    def compute(picture: np.ndarray, seen: Sighting) -> Arrays:
        mask = seen.mask
        layers = np.dstack([picture, separate(picture, mask, solid=False).cover])
        return {"swatch": swatch_frame(mask).cut(layers, SIZE).astype(np.float16)}

    rows = [i for i, photo in enumerate(photos) if photo.labels["pattern"] in ("graphic", "other")]
    rows = rows[:: len(rows) // _SWATCHES + 1]
    found = per_sighting("swatches", finder, [photos[row] for row in rows], run, compute)
    return {row: arrays["swatch"] for row, arrays in zip(rows, found, strict=True)}


def _choose(photos: Sequence[LabelledPhoto], examples: Examples) -> dict[str, list[int]]:
    """The photos that exemplars.csv lists, or else plain ones light enough to show their folds."""
    with EXEMPLARS_FILE.open(newline="") as file:
        listed = {(row["teaches"], row["file"]) for row in csv.DictReader(file)}
    dullness = np.abs(luma(examples.features["ground"].numpy()) - 0.55)
    ranked = sorted(
        range(len(photos)),
        key=lambda i: (not photos[i].upright, photos[i].labels["pattern"] != "solid", dullness[i]),
    )
    chosen: dict[str, list[int]] = {teaches: [] for teaches in _UNLISTED}
    for name, rows in chosen.items():
        for label in ["solid"] if name == "pattern" else TARGETS.get(name, LABELS[name]):
            fitting = [i for i in ranked if photos[i].labels[name] == label]
            rows += [i for i in fitting if (name, photos[i].path.name) in listed] or fitting[
                : _UNLISTED[name]
            ]
    return chosen


def _exemplar(
    name: str, row: int, label: str, layers: np.ndarray, landmarks: np.ndarray
) -> Exemplar:
    """Scaled for its view. Its shading is evened in strength, and fades beyond the part taught."""
    if label == "sleeveless":  # its strap ends short of where a sleeved top's shoulder would
        landmarks = landmarks.copy()
        landmarks[SHOULDER] += np.outer([-0.07, 0.07], Body(landmarks).axes.matrix[:, 0])
    scale = (260 if name == "pattern" else 160) / max(layers.shape)
    if name in _BODY_WIDTH:
        scale = _BODY_WIDTH[name] / Body(landmarks).width
    shape = np.round(np.array(layers.shape[:2]) * scale).astype(int)
    body = Body(landmarks * (shape / layers.shape[:2])[::-1])
    layers = resized(layers, tuple(shape))
    if name in _BODY_WIDTH:
        parts = [body.beyond_torso(side, armhole=True, seam=0.05) for side in (LEFT, RIGHT)]
        if name == "neckline":
            parts = [body.neckline(0.11)]
        near = np.max([filled(part, layers.shape) for part in parts], 0)
        cloth = near * layers[..., 1]
        contrast = np.sqrt(np.average(layers[..., 0] ** 2, weights=cloth + 1e-9))
        gain = np.clip(_CONTRAST[name] / (contrast + 1e-6), 0.5, 2.5)
        layers[..., 0] *= gain * blur(near, 0.03 * body.width)
        if label in (
            "round",
            "v",
        ):  # laid flat, the inside of the back is hard to tell from the front
            opening = filled(body.opening(pointed=label == "v"), layers.shape)
            layers[..., 0] -= _OPENING_SHADE * blur(opening, 0.012 * body.width)
    return Exemplar(row, label, layers, body)
