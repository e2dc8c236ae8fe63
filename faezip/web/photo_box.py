"""A box that takes a garment photo and says what was detected in it."""

import html
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gradio as gr
from gradio.blocks import Block

from faezip.errors import FaezipError
from faezip.photo.arrays import reduced
from faezip.web.events import MODEL_QUEUE, Upload, uploaded_file

if TYPE_CHECKING:
    from faezip.faenet.garment import Garment

PREVIEW_SIDE = 1280
Updates = dict[Block, Any]


@dataclass
class Held:
    """What one visitor has in a box.

    It is changed in place, so a running event can see that its photo has been replaced.
    """

    path: Path | None = None  # the upload itself; the box shows only a preview
    labels: Mapping[str, str | None] = field(default_factory=dict)  # empty until detected


class PhotoBox:
    def __init__(
        self,
        name: str,
        label: str,
        height: int,
        analyze: Callable[[Path], "Garment"],
        examples: list[Path],
    ) -> None:
        self.name, self.analyze = name, analyze
        self.held = gr.State(Held())
        self.image = gr.Image(
            label=label, height=height, sources=["upload", "clipboard"], buttons=[]
        )
        self.reading = gr.HTML(padding=False)
        self.examples = gr.Examples(
            [str(path) for path in examples], self.image, api_visibility="private"
        )

    def garment(self, held: Held) -> "Garment":
        if held.path is None or not held.path.exists():
            raise FaezipError("The photo is no longer on the server. Upload it again.")
        return self.analyze(held.path)

    def on_new_photo(
        self, refresh: Callable[..., Updates], states: list[gr.State], outputs: Sequence[Block]
    ) -> None:
        """Apply `refresh(*states)` at once when the photo changes, and again when it is read."""

        def take(upload: Upload, held: Held, *others: Held) -> Updates:
            held.path, held.labels = uploaded_file(upload), {}
            waiting = _reading("Looking at the photo…") if held.path else ""
            return refresh(*others) | {self.reading: waiting}

        def read(held: Held, *others: Held) -> Updates:
            if (path := held.path) is None:
                return {self.reading: gr.skip()}
            labels, shown = self._read(held)
            if held.path != path:
                return {self.reading: gr.skip()}
            held.labels = labels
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

    def _read(self, held: Held) -> tuple[Mapping[str, str | None], Updates]:
        try:
            garment = self.garment(held)
        except FaezipError as error:
            return {}, {
                self.image: None,
                self.reading: _reading(html.escape(str(error)), "refused"),
            }
        chips = (
            f"<span>{name}: <b>{label}</b></span>"
            for name, label in garment.labels.items()
            if label
        )
        preview = reduced(garment.image, PREVIEW_SIDE)  # browsers cannot show HEIC or TIFF
        return garment.labels, {self.image: preview, self.reading: _reading("".join(chips))}


def _reading(markup: str, style: str = "") -> str:
    return f'<div class="reading {style}" role="status">{markup}</div>'
