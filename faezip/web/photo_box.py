"""A box that takes a photo and says what was detected in it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

import gradio as gr
from gradio.blocks import Block
from PIL import Image

from faezip.errors import FaezipError
from faezip.photo.arrays import reduced
from faezip.web.events import MODEL_QUEUE, Updates, Upload, chips, remark, uploaded_file

PREVIEW_SIDE = 1280
PHOTOS_KEPT = 4  # by each tab, for all visitors together: one of 12 MP takes about 50 MB

Found = TypeVar("Found")
Labels = Mapping[str, str | None]


@dataclass
class Held:
    """What one visitor has in a box.

    It is changed in place, so a running event can see that its photo has been replaced.
    """

    path: Path | None = None  # the upload itself; the box shows only a preview
    labels: Labels = field(default_factory=dict)  # empty until detected


class PhotoBox(Generic[Found]):
    """`analyze` finds what is in an upload, and `describe` gives its labels and its preview."""

    def __init__(
        self,
        name: str,
        label: str,
        height: int,
        analyze: Callable[[Path], Found],
        describe: Callable[[Found], tuple[Labels, Image.Image]],
        examples: list[Path],
    ) -> None:
        self.name, self.analyze, self.describe = name, analyze, describe
        self.held = gr.State(Held())
        self.image = gr.Image(
            label=label, height=height, sources=["upload", "clipboard"], buttons=[]
        )
        self.reading = gr.HTML(padding=False)
        self.examples = gr.Examples(
            [str(path) for path in examples],
            self.image,
            api_visibility="private",
            visible=bool(examples),
        )

    def file(self, held: Held) -> Path:
        if held.path is None:
            raise FaezipError("Upload a photo first.")
        if not held.path.exists():
            raise FaezipError("The photo is no longer on the server. Upload it again.")
        return held.path

    def found(self, held: Held) -> Found:
        return self.analyze(self.file(held))

    def on_new_photo(
        self, refresh: Callable[..., Updates], states: list[gr.State], outputs: Sequence[Block]
    ) -> None:
        """Apply `refresh(*states)` at once when the photo changes, and again when it is read."""

        def take(upload: Upload, held: Held, *others: Held) -> Updates:
            held.path, held.labels = uploaded_file(upload), {}
            waiting = remark("Looking at the photo…") if held.path else ""
            return refresh(*others) | {self.reading: waiting}

        def read(held: Held, *others: Held) -> Updates:
            if (path := held.path) is None:
                return {self.reading: gr.skip()}
            labels, shown = self._read(held)
            if held.path != path:
                return {self.reading: gr.skip()}
            held.path, held.labels = path if labels else None, labels  # a refusal empties the box
            return refresh(*others) | shown

        inputs = [self.held, *states]
        shared: dict[str, Any] = {
            "outputs": [self.image, self.reading, *outputs],
            "trigger_mode": "multiple",
            "show_progress": "hidden",
            "api_visibility": "undocumented",
        }
        for listen in (self.image.input, self.examples.load_input_event.then):
            listen(
                take,
                [self.image, *inputs],
                api_name=f"take_{self.name}",
                preprocess=False,
                queue=False,
                **shared,
            ).success(read, inputs, api_name=f"read_{self.name}", **shared, **MODEL_QUEUE)

    def _read(self, held: Held) -> tuple[Labels, Updates]:
        try:
            labels, picture = self.describe(self.found(held))
        except FaezipError as error:
            return {}, {self.image: None, self.reading: remark(str(error), refusal=True)}
        preview = reduced(picture, PREVIEW_SIDE)  # browsers cannot show HEIC or TIFF
        return labels, {self.image: preview, self.reading: chips(labels)}
