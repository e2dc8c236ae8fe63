"""Labelled photos: a folder of images and its labels.csv."""

import csv
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from faezip.errors import FaezipError
from faezip.faenet.attributes import ATTRIBUTES, LABELS
from faezip.photo.arrays import reduced, to_array
from faezip.photo.files import open_photo

ABSENT, UNKNOWN = "none", "unknown"

#: Fine categories give away other attributes (a polo has a collar), so they are merged.
_COARSE = {
    **dict.fromkeys(("t-shirt", "longsleeve", "shirt", "polo", "blouse", "hoodie", "body"), "top"),
    **dict.fromkeys(("blazer", "outwear"), "outerwear"),
    **dict.fromkeys(("pants", "shorts"), "trousers"),
    "other": UNKNOWN,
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
    return [photo for folder in folders for photo in _read_folder(Path(folder))]


def _read_folder(folder: Path) -> list[LabelledPhoto]:
    with (folder / "labels.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    photos = []
    for row in rows:
        labels = {name: row[name] for name in ATTRIBUTES}
        labels["category"] = _COARSE.get(labels["category"], labels["category"])
        for name, label in labels.items():
            if label not in (*LABELS[name], ABSENT, UNKNOWN):
                raise FaezipError(f"unknown {name} {label}")
        split = row["split"]
        if split == "train" and zlib.crc32(row["file"].encode()) % 12 == 0:
            split = "validation"
        photos.append(
            LabelledPhoto(folder / "images" / row["file"], split, labels, row["view"] == "ok")
        )
    return photos
