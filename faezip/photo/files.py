"""Read and write photo files."""

import io
from pathlib import Path

from PIL import Image, ImageOps

Photo = str | Path | bytes | Image.Image


def open_photo(photo: Photo) -> Image.Image:
    """The upright photo in sRGB, as "RGB" or, if it has transparency, "RGBA"."""
    if not isinstance(photo, Image.Image):
        photo = Image.open(io.BytesIO(photo) if isinstance(photo, bytes) else photo)
    return ImageOps.exif_transpose(photo).convert("RGB")
