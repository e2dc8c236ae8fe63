"""The paper's recipe and faezip side by side: python -m benchmarks.speed --help. Linux only."""

import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import typer
from gradio_client import Client, handle_file

from benchmarks import library, recipe
from benchmarks.avx2 import hide_newer_instructions
from benchmarks.server import enlarged, served
from faezip import ZipPipeline
from faezip.resident import gigabytes

MEGAPIXELS = (0.2, 2, 12, 48)


def main(
    garment: Path, source: Path, portrait: Path, avx2: bool = False, steps: int = recipe.STEPS
) -> None:
    """Time edits of a short-sleeved GARMENT, also from a patterned SOURCE, and of a PORTRAIT.

    --avx2 hides newer instructions. --steps times that many of the recipe's 40 and scales them up.
    """
    if avx2:
        hide_newer_instructions()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        garments, portraits = (
            {size: enlarged(photo.resolve(), size, folder) for size in MEGAPIXELS}
            for photo in (garment, portrait)
        )
        seconds = _through_the_library(garments, portraits, enlarged(source.resolve(), 2, folder))
        _through_the_fronts(garments, portraits, folder)
    stock = recipe.stock_seconds(recipe.paper_unet(), steps)
    rows = ([name, value, f"{stock / value:.1f}"] for name, value in seconds.items())
    _table([f"against the recipe's {stock:.0f} s", "seconds", "times faster"], rows)


def _through_the_library(
    garments: dict[float, Path], portraits: dict[float, Path], source: Path
) -> dict[str, float]:
    """Prints its tables, and returns the times to compare with the recipe."""
    rows, stages = [], []
    compared: dict[str, float] = {}
    for name, kind in library.kinds(source).items():
        photos = portraits if isinstance(kind.pipeline, ZipPipeline) else garments
        kind.seconds(photos[0.2])  # the first call prepares the kernels
        times = {}
        for size, photo in photos.items():
            runs = [kind.seconds(photo) for _ in range(3 if size == 2 else 1)]
            times[size] = [median(column) for column in zip(*runs, strict=True)]
        rows.append([name, *(f"{new:.2f} / {further:.2f}" for new, further in times.values())])
        stages.append([name, *kind.stages(photos[2])])
        compared |= dict(zip((f"{name}, new", f"{name}, further"), times[2], strict=True))
        compared[f"{name}, new at 12 MP"] = times[12][0]
    _table(["library: new / further, s", *(f"{size} MP" for size in MEGAPIXELS)], rows)
    _table(["a new 2 MP photo, profiled, s", *library.STAGES, "the rest"], stages)
    print(f"Peak memory of the library: {gigabytes():.2f} GB\n")
    return compared


def _through_the_fronts(
    garments: dict[float, Path], portraits: dict[float, Path], folder: Path
) -> None:
    rows: list[list[object]] = []
    for command, photos, request in (
        ("edit", garments, ["--sleeve", "long"]),
        ("text", portraits, ["glasses"]),
    ):
        rows.append([f"`faezip {command}`, with its start"])
        for size, photo in photos.items():
            start, output = perf_counter(), folder / f"{command}-{size}.png"
            arguments = [sys.executable, "-m", "faezip", command, photo, *request, "-o", output]
            subprocess.run(list(map(str, arguments)), check=True, capture_output=True)
            rows[-1].append(perf_counter() - start)
    with served(folder) as (url, server):
        client = Client(url, verbose=False, download_files=folder, analytics_enabled=False)

        def call(photo: Path, endpoint: str, *request: object) -> float:
            start = perf_counter()
            client.predict(handle_file(photo), *request, api_name=endpoint)
            return perf_counter() - start

        for endpoint, photos, asked in (
            ("/edit_label", garments, ("sleeve", "long")),
            ("/edit_text", portraits, ("glasses", 1.0)),
        ):
            call(enlarged(photos[2], 0.3, folder), endpoint, *asked, 0)
            pairs = (
                [call(photo, endpoint, *asked, seed) for seed in (1, 2)]
                for photo in photos.values()
            )
            rows.append([f"`{endpoint}`: new / further", *(f"{a:.2f} / {b:.2f}" for a, b in pairs)])
        peak = gigabytes(server)
    _table(["file to file, s", *(f"{size} MP" for size in MEGAPIXELS)], rows)
    print(f"Peak memory of the server: {peak:.2f} GB\n")


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        cells = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |")
    print(flush=True)


if __name__ == "__main__":
    typer.run(main)
