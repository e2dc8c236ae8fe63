"""How much of attribute j a fresh probe can read from the projection z_i."""

import tempfile
from collections.abc import Sequence
from itertools import permutations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import recall_score

from faezip.faenet.attributes import ATTRIBUTES, SLEEVE
from faezip.faenet.encoder import AttributeEncoder
from faezip.training.encoder import train_encoder
from faezip.training.encoder_data import Examples, printed_examples, real_examples
from faezip.training.loop import Run
from faezip.training.photos import LabelledPhoto

if TYPE_CHECKING:
    from faezip.faenet.pipeline import FaeNetPipeline

_RESAMPLES = 8


def leakage(
    pipeline: "FaeNetPipeline", photos: Sequence[LabelledPhoto], work: Path, split: str, seed: int
) -> list[dict[str, Any]]:
    """One row for each projection and other attribute, as balanced accuracies on `split`.

    The encoder without gradient reversal is trained here, by the same recipe with λ = 0.
    """
    training = [photo for photo in photos if photo.split == "train"]
    with tempfile.TemporaryDirectory() as scratch:
        run = Run(Path(scratch), work, seed=seed)
        fitted = real_examples(pipeline.finder, training, run)
        scored = real_examples(pipeline.finder, [p for p in photos if p.split == split], run)
        examples = fitted + printed_examples(pipeline.finder, training, run)
        plain = train_encoder(examples, run, reversal=0.0)
    encoders = {"with_reversal": pipeline.encoder, "without_reversal": plain}
    return probe_table(encoders, fitted, scored, seed)


@torch.no_grad()
def probe_table(
    encoders: dict[str, AttributeEncoder], fitted: Examples, scored: Examples, seed: int
) -> list[dict[str, Any]]:
    """Only garments with sleeves count: the others give several attributes away by absence."""
    sides = (fitted, scored)
    inputs = {name: [model(side.features)[0] for side in sides] for name, model in encoders.items()}
    inputs["label_only"] = [side.labels[..., None] for side in sides]
    rows = []
    for i, j in permutations(range(len(ATTRIBUTES)), 2):
        fit, score = ((side.labels[:, [i, j, SLEEVE]] >= 0).all(1) for side in sides)
        truth = scored.labels[score, j].numpy()
        row: dict[str, Any] = {"projection": ATTRIBUTES[i], "attribute": ATTRIBUTES[j]}
        answers = fitted.labels[fit, j].numpy()
        for name, (known, unseen) in inputs.items():
            row[name] = _accuracy(
                known[fit, i].numpy(), answers, unseen[score, i].numpy(), truth, seed
            )
        rows.append(row | {"count": len(truth)})
    return rows


def _accuracy(
    known: np.ndarray, answers: np.ndarray, unseen: np.ndarray, truth: np.ndarray, seed: int
) -> float:
    """The mean balanced accuracy of probes fitted on bootstrap resamples of the `known` rows.

    A new seed alone would not do: given only a label, every forest makes the same near-tied calls.
    """
    rng, scores = np.random.default_rng(seed), []
    for turn in range(_RESAMPLES):
        rows = rng.integers(len(known), size=len(known))
        probe = ExtraTreesClassifier(
            60, min_samples_leaf=8, class_weight="balanced", random_state=seed + turn
        )
        guesses = probe.fit(known[rows], answers[rows]).predict(unseen)
        scores.append(recall_score(truth, guesses, labels=np.unique(truth), average="macro"))
    return float(np.mean(scores))
