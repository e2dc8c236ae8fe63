"""ZIP from photo to photo: read the text, draw a reference, invert, shift, put back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

import numpy as np
import torch
from PIL import Image

from faezip.backbones import text_to_image
from faezip.errors import FaezipError, blaming, check_seed
from faezip.photo.arrays import to_image
from faezip.photo.files import Photo, open_photo
from faezip.photo.frame import Frame
from faezip.precision import best_device
from faezip.zip import blend, editing, weights
from faezip.zip.domains import Domain
from faezip.zip.edit_generator import EditGenerator, from_tensor
from faezip.zip.editor import Editor
from faezip.zip.face_finder import FaceFinder
from faezip.zip.face_generator import FaceGenerator
from faezip.zip.noise_pictures import noise_sheet
from faezip.zip.prompt import UnknownWords, understand
from faezip.zip.subject import Subject
from faezip.zip.tether import Tether
from faezip.zip.text_encoder import TextImageModel
from faezip.zip.visual_generator import FacePainter, TextToImage, VisualGenerator
from faezip.zip.vocabulary import ATTRIBUTES, phrase

MAX_STRENGTH = 2.0
_PREVIEWED = (0, 3)  # steps


class _Reference(NamedTuple):
    sample: torch.Tensor
    picture: Callable[[], np.ndarray]  # called last, so that no preview waits for it


@dataclass(frozen=True)
class ZipResult:
    image: Image.Image  # the size of the upright input
    mask: Image.Image  # "L"; where it is 0 the pixels are the input's own
    reference: Image.Image | None  # the reference image that was used
    attributes: tuple[str, ...]  # what the text was understood as
    _steps: Sequence[editing.Step] = field(repr=False)
    _close_up: np.ndarray = field(repr=False)

    def noise(self) -> Image.Image:
        """The noise at each edited step, above a map of where Δh moved it."""
        return noise_sheet(self._steps, self._close_up)


@dataclass(eq=False)
class ZipPipeline:
    domain: Domain
    generator: EditGenerator
    finder: FaceFinder | None
    text_encoder: TextImageModel | None  # None for CLIP, which only teaching loads
    editors: dict[str, Editor]
    visual_generator: VisualGenerator = field(init=False)

    def __post_init__(self) -> None:
        for editor in self.editors.values():
            self._check(editor)
        if isinstance(self.generator, FaceGenerator):
            self.visual_generator = FacePainter(self.generator)
        else:
            self.draw_references_with(text_to_image.MODEL)
        self._drawn = lru_cache(64)(self._draw)

    @classmethod
    def from_pretrained(cls, source: str | Path | None = None, revision: str | None = None) -> Self:
        """From a domain's name, a folder or a hub id; by default as `FaeNetPipeline` does."""
        return cls(*weights.load(source, revision)).to(best_device())

    def to(self, device: torch.device | str) -> Self:
        """Move the generator, the text-image model and the editors. Faces are found on the CPU."""
        if torch.device(device) != self.generator.device:
            self.generator = self.generator.on(device)
        if isinstance(self.visual_generator, FacePainter):
            self.visual_generator = FacePainter(cast(FaceGenerator, self.generator))
        for model in (self.text_encoder, *self.editors.values()):
            if isinstance(model, torch.nn.Module):
                model.to(device)
        self._drawn.cache_clear()
        return self

    def save_pretrained(self, folder: str | Path) -> None:
        parts = (self.domain, self.generator, self.finder, self.text_encoder, self.editors)
        weights.save(weights.Parts(*parts), Path(folder) / "zip")

    def draw_references_with(self, pipeline: Any) -> None:
        """Use a diffusers text-to-image pipeline, its hub id or its folder as Visual Generator."""
        self.visual_generator = TextToImage(pipeline, lambda picture: self.analyze(picture).sample)

    def add_editor(self, editor: Editor | str | Path) -> None:
        """Make an editor, or an editor's file, known to every later edit."""
        editor = self._check(editor)
        self.editors[editor.attribute] = editor

    @property
    def teachable(self) -> list[str] | None:
        """What the text-image model knows that has no editor; None when it knows any text."""
        if self.text_encoder is None:
            return None
        return [name for name in ATTRIBUTES if name not in self.editors]

    def analyze(self, photo: Photo | Subject, face: int | None = None) -> Subject:
        """Find the faces. Pass the result in place of the photo to find and invert only once.

        `face` counts from 0, the largest, which is the default.
        """
        if isinstance(photo, Subject) and photo.generator is self.generator:
            return photo if face in (None, photo.index) else replace(photo, index=face)
        image = photo.image if isinstance(photo, Subject) else open_photo(photo)
        whole = Frame(np.array([[image.width, 0, 0], [0, image.height, 0]], float))
        frames = self.finder.find(image) if self.finder else [whole]
        return Subject(image, frames, face or 0, self.domain, self.generator)

    def understand(self, text: str, editors: Iterable[Editor | str | Path] = ()) -> list[Editor]:
        """The editors that `text` asks for, among this pipeline's and the extra `editors`."""
        ready = self.editors | {editor.attribute: editor for editor in map(self._check, editors)}
        try:
            names = understand(text, ready, ATTRIBUTES if self.domain.faces else {})
            missing = [name for name in names if name not in ready]
            if names and not missing:
                return [ready[name] for name in names]
            problem = f"“{missing[0]}” has no editor yet." if names else "Name an attribute."
        except UnknownWords as error:
            problem = str(error)
        raise FaezipError(f"{problem} {self._advice(ready)}")

    def edit(
        self,
        photo: Photo | Subject,
        text: str,
        strength: float = 1.0,
        seed: int = 0,
        reference: Photo | Subject | None = None,
        *,
        face: int | None = None,
        use_reference: bool = True,
        editors: Iterable[Editor | str | Path] = (),
        preview: Callable[[Image.Image], None] | None = None,
    ) -> ZipResult:
        """Give the photo the attributes named in `text`. The seed chooses what is drawn.

        With `use_reference=False` this is Asyrp: the same weights, and no reference. `preview`
        is shown small pictures of the edit under way, and abandons it by raising.
        """
        check_seed(seed)
        seed = int(seed) % 2**63
        if not isinstance(strength, Real) or not 0 <= float(strength) <= MAX_STRENGTH:
            raise FaezipError(f"The strength must be from 0 to {MAX_STRENGTH:g}, not {strength!r}.")
        chosen = self.understand(text, editors)
        names = tuple(editor.attribute for editor in chosen)
        subject = self.analyze(photo, face)
        shown = self._reference(reference, names, seed) if use_reference else None
        sample, regions = shown.sample if shown else None, [editor.region for editor in chosen]

        def shown_in(where: Subject, edited: torch.Tensor) -> tuple[Image.Image, Image.Image]:
            close_up = from_tensor(self.generator.decode(edited)) if strength else subject.unedited
            return blend.put_back(where, subject.unedited, close_up, regions)

        def watch(step: int, change: torch.Tensor) -> None:
            if preview and step in _PREVIEWED:
                preview(shown_in(subject.miniature, subject.sample + change)[0])

        start = subject.inversion, Tether.of(chosen, subject.mouth)
        edited, steps = editing.edit(
            self.generator, self.domain, *start, chosen, sample, strength, seed, watch
        )
        image, mask = shown_in(subject, edited)
        picture = to_image(shown.picture()) if shown else None
        return ZipResult(image, mask, picture, names, steps, subject.close_up)

    def _reference(
        self, photo: Photo | Subject | None, names: Sequence[str], seed: int
    ) -> _Reference | None:
        if photo is None:
            _, target = self.domain.prompts(" and ".join(map(phrase, names)))
            return self._drawn(self.visual_generator, target, seed)
        with blaming("reference"):
            subject = self.analyze(photo)
        return _Reference(subject.sample, lambda: subject.close_up)

    def _draw(self, painter: VisualGenerator, prompt: str, seed: int) -> _Reference | None:
        if (sample := painter.draw(prompt, seed)) is None:
            return None
        return _Reference(sample, cache(lambda: from_tensor(self.generator.decode(sample))))

    def _check(self, editor: Editor | str | Path) -> Editor:
        editor = editor if isinstance(editor, Editor) else Editor.load(editor)
        if editor.generator != self.generator.fingerprint:
            raise FaezipError(
                f"The editor for “{editor.attribute}” was trained for another generator. Load the"
                " weights that it was trained with, or teach the attribute again."
            )
        return editor.to(self.generator.device)

    def _advice(self, ready: Iterable[str]) -> str:
        known = f"Known: {', '.join(ready)}." if ready else "No editor has been taught here."
        teach = 'Teach more on the page, or with: faezip train --attribute "..."'
        if self.teachable is None:
            return f"{known} {teach}"
        return f"{known} {teach} ({', '.join(self.teachable)}; with --clip, anything else)."
