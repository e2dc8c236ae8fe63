"""Labelled photos: a folder with a labels.csv, and the images beside it or in images/.

The columns are file, color, sleeve, pattern, neckline and category, and optionally split (train
by default) and view (ok by default). Others are ignored. An empty label is `unknown`.
"""

import csv
import io
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np

from faezip.errors import FaezipError
from faezip.faenet.attributes import ATTRIBUTES, LABELS
from faezip.photo.arrays import reduced, to_array
from faezip.photo.files import open_photo

ABSENT, UNKNOWN = "none", "unknown"

#: What each column may hold. An empty cell means the last.
_CHOICES = {
    **{name: (*labels, ABSENT, UNKNOWN) for name, labels in LABELS.items()},
    "split": ("test", "validation", "train"),
    "view": ("turned", "bad", "ok"),
}
_REQUIRED = ("file", *ATTRIBUTES)

_SYNONYMS = {
    "color": {"gray": "grey"},
    # Fine categories give away other attributes (a polo has a collar), so they are merged.
    "category": {
        **dict.fromkeys(("t-shirt", "longsleeve", "shirt", "polo", "blouse"), "top"),
        **dict.fromkeys(("hoodie", "body"), "top"),
        **dict.fromkeys(("blazer", "outwear"), "outerwear"),
        **dict.fromkeys(("pants", "shorts"), "trousers"),
        "other": UNKNOWN,
    },
}


@dataclass(frozen=True)
class LabelledPhoto:
    path: Path
    split: str  # train, validation or test
    labels: dict[str, str]  # by attribute: one of its labels, ABSENT or UNKNOWN
    upright: bool  # laid out flat and the right way up

    def picture(self) -> np.ndarray:
        return to_array(reduced(open_photo(self.path), 768))


def read_photos(folders: Iterable[Path]) -> list[LabelledPhoto]:
    """The folders' photos. A twelfth of `train`, chosen by file name, becomes `validation`."""
    return [photo for folder in folders for photo in _read_folder(Path(folder))]


def _read_folder(folder: Path) -> list[LabelledPhoto]:
    table = folder / "labels.csv"
    photos: dict[Path, LabelledPhoto] = {}
    for place, row in _rows(table):
        path = _find_image(folder, row["file"], place)
        if path in photos:
            raise FaezipError(f"{place}: '{row['file']}' is listed twice. Keep one of its rows.")
        split = _choice(row, "split", place)
        if split == "train" and zlib.crc32(row["file"].encode()) % 12 == 0:
            split = "validation"
        labels = {name: _choice(row, name, place) for name in ATTRIBUTES}
        photos[path] = LabelledPhoto(path, split, labels, _choice(row, "view", place) == "ok")
    if not photos:
        raise FaezipError(f"{table} lists no photos. Add a row for each below the header.")
    return list(photos.values())


def _find_image(folder: Path, file: str, place: str) -> Path:
    name = PureWindowsPath(file)  # Understands both kinds of slash.
    if name.anchor or ".." in name.parts:
        raise FaezipError(f"{place}: '{file}' leaves the folder. Give its name within {folder}.")
    for path in (folder.joinpath("images", *name.parts), folder.joinpath(*name.parts)):
        if path.is_file():
            return path
    raise FaezipError(
        f"{place}: there is no image '{file}' in {folder} or its images/ folder. "
        "Correct the name, extension included, or delete the row."
    )


def _choice(row: dict[str, str], column: str, place: str) -> str:
    choices = _CHOICES[column]
    value = row.get(column, "").lower() or choices[-1]
    value = _SYNONYMS.get(column, {}).get(value, value)
    if value not in choices:
        raise FaezipError(f"{place}: '{row[column]}' is no {column}. Use {', '.join(choices)}.")
    return value


def _rows(table: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Each filled row below the header: its place, for messages, and its cells by column."""
    header: list[str] = []
    for number, cells in enumerate(_records(table), 1):
        place = f"{table}, row {number}"
        if not header:
            if _is_header(cells):
                header = _columns(cells, place)
        elif any(cells[len(header) :]):
            raise FaezipError(f"{place} has more cells than the header. Remove the extra ones.")
        elif any(cells):
            yield place, dict(zip(header, cells + [""] * len(header), strict=False))


def _is_header(cells: list[str]) -> bool:
    return sum(cell.strip().lower() in _REQUIRED for cell in cells) > 1


def _columns(cells: list[str], place: str) -> list[str]:
    header = [cell.lower().replace("colour", "color") for cell in cells]
    if missing := [name for name in _REQUIRED if name not in header]:
        raise FaezipError(f"{place}: the header lacks {', '.join(missing)}. Add what is missing.")
    if repeated := [name for name in ("file", *_CHOICES) if header.count(name) > 1]:
        raise FaezipError(f"{place}: the header repeats {', '.join(repeated)}. Keep one of each.")
    return header


def _records(table: Path) -> Iterator[list[str]]:
    """Every row's trimmed cells, split at the separator that the header uses."""
    try:
        text = table.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise FaezipError(f"{table} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    except OSError as error:
        raise FaezipError(
            f"Cannot read {table}: {error.strerror}. Name a folder of images with a labels.csv."
        ) from error
    lines = text.replace('"', "").splitlines()
    delimiter = next((d for line in lines for d in ",;\t" if _is_header(line.split(d))), None)
    if delimiter is None:
        raise FaezipError(f"{table} has no header. Start it with the row {','.join(_REQUIRED)}.")
    # Strict, or an unclosed quote would silently swallow the rows below it.
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows_read = 0
    try:
        for cells in reader:
            yield [cell.strip() for cell in cells]
            rows_read += 1
    except csv.Error as error:
        raise FaezipError(f"{table}, row {rows_read + 1}: {error}. Check its quotes.") from error
