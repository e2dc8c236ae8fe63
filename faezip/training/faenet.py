"""Train FAE-Net's models, in order, on labelled photos."""

import shutil
from collections.abc import Sequence

import numpy as np
import torch

from faezip.checkpoints import has_weights, save, write_index
from faezip.diffusion.autoencoder import Autoencoder
from faezip.errors import FaezipError
from faezip.faenet import pipeline
from faezip.faenet.attributes import COLOR, PATTERN, TARGETS
from faezip.faenet.decision import DecisionModule
from faezip.faenet.encoder import AttributeEncoder
from faezip.faenet.finder import Finder
from faezip.photo.arrays import to_lab
from faezip.processes import main_first
from faezip.training.diffusion import train_denoiser, train_vae
from faezip.training.encoder import train_encoder
from faezip.training.encoder_data import Examples, printed_examples, real_examples
from faezip.training.exemplars import exemplars, swatches
from faezip.training.finder import train_finder
from faezip.training.loop import Run
from faezip.training.photos import LabelledPhoto
from faezip.training.scout import train_scout
from faezip.training.view_data import ViewData

MODELS = ("finder", "scout", "encoder", "vae", "denoiser")
_COLOUR_POOL = 12


def train(models: Sequence[str], photos: Sequence[LabelledPhoto], run: Run) -> None:
    """Train `models`, each from its weights in `run.output` if it has any there.

    Any faces among `photos` are for the scout.
    """
    faces = [p for p in photos if p.split == "train" and "pattern" not in p.labels]
    photos = [p for p in photos if p.split == "train" and "pattern" in p.labels]
    if not any(
        p.labels["pattern"] == "solid" and p.labels["color"] in TARGETS["color"] for p in photos
    ):
        raise FaezipError(
            "labels.csv lists no training photo with a solid pattern and a color. Add some: plain"
            " garments teach the shapes and the colours."
        )
    _check(models, run)
    with main_first():
        if (scout := pipeline.model_folder(run.output, "scout")) != run.output / "scout":
            shutil.copytree(scout, run.output / "scout")
    if "finder" in models:
        train_finder(photos, run)
    finder = Finder.from_pretrained(run.output / "finder")
    if "scout" in models:
        train_scout(finder, photos, faces, run)
    write_index(run.output, pipeline.FaeNetPipeline.__name__, pipeline.MODELS)
    if {"encoder", "vae", "denoiser"} & set(models):
        _train_editors(models, finder, photos, run)


def _train_editors(
    models: Sequence[str], finder: Finder, photos: Sequence[LabelledPhoto], run: Run
) -> None:
    examples = real_examples(finder, photos, run) + printed_examples(finder, photos, run)
    if "encoder" in models:
        train_encoder(examples, run)
    encoder = AttributeEncoder.from_pretrained(run.output / "encoder")
    with torch.no_grad():
        z = encoder(examples.features).z.numpy()
    shapes, prints = exemplars(finder, photos, examples, run), swatches(finder, photos, run)
    data = ViewData(examples, z, shapes, prints)
    if "denoiser" in models or "encoder" in models:
        pools = data.pools() | {"color": _colour_pools(examples, z)}
        save(_decision_module(pools), run.output / "decision")
    if "vae" in models:
        train_vae(data, run)
    if "denoiser" in models:
        train_denoiser(data, Autoencoder.from_pretrained(run.output / "vae"), run)


def _check(models: Sequence[str], run: Run) -> None:
    """A denoiser knows only the z and the latents that it was trained on."""
    new_latents = "vae" in models and not has_weights(run.output / "vae")
    stranded = "denoiser" not in models and has_weights(run.output / "denoiser")
    if stranded and ("encoder" in models or new_latents):
        raise FaezipError(
            "A changed encoder or a new vae would no longer match the denoiser. Add --model"
            " denoiser to train it with them."
        )


def _colour_pools(examples: Examples, z: np.ndarray) -> dict[str, np.ndarray]:
    """For each colour, the z of plain garments in its usual shades, far from any other name's."""
    rows = np.flatnonzero((examples.labels[:, PATTERN] == 0) & (examples.labels[:, COLOR] >= 0))
    labels = examples.labels[rows, COLOR].numpy()
    lab = to_lab(examples.features["ground"][rows].numpy())
    weights = np.bincount(labels)[labels] ** -0.5
    pools = {}
    for index, name in enumerate(TARGETS["color"]):
        own = labels == index
        near = weights * np.exp(-((lab[own, None] - lab) ** 2).sum(-1) / 160)
        alike = near[:, own].sum(1)
        exposed = np.abs(lab[own, 0] - 49) < 40  # crushed blacks and blown whites show no folds
        purity = alike / near.sum(1)
        tints = lab[own, 1:] @ [1, 1j]
        aside = (
            tints * np.exp(-1j * np.angle(np.sign(tints).sum()))
        ).imag  # a teal is green, but not usual
        plain = np.exp(-np.abs(tints) / 330 - np.abs(aside) / 80)  # the most vivid look painted on
        well_lit = np.exp(lab[own, 0] * np.abs(tints).clip(0, 30) / 7000)
        merit = np.minimum(purity / purity.max(initial=0), 0.88) * alike**0.05 * plain * well_lit
        merit += exposed
        best = np.argsort(-merit)[: 2 * _COLOUR_POOL]
        apart = np.linalg.norm(lab[own][best, None] - lab[own][best], axis=-1).sum(1)
        pools[name] = z[rows[own][best[np.argsort(-apart)[-_COLOUR_POOL:]]], COLOR]
    return pools


def _decision_module(pools: dict[str, dict[str, np.ndarray]]) -> DecisionModule:
    module = DecisionModule({name: {k: len(z) for k, z in pools[name].items()} for name in pools})
    for name, by_label in pools.items():
        for label, z in by_label.items():
            module.pool(name, label).copy_(torch.from_numpy(z))
    return module
