"""Slow per-photo results, kept on disk so that a stopped run carries on where it was."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from tqdm.auto import tqdm

from faezip.training.photos import LabelledPhoto

Arrays = dict[str, np.ndarray]


def per_photo(
    folder: Path, photos: Sequence[LabelledPhoto], compute: Callable[[LabelledPhoto], Arrays]
) -> list[Arrays]:
    """`compute` of each photo, read from `folder` unless the photo's file has changed."""
    folder.mkdir(parents=True, exist_ok=True)
    results = []
    for photo in tqdm(photos, folder.name, mininterval=1, delay=1):
        file = folder / f"{hashlib.sha256(photo.path.read_bytes()).hexdigest()[:24]}.safetensors"
        if not file.exists():
            arrays = {name: np.ascontiguousarray(array) for name, array in compute(photo).items()}
            save_file(arrays, file.with_suffix(".part"))
            file.with_suffix(".part").replace(file)
        results.append(load_file(file))
    return results
