"""The command line. Heavy imports are inside the commands, so that --help is instant."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from faezip.errors import FaezipError
from faezip.faenet.attributes import TARGETS

if TYPE_CHECKING:
    from faezip import FaeNetPipeline
    from faezip.faenet.garment import Garment
    from faezip.faenet.pipeline import FaeNetResult

DEFAULT_MODELS = ("encoder", "vae", "denoiser")

app = typer.Typer(
    help="Change one attribute of a garment photo and keep the rest.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class Split(StrEnum):
    TEST = "test"
    VALIDATION = "validation"


def _label_option(attribute: str) -> Any:
    return Option(metavar="LABEL", help=f"One of {', '.join(TARGETS[attribute])}.")


Photo = Annotated[Path, Argument(help="A photo of one garment.")]
Folders = Annotated[list[Path], Argument(help="Folders that hold images/ and labels.csv.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Work = Annotated[Path, Option(help="The folder for caches and sample sheets.")]
Output = Annotated[
    Path | None, Option("--output", "-o", help="By default NAME-edited.png, beside the photo.")
]
Attention = Annotated[
    Path | None, Option(help="Also write the cross-attention maps, over the photo, to this file.")
]
Checkpoints = Annotated[
    str | None,
    Option(help="A folder or hub id. By default $FAEZIP_CHECKPOINTS, else the bundled weights."),
]


@app.command()
def edit(
    photo: Photo,
    color: Annotated[str | None, _label_option("color")] = None,
    sleeve: Annotated[str | None, _label_option("sleeve")] = None,
    pattern: Annotated[str | None, _label_option("pattern")] = None,
    neckline: Annotated[str | None, _label_option("neckline")] = None,
    seed: Seed = 0,
    output: Output = None,
    attention: Attention = None,
    checkpoints: Checkpoints = None,
) -> None:
    """Give the garment new labels (Algorithm 1)."""
    if not (color or sleeve or pattern or neckline):
        raise FaezipError("Say what to change, with --color, --sleeve, --pattern or --neckline.")
    output = _checked_output(output, attention, [photo])
    pipeline = _load(checkpoints)
    garment = pipeline.analyze(photo)
    result = pipeline.edit(
        garment, color=color, sleeve=sleeve, pattern=pattern, neckline=neckline, seed=seed
    )
    _write(garment, result, output, attention)


@app.command()
def transfer(
    photo: Photo,
    source: Annotated[Path, Argument(help="A photo of the garment to take from.")],
    attribute: Annotated[list[str], Option(help=f"One of {', '.join(TARGETS)}. Repeatable.")],
    seed: Seed = 0,
    output: Output = None,
    attention: Attention = None,
    checkpoints: Checkpoints = None,
) -> None:
    """Take attributes from a source photo (Algorithm 2)."""
    output = _checked_output(output, attention, [photo, source])
    pipeline = _load(checkpoints)
    garment = pipeline.analyze(photo)
    _write(garment, pipeline.transfer(garment, source, attribute, seed=seed), output, attention)


@app.command()
def describe(photo: Photo, checkpoints: Checkpoints = None) -> None:
    """Print the garment's attributes as JSON."""
    print(json.dumps(_load(checkpoints).describe(photo)))


@app.command()
def serve(checkpoints: Checkpoints = None) -> None:
    """Serve the page, on $GRADIO_SERVER_PORT if that is set."""
    pipeline = _load(checkpoints)
    from faezip.web import page

    page.serve(pipeline)


