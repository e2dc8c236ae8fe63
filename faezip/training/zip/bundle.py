"""Train the bundled domain's models and editors, in order, on labelled faces."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from faezip.checkpoints import has_weights
from faezip.errors import FaezipError
from faezip.training.loop import Run, training_device
from faezip.training.photos import LabelledPhoto
from faezip.training.zip import generator, polish
from faezip.training.zip.autoencoder import train_autoencoder
from faezip.training.zip.editor import train_editor
from faezip.training.zip.face_finder import train_face_finder
from faezip.training.zip.faces import Faces
from faezip.training.zip.rehearsal import AIMS, Rehearsal
from faezip.training.zip.teach import prepare
from faezip.training.zip.text_image import train_text_image
from faezip.zip import weights
from faezip.zip.editor import Editor, file_name
from faezip.zip.face_autoencoder import FaceAutoencoder
from faezip.zip.face_generator import FaceGenerator
from faezip.zip.pipeline import ZipPipeline
from faezip.zip.text_encoder import FaceTextImage
from faezip.zip.vocabulary import ATTRIBUTES, phrase

MODELS = (*weights.MODELS, weights.EDITORS, polish.NAME)
DEFAULT_MODELS = ("generator", "text_image", weights.EDITORS)
_VIEWINGS, _MOST_VARIANTS = 4, 48  # how often the generator is to see each variant of a face
_EDITOR_STEPS, _EDITOR_BATCH, _EDITOR_RATE = 110, 168, 3e-3
_SOURCES, _REAL_REFERENCES, _DRAWN_REFERENCES = 12, 8, 2  # in batches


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
    new_latents = "autoencoder" in models and not has_weights(run.output / "autoencoder")
    if new_latents and any(has_weights(run.output / name) for name in ("generator", "text_image")):
        raise FaezipError(
            "A new autoencoder would no longer match the other models. Add --model generator"
            " --model text_image --model editors to train them from scratch with it."
        )
    if "face_finder" in models:
        train_face_finder(photos, run, [photo for photo in backgrounds if photo.split == "train"])
    if set(models) == {"face_finder"}:
        return
    faces = Faces.read(photos, training_device())
    if "autoencoder" in models:
        train_autoencoder(faces, run)
    if {"generator", "text_image"} & set(models):
        autoencoder = FaceAutoencoder.from_pretrained(run.output / "autoencoder")
        seen = (run.steps or generator.STEPS) * faces.batch_size(generator.BATCH) / len(photos)
        latents = faces.latents(autoencoder, int(np.clip(seen / _VIEWINGS, 2, _MOST_VARIANTS)))
        if "text_image" in models:
            train_text_image(faces, latents, run)
        if "generator" in models:
            generator.train_generator(faces, latents, autoencoder, run)
    if weights.EDITORS in models:
        pipeline = ZipPipeline(*weights.load_models(run.output)).to(training_device())
        for attribute in (name for name, known in ATTRIBUTES.items() if known.ships):
            train_shipped_editor(pipeline, attribute, faces, run)
    if polish.NAME in models:
        polish_editors(faces, run)


def polish_editors(faces: Faces, run: Run) -> None:
    """Each of AIMS that `run.output` has an editor for, and the faces have examples of."""
    pipeline = ZipPipeline.from_pretrained(run.output).to(training_device())
    maker, reader = pipeline.generator, pipeline.text_encoder
    assert isinstance(maker, FaceGenerator) and isinstance(reader, FaceTextImage)
    shown = [
        name for name in AIMS if faces.having(ATTRIBUTES[name].trait, ATTRIBUTES[name].label).any()
    ]
    if not (editors := [pipeline.editors[name] for name in shown if name in pipeline.editors]):
        raise FaezipError(
            f"The polish needs an editor and training faces for one of {', '.join(AIMS)}."
        )
    for editor in editors:
        torch.manual_seed(run.seed)
        work = polish.Polish(editor, Rehearsal(editor.attribute, maker, reader, faces), reader)
        work.train(run.steps or polish.STEPS, run.seed)
        editor.save(run.output / weights.EDITORS / file_name(editor.attribute))


def train_shipped_editor(pipeline: ZipPipeline, attribute: str, faces: Faces, run: Run) -> None:
    """As `teach`, but on real faces, and from the saved editor if it fits the generator."""
    known, maker = ATTRIBUTES[attribute], pipeline.generator
    assert isinstance(maker, FaceGenerator) and pipeline.text_encoder is not None
    batch = faces.batch_size(_EDITOR_BATCH)
    domain = replace(pipeline.domain, batch=batch, learning_rate=_EDITOR_RATE)
    torch.manual_seed(run.seed)

    def real(batches: int, *labels: str) -> torch.Tensor:
        chosen = faces.choose(batches * domain.batch, faces.having(known.trait, *labels))
        return faces.encoded(maker.autoencoder, chosen).float()

    _, prompt = domain.prompts(phrase(attribute))
    drawn = pipeline.visual_generator.draw(prompt, run.seed, _DRAWN_REFERENCES * domain.batch)
    assert drawn is not None  # the bundled generator knows every shipped attribute
    references = torch.cat([real(_REAL_REFERENCES, known.label), drawn])
    sources = real(_SOURCES, *known.sources)
    editor, lesson = prepare(
        pipeline, attribute, sources, references, pipeline.text_encoder, run.seed
    )
    file = run.output / weights.EDITORS / file_name(attribute)
    if file.exists() and (saved := Editor.load(file)).generator == editor.generator:
        editor.load_state_dict(saved.state_dict())
    train_editor(editor, maker, domain, lesson, run.steps or _EDITOR_STEPS, run.seed)
    editor.save(file)
