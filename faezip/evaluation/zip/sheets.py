"""Contact sheets of the first cases, whichever way they came out."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from PIL import Image

from faezip.photo.sheet import contact_sheet

Cell = tuple[Image.Image | None, str]  # a picture, if there is one, and its caption

_CASES = 24
_COLUMNS = 8
_CELL = 200


def save_sheet(cases: Iterable[Sequence[Cell]], file: Path) -> str | None:
    """Each case is 1, 2, 4 or 8 cells. Returns the file's name, or None if there is no case."""
    cells = [cell for case in islice(cases, _CASES) for cell in case]
    if not cells:
        return None
    images = [image or Image.new("RGB", (1, 1)) for image, _ in cells]
    file.parent.mkdir(parents=True, exist_ok=True)
    contact_sheet(images, _COLUMNS, _CELL, [text for _, text in cells]).save(file, quality=88)
    return file.name