@app.command()
def train(
    folders: Folders,
    model: Annotated[
        list[str] | None,
        Option(help=f"finder, or one of the default {', '.join(DEFAULT_MODELS)}. Repeatable."),
    ] = None,
    output: Annotated[
        Path, Option(help="A checkpoints folder. Training resumes from the weights in it.")
    ] = Path("runs/checkpoints"),
    work: Work = Path("runs/work"),
    steps: Annotated[
        int | None, Option(min=1, help="For each model. By default its recipe's own.")
    ] = None,
    seed: Seed = 0,
    compile: Annotated[bool, Option("--compile", help="Use torch.compile.")] = False,
    from_scratch: Annotated[
        bool, Option("--from-scratch", help="Start from random weights, not from --checkpoints.")
    ] = False,
    checkpoints: Checkpoints = None,
) -> None:
    """Train FAE-Net's models on labelled photos."""
    _make_folders(output / "faenet", work)
    from faezip.training import faenet
    from faezip.training.loop import Run
    from faezip.training.photos import read_photos
    from faezip.training.start import start_from

    models = model or DEFAULT_MODELS
    for name in models:
        if name not in faenet.MODELS:
            raise FaezipError(f"Unknown model {name!r}. Use one of {', '.join(faenet.MODELS)}.")
    photos, run = read_photos(folders), Run(output / "faenet", work, steps, seed, compile)
    start_from(checkpoints, "faenet", models if from_scratch else (), run)
    faenet.train(models, photos, run)


@app.command()
def evaluate(
    folders: Folders,
    output: Annotated[Path, Option(help="The folder for the report.")] = Path("runs/evaluation"),
    work: Work = Path("runs/work"),
    split: Annotated[Split, Option(help="The photos to score.")] = Split.TEST,
    count: Annotated[int, Option(min=1, help="Photos to edit for each attribute.")] = 120,
    seed: Seed = 0,
    checkpoints: Checkpoints = None,
) -> None:
    """Score the weights on labelled photos and print the report."""
    _make_folders(output, work)
    from faezip.evaluation import faenet
    from faezip.training.photos import read_photos

    photos = read_photos(folders)
    faenet.evaluate(
        _load(checkpoints),
        photos,
        output,
        work=work,
        split=split.value,
        count=count,
        seed=seed,
        checkpoints=checkpoints,
    )
    print((output / "report.md").read_text(encoding="utf-8"))


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        app(arguments, prog_name="faezip")
    except FaezipError as error:
        print("faezip:", *str(error).splitlines(), file=sys.stderr)
        sys.exit(1)


def _load(checkpoints: str | None) -> "FaeNetPipeline":
    from faezip import FaeNetPipeline

    return FaeNetPipeline.from_pretrained(checkpoints)


def _checked_output(output: Path | None, attention: Path | None, photos: list[Path]) -> Path:
    """Where the edit goes. A path that cannot or must not be written is refused here, early."""
    output = output or photos[0].parent / f"{photos[0].stem}-edited.png"
    if attention and _same_file(attention, output):
        raise FaezipError("--attention and --output name the same file. Change one of them.")
    for path in filter(None, (output, attention)):
        if any(_same_file(path, photo) for photo in photos):
            raise FaezipError(f"'{path}' is an input photo. Choose another name to write to.")
        _rehearse_saving(path)
    return output


def _rehearse_saving(path: Path) -> None:
    """Save one pixel under the same name in a scratch folder beside `path`."""
    from PIL import Image

    from faezip.photo.files import save_photo

    with _writing_to(path), TemporaryDirectory(dir=path.parent) as scratch:
        if path.is_dir():
            raise FaezipError(f"'{path}' is a folder. Name a file in it.")
        try:
            save_photo(Image.new("RGB", (1, 1)), Path(scratch, path.name))
        except FaezipError as error:
            raise FaezipError(str(error).replace(scratch, str(path.parent))) from error


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:  # one of them does not exist yet
        return os.path.realpath(one) == os.path.realpath(other)


def _make_folders(*folders: Path) -> None:
    for folder in folders:
        with _writing_to(folder):
            folder.mkdir(parents=True, exist_ok=True)
            TemporaryDirectory(dir=folder).cleanup()


@contextmanager
def _writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FaezipError(
            f"Cannot write '{path}': {error.strerror}. Choose another path."
        ) from error


def _write(
    garment: "Garment", result: "FaeNetResult", output: Path, attention: Path | None
) -> None:
    from faezip.photo.files import save_photo
    from faezip.web.attention import attention_picture

    save_photo(result.image, output)
    if attention:
        save_photo(attention_picture(garment.image, result.attention), attention)
    print(output)
