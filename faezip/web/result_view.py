"""What both tabs show of an edit: before and after on a slider, and the full-size download."""

from typing import Any

import gradio as gr
from PIL import Image

from faezip.photo.arrays import reduced
from faezip.web.events import MODEL_QUEUE, Updates, lossless_file
from faezip.web.photo_box import PREVIEW_SIDE


def picture(label: str | None = None, **layout: Any) -> gr.Image:
    """A lossless picture that only the page can fill."""
    return gr.Image(
        label=label,
        show_label=bool(label),
        format="png",
        interactive=False,
        buttons=["fullscreen"],
        **layout,
    )


class ResultView:
    def __init__(self) -> None:
        self.slider = gr.ImageSlider(
            label="Before and after", format="png", interactive=False, buttons=["fullscreen"]
        )
        self.download = gr.DownloadButton("Download at full size", interactive=False)
        self.outputs = [self.slider, self.download]
        #: For an event that edits.
        self.event_options: dict[str, Any] = {
            "show_progress_on": self.slider,
            "scroll_to_output": True,
            "api_visibility": "undocumented",
            **MODEL_QUEUE,
        }

    def shown(self, before: Image.Image, after: Image.Image) -> Updates:
        file = lossless_file(after)
        self.download.move_resource_to_block_cache(file)  # swept later, even if never shown
        return {
            self.slider: [reduced(image, PREVIEW_SIDE) for image in (before, after)],
            self.download: gr.update(value=file, interactive=True),
        }

    def cleared(self) -> Updates:
        return {self.slider: None, self.download: gr.update(value=None, interactive=False)}

    def unchanged(self) -> Updates:
        return {self.slider: gr.skip()}
