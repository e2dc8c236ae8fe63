"""What the page's and the API's events share: their queue, inputs, files and errors."""

import html
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import gradio as gr
from gradio.data_classes import JsonData
from gradio.processing_utils import check_all_files_in_cache
from gradio.utils import get_upload_folder
from PIL import Image

from faezip.errors import FaezipError
from faezip.photo.files import save_photo

#: An image input as Gradio hands it to an event that has `preprocess=False`.
Upload = dict[str, Any] | None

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


def lossless_file(image: Image.Image) -> str:
    """A full-size PNG in Gradio's cache, from where it is served and later swept."""
    path = Path(tempfile.mkdtemp(dir=get_upload_folder())) / "edited.png"
    save_photo(image, path)
    return str(path)
