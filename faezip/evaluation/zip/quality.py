"""The paper's Table 5: ISC, FID and CLIP score, and a Fréchet distance on the judge's features.

The first three need the `metrics` extra, whose libraries download their own weights.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.utils.data import Dataset, Subset

from faezip.evaluation.counts import Figures
from faezip.evaluation.vit import SIZE
from faezip.evaluation.zip.attributes import MAIN, draw_cases, first_half, shuffled, truth
from faezip.evaluation.zip.bench import Bench, Trial, named
from faezip.photo.files import open_photo
from faezip.training.photos import LabelledPhoto

CLIP = "openai/clip-vit-base-patch16"


@dataclass(frozen=True)
class _Sample:
    results: list[Image.Image]
    prompts: list[str]  # the target prompt of each
    real: list[Image.Image]


def score_quality(bench: Bench, photos: Sequence[LabelledPhoto], *, count: int) -> Figures:
    """Both arms on the faces that both edited, against up to `count` that have the attribute.

    Returns "attributes", by attribute and then arm, and "missing": why a metric has no figures.
    """
    figures: Figures = {}
    samples = {}
    for name, changes in MAIN.items():
        having = [
            photo
            for photo in shuffled(photos, bench.seed)
            if any(truth(photo, change.trait) == change.seen for change in changes)
        ][:count]
        pairs = [
            (bench.trial(case), bench.trial(case, use_reference=False))
            for case in first_half(draw_cases(photos, name, count, bench.seed))
        ]
        pairs = [pair for pair in pairs if not any(trial.error for trial in pair)]
        if min(len(pairs), len(having)) < 2:  # no covariance
            continue
        real = np.array([bench.judge.look_real(photo).whole for photo in having])
        figures[name] = {}
        for arm, trials in zip(("zip", "asyrp"), zip(*pairs, strict=True), strict=True):
            edited = np.array([trial.look.whole for trial in trials if trial.look])
            counts = {"count": len(trials), "real": len(having)}
            figures[name][arm] = {**counts, "judge_frechet": frechet(edited, real)}
            samples[name, arm] = _sample(bench, trials, having)

    missing = {}
    metrics: dict[str, Callable[[Sequence[_Sample]], Iterator[Figures]]] = {
        "ISC and FID (torch-fidelity)": _inception,
        "CLIP score (TorchMetrics)": _clip,
    }
    for title, metric in metrics.items():
        try:
            for (name, arm), scores in zip(samples, metric([*samples.values()]), strict=False):
                figures[name][arm] |= scores
        except Exception as error:  # no library or no weights; the other figures still stand
            missing[title] = named(error).partition("\n")[0]
    return {"attributes": figures, "missing": missing}


def frechet(first: np.ndarray, second: np.ndarray) -> float:
    """Equation 9 for (N, C) and (M, C) features, without forming the C×C covariances."""
    a, b = ((x - x.mean(0, float)) / (len(x) - 1) ** 0.5 for x in (first, second))
    shift = first.mean(0, float) - second.mean(0, float)
    return float(shift @ shift + (a**2).sum() + (b**2).sum() - 2 * np.linalg.norm(a @ b.T, "nuc"))


def _sample(bench: Bench, trials: Sequence[Trial], real: Sequence[LabelledPhoto]) -> _Sample:
    return _Sample(
        [trial.image for trial in trials if trial.image],
        [bench.pipeline.domain.prompts(trial.case.change.text)[1] for trial in trials],
        [open_photo(photo.path) for photo in real],
    )


def _inception(samples: Sequence[_Sample]) -> Iterator[Figures]:
    from torch_fidelity import calculate_metrics

    for sample in samples:
        scores = calculate_metrics(
            input1=_dataset(sample.results),
            input2=_dataset(sample.real),
            isc=True,
            fid=True,
            isc_splits=1,  # a split's ISC cannot exceed its size
            cuda=torch.cuda.is_available(),
            save_cpu_ram=True,  # no worker processes
            verbose=False,
        )
        yield {"isc": scores["inception_score_mean"], "fid": scores["frechet_inception_distance"]}


def _clip(samples: Sequence[_Sample]) -> Iterator[Figures]:
    from torchmetrics.multimodal import CLIPScore

    metric = CLIPScore(CLIP)
    metric.model = _Embeddings(metric.model)
    for sample in samples:
        metric.reset()
        metric.update(_pixels(sample.results), sample.prompts)
        yield {"clip": float(metric.compute())}


class _Embeddings(torch.nn.Module):
    """TorchMetrics 1.9 expects tensors from CLIP, and transformers 5 wraps them."""

    def __init__(self, clip: Any) -> None:
        super().__init__()
        self.clip, self.config = clip, clip.config

    def get_image_features(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.clip.get_image_features(*inputs).pooler_output

    def get_text_features(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.clip.get_text_features(*inputs).pooler_output


def _dataset(images: Sequence[Image.Image]) -> Dataset:
    """torch-fidelity wants a Dataset of bare tensors, and TensorDataset's items are tuples."""
    return Subset(_pixels(images), range(len(images)))  # type: ignore[arg-type]


def _pixels(images: Sequence[Image.Image]) -> torch.Tensor:
    """(N, 3, 224, 224) bytes."""
    arrays = [np.asarray(image.convert("RGB").resize((SIZE, SIZE))) for image in images]
    return torch.from_numpy(np.stack(arrays)).movedim(-1, 1)
