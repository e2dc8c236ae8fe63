"""The face finder's recipe. The training faces are aligned, so moving one gives an exact target."""

from collections import deque
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image

from faezip.photo.arrays import on_white, reduced, resized, to_image
from faezip.photo.files import open_photo
from faezip.photo.sheet import contact_sheet
from faezip.training.cache import Arrays, per_photo
from faezip.training.loop import Batch, Recipe, Run, fit, resume_or_new
from faezip.training.photos import LabelledPhoto
from faezip.training.zip.face_scenes import Clutter, views
from faezip.zip.face_finder import VIEW, WINDOW, FaceFinder
from faezip.zip.face_pyramid import Pyramid, moved

_CLOSE_UP = 64
_SCRAP_FACES, _BACKGROUNDS = 1200, 3000  # the most photos that clutter is made from
_FACES, _ASKEW, _PROPOSED, _BELIEVED = 88, 8, 16, 16  # in each batch
_REACH = np.array([0.12, 0.12, 0.28, 0.72])  # the largest step that a proposal needs
_STEP_WEIGHTS = (1.0, 1.0, 1.0, 0.7)


class _Mistakes:
    """Close-ups of clutter that the finder has lately taken for faces."""

    def __init__(self, finder: FaceFinder, clutter: Clutter) -> None:
        self.finder, self.clutter = finder, clutter
        self.proposed: deque[np.ndarray] = deque(maxlen=3000)
        self.believed: deque[np.ndarray] = deque(maxlen=5000)

    def mine(self, rng: np.random.Generator) -> None:
        pyramid = Pyramid(Image.fromarray(self.clutter.collage(rng)))
        windows, steps, _ = self.finder.propose(pyramid, range(2, len(pyramid.levels)), -np.inf)
        poses, _ = self.finder.refine(pyramid, moved(windows, steps)[:24])
        _, logits = self.finder.refine(pyramid, poses)
        anywhere = moved(windows[:8], rng.normal(0, (1, 1, 0.3, 1), (8, 4)))
        for pool, chosen in (
            (self.proposed, np.concatenate([windows[:20], anywhere])),
            (self.believed, poses[np.argsort(-logits)[:5]]),
        ):
            # Cut large and reduced, so that they are as sharp as the faces.
            pool.extend(resized(c, (_CLOSE_UP,) * 2) for c in pyramid.cut(chosen, 2 * _CLOSE_UP))


def train_face_finder(
    photos: Sequence[LabelledPhoto], run: Run, backgrounds: Sequence[LabelledPhoto] = ()
) -> list[float]:
    """`photos` are aligned faces. `backgrounds` hold no face, and make false finds rarer."""
    rng = np.random.default_rng(run.seed)
    faces = np.stack([resized(p, (_CLOSE_UP,) * 2) for p in _pictures(photos, _CLOSE_UP, run)])
    weights = np.array([3 if p.labels["eyewear"] == "sunglasses" else 1 for p in photos], float)
    backgrounds = [backgrounds[i] for i in rng.permutation(len(backgrounds))[:_BACKGROUNDS]]
    clutter = Clutter(
        _pictures(photos[:_SCRAP_FACES], 224, run), _pictures(backgrounds, 384, run), rng
    )
    finder = resume_or_new(FaceFinder, "face_finder", run)
    mistakes = _Mistakes(finder, clutter)

    def batch(rng: np.random.Generator) -> Batch:
        if not mistakes.proposed or rng.random() < 0.15:
            mistakes.mine(rng)
        chosen = faces[rng.choice(len(faces), _FACES + _ASKEW, p=weights / weights.sum())]
        proposed, believed = mistakes.proposed, mistakes.believed
        close_ups = np.concatenate(
            [chosen, _some(proposed, _PROPOSED, rng), _some(believed, _BELIEVED, rng)]
        )
        steps, margin = _steps(rng), (_CLOSE_UP - VIEW) // 2
        surroundings = _some(proposed, len(steps), rng)[:, margin:-margin, margin:-margin]
        return {
            "views": views(close_ups, steps, surroundings, rng),
            "steps": torch.from_numpy(steps[:_FACES]).float(),
        }

    def sheet(finder: FaceFinder) -> Image.Image:
        """One batch, faces first, each view with the refiner's logit."""
        seen = batch(np.random.default_rng(0))["views"]
        logits = [f"{logit:.0f}" for logit in finder.inspect(seen)[:, 0]]
        return contact_sheet([to_image(view) for view in seen.numpy()], 16, 2 * VIEW, logits)

    return fit(finder, Recipe("face_finder", batch, _loss, 8000, 3e-3, 0.1, sheet, 2000), run)


def _pictures(photos: Sequence[LabelledPhoto], longest: int, run: Run) -> list[np.ndarray]:
    def read(photo: LabelledPhoto) -> Arrays:
        return {"pixels": np.asarray(on_white(reduced(open_photo(photo.path), longest)))}

    return [a["pixels"] for a in per_photo(run.work / f"pixels-{longest}", photos, read)]


def _some(pool: deque[np.ndarray], count: int, rng: np.random.Generator) -> np.ndarray:
    return np.stack([pool[index] for index in rng.integers(len(pool), size=count)])


def _steps(rng: np.random.Generator) -> np.ndarray:
    """How far off each view of a batch is. Most of the faces are nearly aligned already."""
    steps = rng.uniform(-1, 1, (_FACES + _ASKEW + _PROPOSED + _BELIEVED, 4)) * _REACH
    steps[2 * _FACES // 5 :] *= 0.3
    turned, aside = np.array_split(steps[_FACES : _FACES + _ASKEW], 2)
    turned[:, 3] = rng.uniform(0.55, 1.45, len(turned)) * np.pi
    shifts = rng.uniform(0.35, 0.6, len(aside)) * np.exp(2j * np.pi * rng.random(len(aside)))
    aside[:, :3] = np.column_stack([shifts.real, shifts.imag, rng.uniform(0, 0.7, len(aside))])
    aside[:, :2] *= np.exp(aside[:, 2:3])
    return steps


def _loss(finder: FaceFinder, batch: Batch) -> torch.Tensor:
    seen, steps = batch["views"], batch["steps"]
    windows = F.avg_pool2d(seen.movedim(-1, 1), VIEW // WINDOW).movedim(1, -1)
    read = torch.stack([finder.scan(windows)[:, 0, 0], finder.inspect(seen)])
    is_face = (torch.arange(len(seen), device=seen.device) < _FACES).float().expand(2, -1)
    misses = (read[:, :_FACES, 1:] - steps).abs() * steps.new_tensor(_STEP_WEIGHTS)
    return F.binary_cross_entropy_with_logits(read[..., 0], is_face) + 16 * misses.mean()
