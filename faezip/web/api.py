"""The endpoints for `gradio_client`. Each returns the edited photo and then its mask, as PNGs."""

import gradio as gr
from PIL import Image

from faezip import FaeNetPipeline, FaezipError, ZipPipeline
from faezip.faenet.attributes import TARGETS
from faezip.web.events import (
    MODEL_QUEUE,
    Upload,
    lossless_file,
    plain_errors,
    uploaded_file,
    whole_seed,
)


def add_endpoints(pipeline: FaeNetPipeline, zip_pipeline: ZipPipeline) -> None:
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

    @plain_errors()
    def edit_text(
        photo: Upload, text: str, strength: float, seed: int
    ) -> tuple[str, Image.Image, Image.Image | None]:
        """Give the largest face the attributes named in the text, such as "glasses"."""
        result = zip_pipeline.edit(_content(photo, "photo"), text, strength, whole_seed(seed))
        return lossless_file(result.image), result.mask, result.reference

    with gr.Column(visible=False):  # components give an endpoint its signature
        photo, source = gr.Image(label="photo"), gr.Image(label="source")
        attribute = gr.Radio(list(TARGETS), label="attribute")
        label, text = gr.Textbox(label="label"), gr.Textbox(label="text")
        strength = gr.Number(1.0, label="strength")
        seed = gr.Number(0, label="seed", precision=0)
        outputs = [gr.Image(label="edited"), gr.Image(label="mask", format="png")]
        reference = gr.Image(label="reference", format="png")
        call = gr.Button()
    call.click(
        edit_label, [photo, attribute, label, seed], outputs, preprocess=False, **MODEL_QUEUE
    )
    call.click(
        edit_source, [photo, source, attribute, seed], outputs, preprocess=False, **MODEL_QUEUE
    )
    inputs = [photo, text, strength, seed]
    call.click(edit_text, inputs, [*outputs, reference], preprocess=False, **MODEL_QUEUE)


def _content(upload: Upload, name: str) -> bytes:
    if (path := uploaded_file(upload)) is None:
        raise FaezipError(f"The {name} is missing. Send it as gradio_client.handle_file(path).")
    return path.read_bytes()
