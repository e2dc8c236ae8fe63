"""Sort folders of labelled photos into garments and faces."""

from collections.abc import Iterable
from pathlib import Path

from faezip.training.photos import FACES, GARMENTS, LabelledPhoto, read_photos
from faezip.training.table import header_share


def read_folders(folders: Iterable[Path]) -> tuple[list[LabelledPhoto], list[LabelledPhoto]]:
    """The garments and the faces. A folder holds the kind whose columns its header best covers."""
    garments: list[Path] = []
    faces: list[Path] = []
    for folder in folders:
        table = folder / "labels.csv"
        of_faces = header_share(table, FACES.labels) > header_share(table, GARMENTS.labels)
        (faces if of_faces else garments).append(folder)
    return read_photos(garments), read_photos(faces, FACES)
