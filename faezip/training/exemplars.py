"""The few clean garments that teach shape, reduced to outline and shading."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from faezip.faenet.attributes import CUTS, LABELS, TARGETS
from faezip.faenet.body import Body
from faezip.faenet.cloth import folds, ground_colour, separate, shading_of
from faezip.faenet.features import swatch_frame
from faezip.faenet.finder import Finder, Sighting
from faezip.faenet.outline import outline
from faezip.faenet.views import SIZE
from faezip.photo.arrays import luma, resized
from faezip.training import tracing
from faezip.training.cache import Arrays
from faezip.training.encoder_data import Examples
from faezip.training.finder import per_sighting, segmenter
from faezip.training.loop import Run
from faezip.training.photos import LabelledPhoto

EXEMPLARS_FILE = Path(__file__).with_name("exemplars.csv")
#: How many to choose for a label of which none of the photos is listed or traced.
_UNLISTED = {"neckline": 4, "sleeve": 4, "category": 2, "pattern": 6, "color": 0}
_SWATCHES = 300


@dataclass(frozen=True)
class Exemplar:
    row: int  # of its photo in the training examples
    label: str
    layers: np.ndarray  # (H, W, 2) shading and outline; of a neck or a sleeve, its finished view
    body: Body


def exemplars(
    finder: Finder, photos: Sequence[LabelledPhoto], examples: Examples, run: Run
) -> dict[str, list[Exemplar]]:
    """By what they teach: an attribute, where "pattern" is the folds that a print hides."""
    traced = tracing.listed()
    chosen = _choose(photos, examples, traced)
    chosen["color"] = sorted({row for rows in chosen.values() for row in rows})

    def compute(picture: np.ndarray, seen: Sighting) -> Arrays:
        mask = outline(segmenter(), picture, seen.mask)
        shading = folds(separate(picture, mask, solid=True).shading, mask)
        return {"layers": np.dstack([shading, mask]), "landmarks": seen.landmarks}

    def exemplar(name: str, row: int, layers: np.ndarray, landmarks: np.ndarray) -> Exemplar:
        photo = photos[row]
        if name in CUTS:
            body, known = Body(landmarks), traced[name].get(photo.path.name)
            view = _view(name, photo, layers[..., 1] > 0.5, body, known)
            return Exemplar(row, photo.labels[name], view, body)
        scale = (260 if name == "pattern" else 160) / max(layers.shape)
        shape = np.round(np.array(layers.shape[:2]) * scale).astype(int)
        body = Body(landmarks * (shape / layers.shape[:2])[::-1])
        return Exemplar(row, photo.labels[name], resized(layers, tuple(shape)), body)

    found = per_sighting(
        "exemplars", finder, [photos[row] for row in chosen["color"]], run, compute
    )
    arrays = dict(zip(chosen["color"], found, strict=True))
    return {
        name: [exemplar(name, row, **arrays[row]) for row in rows] for name, rows in chosen.items()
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


def _choose(
    photos: Sequence[LabelledPhoto], examples: Examples, traced: Mapping[str, Iterable[str]]
) -> dict[str, list[int]]:
    """The listed and the `traced` photos, or else plain ones light enough to show their folds."""
    with EXEMPLARS_FILE.open(newline="") as file:
        listed = [(row["teaches"], row["file"]) for row in csv.DictReader(file)]
    listed += [(name, file) for name, files in traced.items() for file in files]
    dullness = np.abs(luma(examples.features["ground"].numpy()) - 0.55)
    ranked = sorted(
        range(len(photos)),
        key=lambda i: (not photos[i].upright, photos[i].labels["pattern"] != "solid", dullness[i]),
    )
    chosen: dict[str, list[int]] = {teaches: [] for teaches in _UNLISTED}
    for name, rows in chosen.items():
        for label in ["solid"] if name == "pattern" else TARGETS.get(name, LABELS[name]):
            fitting = {photos[i].path.name: i for i in ranked if photos[i].labels[name] == label}
            known = [fitting[file] for what, file in listed if what == name and file in fitting]
            rows += known or list(fitting.values())[: _UNLISTED[name]]
    return chosen


def _view(
    name: str, photo: LabelledPhoto, mask: np.ndarray, body: Body, known: tracing.Tracing | None
) -> np.ndarray:
    picture, label = photo.picture(), photo.labels[name]
    shading = shading_of(picture, ground_colour(picture, mask))
    traced = known or tracing.Tracing.guessed(label, body, mask)
    if name == "neckline":
        return traced.neck_view(shading, mask, hood=label == "hood")
    return traced.sleeve_view(shading, mask, mirrored=body.axes.to_frame(traced.pins[1])[0] < 0)
