"""The finder's recipe. SAM teaches the outline; landmarks.csv teaches the landmarks."""

import csv
import zlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from torch.nn.utils import parameters_to_vector

from faezip.backbones.dino import Dino
from faezip.backbones.sam import Sam
from faezip.errors import FaezipError
from faezip.faenet.finder import (
    GRID,
    LANDMARKS,
    MASK_SIZE,
    MIRRORED,
    Finder,
    Sighting,
    look,
    main_parts,
)
from faezip.faenet.outline import outline
from faezip.photo.frame import Frame
from faezip.training.cache import Arrays, per_photo
from faezip.training.loop import Batch, Recipe, Run, fit, resume_or_new
from faezip.training.photos import ABSENT, LabelledPhoto

LANDMARKS_FILE = Path(__file__).with_name("landmarks.csv")
_WITHOUT_LANDMARKS = 200  # photos that teach the outline alone, trousers, skirts and shoes first
_FRAMES = 6  # random frames of each photo with landmarks

backbone, segmenter = cache(Dino), cache(Sam)


def whole_tokens(photos: Sequence[LabelledPhoto], run: Run) -> list[np.ndarray]:
    """The finder's input for each whole photo, in half precision."""

    def compute(photo: LabelledPhoto) -> Arrays:
        picture = photo.picture()
        return {"tokens": look(backbone(), picture, Frame.whole(picture)).half().numpy()}

    return [arrays["tokens"] for arrays in per_photo(run.work / "tokens", photos, compute)]


def sighting(finder: Finder, picture: np.ndarray, tokens: torch.Tensor) -> Sighting:
    """What the finder sees in a training photo. One with no cloth in sight counts as all cloth."""
    seen = finder.sight(tokens, Frame.whole(picture), picture.shape)
    if seen.mask.mean() < 0.005:
        seen.mask[:] = True
    return seen


def per_sighting(
    name: str,
    finder: Finder,
    photos: Sequence[LabelledPhoto],
    run: Run,
    compute: Callable[[np.ndarray, Sighting], Arrays],
) -> list[Arrays]:
    """`compute` of each photo's picture and sighting, cached until the finder changes."""

    def of_photo(photo: LabelledPhoto) -> Arrays:
        picture, tokens = photo.picture(), torch.from_numpy(whole_tokens([photo], run)[0])
        return compute(picture, sighting(finder, picture, tokens.float()))

    version = zlib.crc32(parameters_to_vector(finder.parameters()).detach().numpy().tobytes())
    return per_photo(run.work / f"finder-{version:08x}" / name, photos, of_photo)


def train_finder(photos: Sequence[LabelledPhoto], run: Run) -> list[float]:
    photos = [photo for photo in photos if photo.split == "train"]
    landmarks = _read_landmarks()
    marked = [photo for photo in photos if photo.path.name in landmarks]
    if not marked:
        raise FaezipError(
            f"None of these photos is listed in {LANDMARKS_FILE.name}, so they cannot train the"
            " finder. Keep the bundled finder, which needs no retraining for new photos."
        )
    rng = np.random.default_rng(run.seed)
    others = [photos[i] for i in rng.permutation(len(photos)) if photos[i] not in marked]
    others.sort(key=lambda photo: photo.labels["sleeve"] != ABSENT)
    tokens = whole_tokens(photos, run)
    probe = _centre_probe([tokens[i] for i in rng.permutation(len(tokens))[:600]])
    lessons = per_photo(
        run.work / "finder",
        marked + others[:_WITHOUT_LANDMARKS],
        lambda photo: _lessons(photo, probe, landmarks.get(photo.path.name), rng),
    )
    data = {key: torch.from_numpy(np.concatenate([a[key] for a in lessons])) for key in lessons[0]}

    finder = resume_or_new(Finder, "finder", run)
    summaries = F.normalize(torch.tensor(np.array([t[0] for t in tokens])).float()).numpy()
    kinds = KMeans(min(len(finder.kinds), len(summaries)), random_state=run.seed).fit(summaries)
    finder.kinds.zero_()[: kinds.n_clusters] = torch.from_numpy(kinds.cluster_centers_)

    def batch(rng: np.random.Generator) -> Batch:
        chosen = rng.integers(len(data["tokens"]), size=24)
        return {key: values[chosen].float() for key, values in data.items()}

    return fit(finder, Recipe("finder", batch, _loss, steps=1200, weight_decay=0.1), run)


