"""Teach a pipeline a new attribute. No pairs are needed, and no photos: generated ones serve."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from faezip.backbones.clip import MODEL as CLIP
from faezip.backbones.clip import Clip
from faezip.diffusion import ddim
from faezip.errors import FaezipError, blaming, check_seed
from faezip.photo.files import Photo
from faezip.training.zip.editor import Lesson, train_editor
from faezip.training.zip.guidance import Guidance
from faezip.zip.edit_generator import plain_estimate, seeded_noise
from faezip.zip.editing import timeline
from faezip.zip.editor import Editor
from faezip.zip.face_generator import FaceGenerator
from faezip.zip.pipeline import ZipPipeline
from faezip.zip.prompt import UnknownWords, understand, words
from faezip.zip.regions import WHOLE
from faezip.zip.text_encoder import FaceTextImage, TextImageModel
from faezip.zip.visual_generator import draw_latents
from faezip.zip.vocabulary import ATTRIBUTES, caption, phrase

_DECODED_BATCH = 2  # CLIP needs pictures, and a gradient through the VAE is slow and large


def teach(
    pipeline: ZipPipeline,
    text: str,
    *,
    references: Sequence[Photo] = (),
    photos: Sequence[Photo] = (),
    clip: bool | str = False,
    steps: int | None = None,
    seed: int = 0,
    go_on: Callable[[float], bool] = lambda fraction: True,
) -> Editor:
    """A new editor for the attribute in `text`.

    `references` show the attribute and `photos` lack it; by default both are generated. `clip` is
    True, or a CLIP model's hub id or folder, to learn against that in the bundled domain too.
    `go_on` is told the fraction done after each step, and ends the training by returning False.
    """
    check_seed(seed)
    attribute, domain = attribute_named(pipeline, text, bool(clip)), pipeline.domain
    text_encoder = pipeline.text_encoder
    if clip or text_encoder is None:
        model = clip if isinstance(clip, str) else CLIP
        text_encoder = Clip(pipeline.generator.decode, model, pipeline.generator.device)
        if isinstance(pipeline.generator, FaceGenerator):
            domain = replace(domain, batch=_DECODED_BATCH)
    shown, sources = (
        _samples(pipeline, references, "reference"),
        _samples(pipeline, photos, "photo"),
    )
    if shown is None:
        _, prompt = domain.prompts(phrase(attribute))
        shown = pipeline.visual_generator.draw(prompt, seed, pipeline.domain.batch)
    if sources is None:
        sources = generated(pipeline, attribute, domain.pictures, seed + 1)
    editor, lesson = prepare(pipeline, attribute, sources, shown, text_encoder, seed)
    train_editor(editor, pipeline.generator, domain, lesson, steps or domain.updates, seed, go_on)
    return editor


def _samples(pipeline: ZipPipeline, photos: Sequence[Photo], kind: str) -> torch.Tensor | None:
    samples = []
    for number, photo in enumerate(photos, 1):
        name = f"'{photo}'" if isinstance(photo, str | Path) else number
        with blaming(f"{kind} {name}"):
            samples.append(pipeline.analyze(photo).sample)
    return torch.cat(samples) if samples else None


def attribute_named(pipeline: ZipPipeline, text: str, clip: bool = False) -> str:
    """The name under which `text` would be taught. This is quick, and refuses what cannot be."""
    if not (plain := " ".join(word for word in words(text) if word != ",")):
        raise FaezipError("Name the attribute to teach.")
    try:
        names = understand(text, known=ATTRIBUTES if pipeline.domain.faces else {})
    except UnknownWords as error:
        if clip or pipeline.teachable is None:
            return plain
        raise FaezipError(
            f"{error} The bundled text-image model can teach {', '.join(pipeline.teachable)}. For"
            " anything else, teach against CLIP."
        ) from error
    if len(names) != 1:
        raise FaezipError("Name one attribute to teach at a time.")
    return names[0]


def prepare(
    pipeline: ZipPipeline,
    attribute: str,
    sources: torch.Tensor,
    references: torch.Tensor | None,
    text_encoder: TextImageModel,
    seed: int,
) -> tuple[Editor, Lesson]:
    """An untrained editor, and its lesson."""
    generator, guidance = pipeline.generator, None
    known = isinstance(generator, FaceGenerator) and attribute in ATTRIBUTES
    region = ATTRIBUTES[attribute].region if known else WHOLE
    _, channels, size, _ = generator.down(sources[:1], sources.new_full((1,), 0.5)).h.shape
    if known and isinstance(generator, FaceGenerator) and isinstance(text_encoder, FaceTextImage):
        guidance = Guidance(generator, text_encoder, attribute, sources)
    torch.manual_seed(seed)
    manner = guidance.push.manner if guidance else ()
    editor = Editor(attribute, generator.fingerprint, region, channels, size, *manner)
    editor.to(generator.device)
    if guidance:
        guidance.prime(editor)
    if references is None:  # it learns nothing of references, so it must ignore them
        editor.head.reference.mix.data.zero_()
    return editor, Lesson(sources, references, text_encoder, guidance)


@torch.no_grad()
def generated(pipeline: ZipPipeline, attribute: str, count: int, seed: int) -> torch.Tensor:
    """Samples to practise on. Where the generator can be told so, they lack the attribute."""
    generator, domain = pipeline.generator, pipeline.domain
    if isinstance(generator, FaceGenerator) and (known := ATTRIBUTES.get(attribute)):
        labels = [known.sources[index % len(known.sources)] for index in range(count)]
        captions = torch.stack([caption({known.trait: label}) for label in labels])
        return draw_latents(generator, captions, seed, guidance=1.5)
    noise = seeded_noise(generator, count, seed)
    times = timeline(generator, replace(domain, t_start=1))
    predict, samples = partial(plain_estimate, generator), []
    for part in noise.split(domain.batch):
        *_, drawn = ddim.sample(predict, part, times)
        samples.append(drawn)
    return torch.cat(samples)
