"""The endpoints for `gradio_client`. Each returns the edited photo and its mask, as PNG files."""

import gradio as gr
from PIL import Image

from faezip import FaeNetPipeline, FaezipError
from faezip.faenet.attributes import TARGETS
from faezip.web.events import (
    MODEL_QUEUE,
    Upload,
    lossless_file,
    plain_errors,
    uploaded_file,
    whole_seed,
)


def add_endpoints(pipeline: FaeNetPipeline) -> None:
    @plain_errors()
    def edit_label(photo: Upload, attribute: str, label: str, seed: int) -> tuple[str, Image.Image]:
        """Give the garment a label for one attribute, such as "long" for "sleeve"."""
        if attribute not in TARGETS:
            raise FaezipError(f"Unknown attribute {attribute!r}. Use one of {', '.join(TARGETS)}.")
        result = pipeline.edit(
            _content(photo, "photo"), **{attribute: label}, seed=whole_seed(seed)
        )
        return lossless_file(result.image), result.mask

    @plain_errors()
    def edit_source(
        photo: Upload, source: Upload, attribute: str, seed: int
    ) -> tuple[str, Image.Image]:
        """Give the garment one attribute of the garment in the source photo."""
        result = pipeline.transfer(
            _content(photo, "photo"), _content(source, "source"), [attribute], seed=whole_seed(seed)
        )
        return lossless_file(result.image), result.mask

    with gr.Column(visible=False):  # components give an endpoint its signature
        photo, source = gr.Image(label="photo"), gr.Image(label="source")
        attribute = gr.Radio(list(TARGETS), label="attribute")
        label = gr.Textbox(label="label")
        seed = gr.Number(0, label="seed", precision=0)
        outputs = [gr.Image(label="edited"), gr.Image(label="mask", format="png")]
        call = gr.Button()
    call.click(
        edit_label, [photo, attribute, label, seed], outputs, preprocess=False, **MODEL_QUEUE
    )
    call.click(
        edit_source, [photo, source, attribute, seed], outputs, preprocess=False, **MODEL_QUEUE
    )


def _content(upload: Upload, name: str) -> bytes:
    if (path := uploaded_file(upload)) is None:
        raise FaezipError(f"The {name} is missing. Send it as gradio_client.handle_file(path).")
    return path.read_bytes()
