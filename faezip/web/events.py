"""What the page's and the API's events share: their queue, inputs, files, remarks and errors."""

import html
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import gradio as gr
from gradio.blocks import Block
from gradio.data_classes import JsonData
from gradio.processing_utils import check_all_files_in_cache
from gradio.utils import get_upload_folder
from PIL import Image

from faezip.errors import FaezipError
from faezip.photo.files import save_photo

#: An image input as Gradio hands it to an event that has `preprocess=False`.
Upload = dict[str, Any] | None
Updates = dict[Block, Any]

#: For every event that runs a model: one at a time, in the order of asking.
MODEL_QUEUE: dict[str, Any] = {"concurrency_id": "model", "concurrency_limit": 1}


@contextmanager
def plain_errors() -> Iterator[None]:
    """Show a `FaezipError` as its message. Gradio would render markup in it."""
    try:
        yield
    except FaezipError as error:
        message = html.escape(str(error), quote=False)
        raise gr.Error(message, print_exception=False) from error


def remark(text: str, *, refusal: bool = False) -> str:
    """Markup for a line of plain text."""
    return _status(html.escape(text, quote=False), "refused" if refusal else "")


def chips(labels: Mapping[str, str | None]) -> str:
    """Markup for the labels that are set, each after its name."""
    return _status(
        "".join(
            f"<span>{name}: <b>{html.escape(label)}</b></span>"
            for name, label in labels.items()
            if label
        )
    )


def _status(markup: str, style: str = "") -> str:
    return f'<div class="reading {style}" role="status">{markup}</div>'


def uploaded_file(upload: Upload) -> Path | None:
    """The file as it was sent. Gradio's own preprocessing alters some and crashes on others."""
    if not upload or not upload.get("path"):
        return None
    check_all_files_in_cache(cast(JsonData, upload))
    return Path(upload["path"])


def whole_seed(seed: object) -> int:
    """A number box's value, which is None when the box is empty."""
    if seed is None:
        return 0
    if not isinstance(seed, int | float) or seed < 0 or seed % 1:
        raise FaezipError("The seed must be a whole number, 0 or more.")
    return int(seed)


def served_path(name: str) -> Path:
    """A new file's place in Gradio's cache, from where it is served and later swept."""
    Path(get_upload_folder()).mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(dir=get_upload_folder()), name)


def lossless_file(image: Image.Image) -> str:
    """A full-size PNG to serve."""
    save_photo(image, path := served_path("edited.png"))
    return str(path)
