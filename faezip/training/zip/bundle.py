"""Train the bundled domain's models and editors, in order, on labelled faces."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from faezip.backbones.sd_vae import SdVae
from faezip.checkpoints import has_weights
from faezip.errors import FaezipError
from faezip.training.loop import Run
from faezip.training.photos import LabelledPhoto
from faezip.training.zip.editor import train_editor
from faezip.training.zip.face_finder import train_face_finder
from faezip.training.zip.faces import Faces
from faezip.training.zip.generator import train_generator
from faezip.training.zip.latent_encoder import train_latent_encoder
from faezip.training.zip.student import LatentEncoder
from faezip.training.zip.teach import prepare
from faezip.training.zip.text_image import train_text_image
from faezip.zip import weights
from faezip.zip.editor import Editor, file_name
from faezip.zip.pipeline import ZipPipeline
from faezip.zip.vocabulary import ATTRIBUTES, phrase

MODELS = (*weights.MODELS, weights.EDITORS)
DEFAULT_MODELS = ("generator", "text_image", weights.EDITORS)
_EDITOR_STEPS = 300
_SOURCES, _REAL_REFERENCES, _DRAWN_REFERENCES = 144, 160, 18


def train(
    models: Sequence[str],
    photos: Sequence[LabelledPhoto],
    run: Run,
    backgrounds: Sequence[LabelledPhoto] = (),
) -> None:
    """Train `models`, each from its weights in `run.output` if it has any there.

    `backgrounds` are photos with no face, for the face finder.
    """
    if not (photos := [photo for photo in photos if photo.split == "train"]):
        raise FaezipError("labels.csv lists no training photo. Add some.")
    if "generator" in models and weights.EDITORS not in models:
        raise FaezipError(
            "A changed generator would no longer match the editors. Add --model editors to train"
            " them with it."
        )
    if "face_finder" in models:
        train_face_finder(photos, run, [photo for photo in backgrounds if photo.split == "train"])
    if set(models) == {"face_finder"}:
        return
    vae = SdVae()
    faces = Faces.encode(photos, _student(photos, vae, run), vae, run.work)
    if "text_image" in models:
        train_text_image(faces, run)
    if "generator" in models:
        train_generator(faces, vae, run)
    if weights.EDITORS in models:
        pipeline = ZipPipeline(*weights.load_models(run.output))
        for attribute in (name for name, known in ATTRIBUTES.items() if known.ships):
            train_shipped_editor(pipeline, attribute, faces, run)


def train_shipped_editor(pipeline: ZipPipeline, attribute: str, faces: Faces, run: Run) -> None:
    """As `teach`, but on real faces, and from the saved editor if it fits the generator."""
    known, rng = ATTRIBUTES[attribute], np.random.default_rng(run.seed)

    def real(count: int, *labels: str) -> torch.Tensor:
        among = faces.having(known.trait, *labels) * faces.exact
        return faces.latents[np.unique(faces.choose(rng, count, among)), 0].float()

    _, prompt = pipeline.domain.prompts(phrase(attribute))
    drawn = pipeline.visual_generator.draw(prompt, run.seed, _DRAWN_REFERENCES)
    assert drawn is not None and pipeline.text_encoder is not None  # the bundled domain has both
    references = torch.cat([real(_REAL_REFERENCES, known.label), drawn])
    sources = real(_SOURCES, *known.sources)
    editor, lesson = prepare(
        pipeline, attribute, sources, references, pipeline.text_encoder, run.seed
    )
    file = run.output / weights.EDITORS / file_name(attribute)
    if file.exists() and (saved := Editor.load(file)).generator == editor.generator:
        editor.load_state_dict(saved.state_dict())
    steps = run.steps or _EDITOR_STEPS
    train_editor(editor, pipeline.generator, pipeline.domain, lesson, steps, run.seed)
    editor.save(file)


def _student(photos: Sequence[LabelledPhoto], vae: SdVae, run: Run) -> LatentEncoder:
    """Only training uses it, so it is kept with the caches."""
    if not has_weights(run.work / "latent_encoder"):
        train_latent_encoder(photos, vae, replace(run, output=run.work))
    return LatentEncoder.from_pretrained(run.work / "latent_encoder")
