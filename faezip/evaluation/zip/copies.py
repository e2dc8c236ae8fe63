"""Whether generated references copy a training face."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from tqdm.auto import tqdm

from faezip.evaluation.counts import Figures, share
from faezip.evaluation.zip.attributes import ATTRIBUTES, draw_cases, shuffled
from faezip.evaluation.zip.bench import Bench, Trial, tally
from faezip.evaluation.zip.judge import FaceJudge, Gallery
from faezip.evaluation.zip.sheets import Cell, save_sheet
from faezip.photo.arrays import blur, luma, resized, to_array
from faezip.photo.files import open_photo
from faezip.training.cache import per_photo
from faezip.training.photos import LabelledPhoto

SHORTLIST = 4


def score_copies(
    bench: Bench,
    photos: Sequence[LabelledPhoto],
    training: Sequence[LabelledPhoto],
    output: Path,
    *,
    count: int,
) -> Figures:
    """How far `count` references lie from their nearest `training` face, and as many of `photos`.

    "nearer" counts the references that lie nearer to it than any of those held-out faces does.
    """
    search = _Search(bench.judge, photos, training)
    trials = list(_draw(bench, photos, count))
    references = [trial.reference for trial in trials if trial.reference]
    held_out = [open_photo(photo.path) for photo in shuffled(photos, bench.seed)[:count]]
    generated, real = (
        [search.nearest(image) for image in tqdm(images, "copies", delay=1)]
        for images in (references, held_out)
    )
    least = min(distance for distance, _ in real)
    pairs: list[list[Cell]] = [
        [(reference, "reference"), (open_photo(photo.path), f"training: {distance:.2f}")]
        for reference, (distance, photo) in zip(references, generated, strict=True)
    ]
    nearest_first = np.argsort([distance for distance, _ in generated])
    return {
        "references": _spread([distance for distance, _ in generated]),
        "held_out": _spread([distance for distance, _ in real]),
        "nearer": share(distance < least for distance, _ in generated),
        "errors": tally(trial.error for trial in trials),
        "sheet": save_sheet((pairs[i] for i in nearest_first), output / "copies.jpg"),
    }


def _draw(bench: Bench, photos: Sequence[LabelledPhoto], count: int) -> Iterator[Trial]:
    """The attributes in turn, each time with a new seed, since the seed decides the face."""
    cases = [case for name in ATTRIBUTES for case in draw_cases(photos, name, 1, bench.seed)]
    for number in range(count if cases else 0):
        yield bench.trial(cases[number % len(cases)], seed=bench.seed + number)


class _Search:
    """Thumbnails shortlist from all training faces, since the ViT is too slow to see them all."""

    def __init__(
        self, judge: FaceJudge, photos: Sequence[LabelledPhoto], training: Sequence[LabelledPhoto]
    ) -> None:
        self.judge, self.training = judge, training
        self.faces = Gallery([judge.look_real(photo).face for photo in photos])
        small = per_photo(
            judge.work / "judge-thumbnails",
            training,
            lambda photo: {"thumbnail": _thumbnail(open_photo(photo.path))},
        )
        self.thumbnails = Gallery([arrays["thumbnail"] for arrays in small])

    def nearest(self, image: Image.Image) -> tuple[float, LabelledPhoto]:
        """1 − cosine by the inner face's features, to `image` or its mirror image; and the face."""
        sides = (image, ImageOps.mirror(image))
        likeness = np.array([self.thumbnails.likeness(_thumbnail(side)) for side in sides])
        shortlist = [self.training[i] for i in np.argsort(-likeness.max(0))[:SHORTLIST]]
        ours = np.array([self.faces.direction(self.judge.look(side).face) for side in sides])
        theirs = np.array([self.faces.direction(self.judge.look_real(p).face) for p in shortlist])
        distances = 1 - (ours @ theirs.T).max(0)
        return float(distances.min()), shortlist[distances.argmin()]


def _thumbnail(image: Image.Image) -> np.ndarray:
    """Coarse shapes, whatever the exposure."""
    grey = resized(luma(to_array(image)), (32, 32))
    shapes = (blur(grey, 0.8) - blur(grey, 3.5)).ravel()
    return shapes / (np.linalg.norm(shapes) + 1e-6)


def _spread(distances: Sequence[float]) -> Figures:
    return {
        "count": len(distances),
        "least": min(distances, default=None),
        "median": float(np.median(distances)) if distances else None,
    }
