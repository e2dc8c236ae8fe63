"""Set aligned faces into larger photos, and see whether the finder recovers their frames.

The scenes share nothing with those that the finder is trained on.
"""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from tqdm.auto import tqdm

from faezip.evaluation.counts import Figures, share
from faezip.evaluation.zip.attributes import shuffled
from faezip.evaluation.zip.bench import named, tally
from faezip.evaluation.zip.sheets import save_sheet
from faezip.photo.arrays import blur, mix, ramp, resized, spread, to_array, to_image
from faezip.photo.files import open_photo
from faezip.photo.frame import Frame, pixel_centres
from faezip.training.photos import LabelledPhoto

SIDES = (80, 300)  # pixels across the face's whole crop
TILT = 30  # degrees either way
SMALL, STEEP = 120, 20  # the harder sides and tilts, which are also counted apart
CENTRE_TOLERANCE, SCALE_TOLERANCE, TILT_TOLERANCE = 0.05, 0.08, 5

_SHAPES = ((480, 640), (640, 480))
_CENTRE = np.array([0.5, 0.5])


@dataclass(frozen=True)
class _Attempt:
    scene: Image.Image
    true: Frame
    found: Frame | None
    error: str | None

    @property
    def hit(self) -> bool:
        return self.found is not None and aligned(self.found, self.true)


def score_finding(
    find: Callable[[Image.Image], Sequence[Frame]],
    photos: Sequence[LabelledPhoto],
    output: Path,
    *,
    count: int,
    seed: int,
) -> Figures:
    """Only the first frame that `find` returns counts, since that is the face that gets edited."""
    rng, attempts = np.random.default_rng(seed), []
    for photo in tqdm(shuffled(photos, seed)[:count], "finding", delay=1):
        scene, true = compose(photo.picture(), rng)
        try:
            attempts.append(_Attempt(scene, true, next(iter(find(scene)), None), None))
        except Exception as error:
            attempts.append(_Attempt(scene, true, None, named(error)))
    cases = ([(_outlined(a), "aligned" if a.hit else "missed")] for a in attempts)
    return {
        "aligned": share(a.hit for a in attempts),
        "small": share(a.hit for a in attempts if a.true.side < SMALL),
        "tilted": share(a.hit for a in attempts if abs(_tilt(a.true)) > STEEP),
        "errors": tally(a.error for a in attempts),
        "sheet": save_sheet(cases, output / "finding.jpg"),
    }


def aligned(found: Frame, true: Frame) -> bool:
    offset = np.linalg.norm(found.to_picture(_CENTRE) - true.to_picture(_CENTRE))
    return bool(
        offset <= CENTRE_TOLERANCE * true.side
        and abs(found.side / true.side - 1) <= SCALE_TOLERANCE
        and abs(_tilt(found) - _tilt(true)) <= TILT_TOLERANCE
    )


def compose(face: np.ndarray, rng: np.random.Generator) -> tuple[Image.Image, Frame]:
    """A cluttered JPEG photo with `face` somewhere in it, and the face's frame.

    The crop fades out along a lopsided curve, so that no edge gives its frame away.
    """
    shape = _SHAPES[rng.integers(len(_SHAPES))]
    side, tilt = np.exp(rng.uniform(*np.log(SIDES))), np.radians(rng.uniform(-TILT, TILT))
    across = side * np.array([np.cos(tilt), np.sin(tilt)])
    down = np.array([-across[1], across[0]])
    reach = np.abs(across).sum() / 2
    centre = rng.uniform(reach, np.array(shape[::-1]) - reach)
    frame = Frame.of(centre - (across + down) / 2, across, down)

    places = frame.to_frame(pixel_centres(shape)) - _CENTRE
    inside = ramp((places**4).sum(-1) ** 0.25, 0.49, 0.43)
    head = frame.paste(resized(face, (max(face.shape),) * 2), shape)
    head = mix(spread(head, inside, side / 16), head, inside)
    lopsided = (places - rng.uniform(-0.1, 0.1, 2)) / rng.uniform(0.9, 1.3, 2)
    halo = np.maximum(inside, ramp(np.linalg.norm(lopsided, axis=-1), 0.8, 0.55))
    file = io.BytesIO()
    to_image(mix(_clutter(shape, rng), head, halo)).save(file, "JPEG", quality=85)
    return open_photo(file.getvalue()), frame


def _clutter(shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """Boxes, ovals and lines of all sizes, under mottled light."""
    canvas = Image.new("RGB", shape[::-1], "grey")
    pen = ImageDraw.Draw(canvas)
    for size in np.geomspace(400, 8, 150):
        centre, half = rng.uniform(0, shape[::-1]), size * rng.uniform(0.1, 0.6, 2)
        colour = (rng.uniform(20, 235) + rng.normal(0, 30, 3)).clip(0, 255).astype(int)
        draw = (pen.rectangle, pen.ellipse, pen.line)[rng.integers(3)]
        draw([*(centre - half), *(centre + half)], tuple(colour))
    light = sum(
        resized(rng.normal(0, 0.05, (cells, cells)).astype(np.float32), shape)
        for cells in (6, 40, 200)
    )
    return blur(to_array(canvas), rng.uniform(0.5, 3)) * np.exp(light)[..., None]


def _tilt(frame: Frame) -> float:
    return float(np.degrees(np.arctan2(frame.matrix[1, 0], frame.matrix[0, 0])))


def _outlined(attempt: _Attempt) -> Image.Image:
    image = attempt.scene.copy()
    for frame, colour in ((attempt.true, "lime"), (attempt.found, "red")):
        if frame:
            corners = frame.corners.ravel().tolist()
            ImageDraw.Draw(image).polygon(corners, outline=colour, width=3)
    return image
