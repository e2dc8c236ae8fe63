"""How a judge is fitted, and FAE-Net's, which reads four attributes from a finished photo."""

import hashlib
import zlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image

from faezip.errors import FaezipError
from faezip.evaluation.counts import Figures, agreement
from faezip.evaluation.features import features
from faezip.evaluation.heads import Heads
from faezip.evaluation.vit import Vit
from faezip.faenet.attributes import LABELS, TARGETS
from faezip.photo.files import open_photo
from faezip.training.cache import Arrays, per_photo
from faezip.training.loop import Batch, Recipe, Run, fit, resume_or_new
from faezip.training.photos import LabelledPhoto

Reading = dict[str, str]  # a label for each attribute that the judge reads

STEPS = 700
_BATCH = 32
_NO_LABEL = -100  # what cross_entropy ignores


@dataclass(frozen=True)
class Syllabus:
    """What a judge learns to read, and from what."""

    labels: Mapping[str, Sequence[str]]  # by attribute
    per_combination: int  # training photos with the same labels throughout; more only cost time
    features: Callable[[Vit, Image.Image], Arrays]  # the arguments of Heads
    cache: str  # the folder that keeps the features, under the work folder
    steps: int | None = None  # of fitting, where not STEPS
    config: Mapping[str, float] = field(default_factory=dict)  # of Heads

    def heads(self, vit: Vit, photos: Sequence[LabelledPhoto], work: Path) -> Heads:
        """Those of the `train` photos among these: kept in `work`, and fitted if not there."""
        lessons = self.lessons(photos)
        run, name = Run(work / "judges", work), _digest(lessons)
        if not (run.output / name).is_dir():
            _fit(name, self, lessons, self.cached_features(vit, lessons, work), run)
        return Heads.from_pretrained(run.output / name, use_safetensors=True)

    def lessons(self, photos: Sequence[LabelledPhoto]) -> list[LabelledPhoto]:
        """The training photos, with the common combinations of labels thinned."""
        seen: Counter[tuple[str, ...]] = Counter()
        lessons = []
        for photo in sorted(photos, key=lambda photo: zlib.crc32(photo.path.name.encode())):
            combination = tuple(photo.labels[name] for name in self.labels)
            if photo.split == "train" and seen[combination] < self.per_combination:
                seen[combination] += 1
                lessons.append(photo)
        if not lessons:
            raise FaezipError("The judge is fitted on photos whose split is train. Add some.")
        return lessons

    def cached_features(
        self, vit: Vit, photos: Sequence[LabelledPhoto], work: Path
    ) -> list[Arrays]:
        return per_photo(
            work / self.cache, photos, lambda photo: self.features(vit, open_photo(photo.path))
        )


_GARMENTS = Syllabus({name: LABELS[name] for name in TARGETS}, 16, features, "judge-features")


@dataclass(frozen=True)
class Judge:
    vit: Vit
    heads: Heads
    work: Path

    @classmethod
    def fitted(cls, photos: Sequence[LabelledPhoto], work: Path) -> Self:
        vit = Vit.pretrained()
        return cls(vit, _GARMENTS.heads(vit, photos, work), work)

    def read(self, image: Image.Image) -> Reading:
        return self._classify(features(self.vit, image))

    def accuracy(self, photos: Sequence[LabelledPhoto]) -> Figures:
        """By attribute, how well it reads those of these real photos that have the attribute."""
        readings = map(self._classify, _GARMENTS.cached_features(self.vit, photos, self.work))
        read = list(zip(photos, readings, strict=True))
        return {
            name: agreement(
                [(p.labels[name], said[name]) for p, said in read if p.labels[name] in LABELS[name]]
            )
            for name in TARGETS
        }

    @torch.no_grad()
    def _classify(self, arrays: Arrays) -> Reading:
        logits = self.heads(**{key: torch.tensor(a)[None].float() for key, a in arrays.items()})
        return {name: LABELS[name][int(values.argmax())] for name, values in logits.items()}


def _digest(photos: Sequence[LabelledPhoto]) -> str:
    digest = hashlib.sha256()
    for photo in photos:
        digest.update(photo.path.read_bytes() + repr(photo.labels).encode())
    return f"judge-{digest.hexdigest()[:16]}"


def _fit(
    name: str, syllabus: Syllabus, photos: Sequence[LabelledPhoto], seen: Sequence[Arrays], run: Run
) -> None:
    labels, steps = syllabus.labels, syllabus.steps or STEPS
    classes = {attribute: _classes(photos, attribute, labels[attribute]) for attribute in labels}
    sizes = [(attribute, len(labels[attribute])) for attribute in labels]
    sample = torch.from_numpy(np.concatenate([arrays["tokens"][::3] for arrays in seen[:300]]))
    heads = resume_or_new(
        Heads, name, run, channels=sample.shape[1], classes=sizes, **syllabus.config
    )
    heads.deviation[:], heads.mean[:] = torch.std_mean(sample.float(), 0)
    log_counts = {
        attribute: torch.bincount(ids[ids >= 0], minlength=len(labels[attribute])).add(0.1).log()
        for attribute, ids in classes.items()
    }

    def batch(rng: np.random.Generator) -> Batch:
        chosen = rng.integers(len(photos), size=_BATCH)
        inputs = {
            key: torch.from_numpy(np.stack([seen[i][key] for i in chosen])) for key in seen[0]
        }
        return inputs | {attribute: ids[chosen] for attribute, ids in classes.items()}

    def loss(heads: Heads, batch: Batch) -> torch.Tensor:
        """Balanced softmax: label frequencies are added here, so the logits leave them out."""
        losses = [
            F.cross_entropy(logits + log_counts[key].to(logits.device), batch[key], reduction="sum")
            for key, logits in heads(**{part: batch[part] for part in seen[0]}).items()
        ]
        return torch.stack(losses).sum() / _BATCH

    # Saved once, at the end, so that a folder always holds a finished judge.
    fit(heads, Recipe(name, batch, loss, steps, 4e-3, weight_decay=0.5, save_every=steps), run)


def _classes(
    photos: Sequence[LabelledPhoto], attribute: str, labels: Sequence[str]
) -> torch.Tensor:
    ids = {label: i for i, label in enumerate(labels)}
    return torch.tensor([ids.get(photo.labels[attribute], _NO_LABEL) for photo in photos])
