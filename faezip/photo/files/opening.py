"""Any photo as one kind of picture, or a refusal that says why not."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pi_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from faezip.errors import FaezipError
from faezip.photo.files.containers import crashes_pi_heif, declared_primaries, is_cut_short
from faezip.photo.files.srgb import in_srgb, profile_of_primaries

pi_heif.register_heif_opener()

Photo = str | Path | bytes | Image.Image

MIN_SIDE, MAX_PIXELS, MAX_BYTES = 32, 100_000_000, 100_000_000

#: Pillow reads dozens more, and runs Ghostscript on one of them. "JPEG" includes MPO.
_READ_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "GIF", "BMP")
_DECODER_ERRORS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error)


def open_photo(photo: Photo) -> Image.Image:
    """A new, upright sRGB image without metadata: "RGB", or "RGBA" if a pixel is not opaque."""
    if not isinstance(photo, Photo):
        raise FaezipError(f"Give the photo as a path, bytes or a PIL image, not as {type(photo)}.")
    name = f"'{photo}'" if isinstance(photo, str | Path) else "The photo"
    with _refusing(name):
        image = photo if isinstance(photo, Image.Image) else _identify(photo, name)
        _check_size(image, name)
        image.load()
        orientation = _orientation(image)
        # Only the caller's own image is copied. _new leaves behind the file and its headers.
        image = image.copy() if image is photo else image._new(image.im)
        return _upright(in_srgb(image), orientation)


def check_photo(data: bytes) -> None:
    """Raise those of `open_photo`'s refusals that need no pixel decoded."""
    with _refusing(name := "The photo"):
        _check_size(_identify(data, name), name)


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError as error:
        raise FaezipError(
            f"{name} is not a picture in a known format, or is damaged. "
            "Use a JPEG, PNG, HEIC, WebP, AVIF, TIFF, GIF or BMP file."
        ) from error
    except Image.DecompressionBombError as error:
        raise _too_many_pixels(name) from error
    except _DECODER_ERRORS as error:
        raise FaezipError(f"{name} is damaged or cut short. Save or copy it again.") from error


def _identify(photo: str | Path | bytes, name: str) -> Image.Image:
    """The image with only its header decoded."""
    data = photo if isinstance(photo, bytes) else _read(Path(photo), name)
    if not data:
        raise FaezipError(f"{name} is empty. Save or copy it again.")
    if len(data) > MAX_BYTES:
        raise FaezipError(f"{name} is over {MAX_BYTES / 1e6:g} MB. Save a smaller copy as JPEG.")
    if is_cut_short(data):
        raise EOFError
    if crashes_pi_heif(data):
        raise UnidentifiedImageError
    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        image = Image.open(io.BytesIO(data), formats=_READ_FORMATS)
    if not image.info.get("icc_profile"):
        image.info["icc_profile"] = profile_of_primaries(declared_primaries(data))
    return image


def _read(path: Path, name: str) -> bytes:
    """The file's bytes, up to one past the limit."""
    try:
        if path.is_dir():
            raise FaezipError(f"{name} is a folder. Name one photo in it.")
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except FileNotFoundError as error:
        raise FaezipError(f"{name} does not exist. Check the path.") from error
    except OSError as error:
        raise FaezipError(f"{name} cannot be read: {error.strerror}. Check the path.") from error


def _check_size(image: Image.Image, name: str) -> None:
    if min(image.size) < MIN_SIDE:
        raise FaezipError(
            f"{name} is only {image.width} x {image.height} pixels. "
            f"Use one that is at least {MIN_SIDE} on each side."
        )
    if image.width * image.height > MAX_PIXELS:
        raise _too_many_pixels(name)


def _too_many_pixels(name: str) -> FaezipError:
    return FaezipError(f"{name} is over {MAX_PIXELS / 1e6:g} megapixels. Scale it down.")


def _orientation(image: Image.Image) -> int:
    """The EXIF orientation. Damaged EXIF is no reason to refuse a sound picture."""
    try:
        return image.getexif().get(ExifTags.Base.Orientation, 1)
    except _DECODER_ERRORS:
        return 1


def _upright(picture: Image.Image, orientation: int) -> Image.Image:
    # The metadata goes first: exif_transpose rewrites all of it, and fails on odd tags.
    picture.info = {}
    picture.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(picture, in_place=True)
    picture.getexif().clear()
    return picture