def _loss(finder: Finder, batch: Batch) -> torch.Tensor:
    logits, weights, places = finder(batch["tokens"])
    misses = (places - batch["landmarks"][:, :, None]).abs().sum(-1)
    landmarks = (weights * misses).sum(-1).mean(-1)
    found = -(weights * (misses < 1.2 / GRID)).sum(-1).clamp_min(1e-4).log().mean(-1)
    mask = F.binary_cross_entropy_with_logits(logits, batch["mask"])
    return 3 * mask + ((8 * landmarks + 0.1 * found) * batch["marked"]).mean()


def _read_landmarks() -> dict[str, np.ndarray]:
    """(9, 2) by file name, as fractions of the photo's width and height."""
    with LANDMARKS_FILE.open(newline="") as file:
        return {
            row["file"]: np.array([[float(row[f"{n}_{axis}"]) for axis in "xy"] for n in LANDMARKS])
            for row in csv.DictReader(file)
        }


def _centre_probe(tokens: list[np.ndarray]) -> LogisticRegression:
    """A first guess at cloth from no labels: photos have it in the middle, and not at the edge."""
    middle, edge = np.zeros((2, GRID, GRID), bool)
    middle[5:9, 7:11] = True
    edge[[0, -1], 2:-2:2] = edge[2:-2:2, 0] = edge[[1, -2, 1, -2], [3, 3, -4, -4]] = True
    patches = np.stack(tokens)[:, 1:]
    samples = [patches[:, where.ravel()].reshape(-1, patches.shape[-1]) for where in (edge, middle)]
    labels = np.repeat([0, 1], [len(sample) for sample in samples])
    return LogisticRegression(C=1e-4).fit(np.concatenate(samples).astype(np.float32), labels)


def _lessons(
    photo: LabelledPhoto,
    probe: LogisticRegression,
    landmarks: np.ndarray | None,
    rng: np.random.Generator,
) -> Arrays:
    """Tokens, mask and landmarks of the whole photo and of some random frames of it."""
    picture = photo.picture()
    whole = Frame.whole(picture)
    first = look(backbone(), picture, whole)
    guess = probe.predict_proba(first[1:].numpy())[:, 1].reshape(GRID, GRID).astype(np.float32)
    rough = main_parts(whole.paste(guess, picture.shape) > min(0.45, guess.max() / 2))
    mask = outline(segmenter(), picture, rough, trust=0).astype(np.float32)
    frames = [whole] + [_jittered(whole, rng) for _ in range(1 if landmarks is None else _FRAMES)]
    points = np.zeros((9, 2)) if landmarks is None else landmarks * picture.shape[1::-1]
    tokens = [first] + [look(backbone(), picture, frame) for frame in frames[1:]]
    return {
        "tokens": torch.stack(tokens).half().numpy(),
        "mask": np.stack([frame.cut(mask, MASK_SIZE) for frame in frames]),
        "landmarks": np.stack(
            [f.to_frame(points[MIRRORED] if f.matrix[0, 0] < 0 else points) for f in frames]
        ),
        "marked": np.full(len(frames), landmarks is not None),
    }


def _jittered(frame: Frame, rng: np.random.Generator) -> Frame:
    angle, side = rng.normal(0, 0.16), frame.side * rng.uniform(0.88, 1.3)
    across = side * np.array([np.cos(angle), np.sin(angle)]) * rng.uniform(0.88, 1.12)
    down = side * np.array([-np.sin(angle), np.cos(angle)])
    across *= rng.choice([-1, 1])
    centre = frame.to_picture(rng.normal(0.5, 0.04, 2))
    return Frame.of(centre - (across + down) / 2, across, down)
