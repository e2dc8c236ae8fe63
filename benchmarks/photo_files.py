"""Seconds and extra memory to open, save and refuse photo files, under a 4 GB cap. Linux only.

python benchmarks/photo_files.py [MORE FILES]     # such as HEIC, which faezip cannot write
"""

import multiprocessing
import resource
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import ExifTags, Image

from faezip.errors import FaezipError
from faezip.photo.files import MAX_BYTES, open_photo, save_photo
from faezip.photo.files.srgb import profile_of_primaries
from faezip.resident import gigabytes

SIZES = {2: (1632, 1224), 12: (4000, 3000), 48: (8000, 6000)}
CAP_BYTES, DISPLAY_P3 = 4 * 10**9, 12


def main() -> None:
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _apart(_write_samples, folder)
        photos = [*sorted(folder.glob("*MP*")), *map(Path, sys.argv[1:])]
        for path in photos:
            _apart(_open_and_save, path, folder)
        for path in [*folder.glob("48MP*"), *map(Path, sys.argv[1:])]:
            data = path.read_bytes()
            (folder / f"bad cut {path.name}").write_bytes(data[: len(data) * 97 // 100])
        for path in sorted(folder.glob("bad *")):
            _apart(_refuse, path)


def _write_samples(folder: Path) -> None:
    """A real photo, repeated, under grain that leaves a compressor no repeats to find."""
    tile = np.asarray(open_photo(Path(__file__).parents[1] / "examples/faces/astronaut.jpg"))
    sideways = Image.Exif()
    sideways[ExifTags.Base.Orientation] = 6
    for megapixels, (width, height) in SIZES.items():
        grain = np.random.default_rng(0).integers(0, 4, (height, width, 1), np.uint8)
        photo = Image.fromarray(np.tile(tile.clip(max=252), (12, 16, 1))[:height, :width] + grain)
        name, profile = f"{megapixels:02}MP", profile_of_primaries(DISPLAY_P3)
        photo.save(folder / f"{name}.jpg", quality=92)
        photo.save(folder / f"{name} turned P3.jpg", quality=92, exif=sideways, icc_profile=profile)
        save_photo(photo, folder / f"{name}.png")
    (folder / "bad empty.jpg").touch()
    (folder / "bad text.jpg").write_bytes(b"not a picture\n" * 5_000_000)
    (folder / "bad too many bytes.jpg").write_bytes(bytes(MAX_BYTES + 1))
    Image.new("1", (12_000, 12_000)).save(folder / "bad too many pixels.png")


def _open_and_save(path: Path, folder: Path) -> None:
    start = _start()
    photo = open_photo(path)
    opening, start = _since(start), _start()
    save_photo(photo, folder / "result.png", edited=True)
    print(f"{path.name:28} open {opening}   save as PNG {_since(start)}")


def _refuse(path: Path) -> None:
    start = _start()
    try:
        open_photo(path)
        print(f"{path.name:28} NOT REFUSED")
    except FaezipError:
        print(f"{path.name:28} refuse {_since(start)}")


def _apart(function: Callable[..., None], *arguments: Path) -> None:
    """Run in a process of its own, whose peak memory owes nothing to earlier runs."""

    def capped() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))
        function(*arguments)

    (child := multiprocessing.get_context("fork").Process(target=capped)).start()
    child.join()


def _start() -> tuple[float, float]:
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    return time.perf_counter(), gigabytes()


def _since(start: tuple[float, float]) -> str:
    return f"{time.perf_counter() - start[0]:5.2f} s {1000 * (gigabytes() - start[1]):4.0f} MB"


if __name__ == "__main__":
    main()
