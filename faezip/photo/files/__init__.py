"""Read and write photo files."""

from faezip.photo.files.opening import MAX_BYTES, Photo, check_photo, open_photo
from faezip.photo.files.saving import encoded, save_photo

__all__ = ["MAX_BYTES", "Photo", "check_photo", "encoded", "open_photo", "save_photo"]
