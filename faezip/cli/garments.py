"""FAE-Net's commands: edit, transfer and describe."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from faezip.cli.options import Checkpoints, Output, Seed, load_faenet
from faezip.cli.outputs import checked_output
from faezip.errors import FaezipError
from faezip.faenet.attributes import TARGETS

if TYPE_CHECKING:
    from faezip.faenet.garment import Garment
    from faezip.faenet.pipeline import FaeNetResult

Photo = Annotated[Path, Argument(help="A photo of one garment.")]
Attention = Annotated[
    Path | None, Option(help="Also write the cross-attention maps, over the photo, to this file.")
]


def _label_option(attribute: str) -> Any:
    return Option(metavar="LABEL", help=f"One of {', '.join(TARGETS[attribute])}.")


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
    output = checked_output(output, {"--attention": attention}, [photo])
    pipeline = load_faenet(checkpoints)
    garment = pipeline.analyze(photo)
    result = pipeline.edit(
        garment, color=color, sleeve=sleeve, pattern=pattern, neckline=neckline, seed=seed
    )
    _write(garment, result, output, attention)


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
    output = checked_output(output, {"--attention": attention}, [photo, source])
    pipeline = load_faenet(checkpoints)
    garment = pipeline.analyze(photo)
    _write(garment, pipeline.transfer(garment, source, attribute, seed=seed), output, attention)


def describe(photo: Photo, checkpoints: Checkpoints = None) -> None:
    """Print the garment's attributes as JSON."""
    print(json.dumps(load_faenet(checkpoints).describe(photo)))


def _write(
    garment: "Garment", result: "FaeNetResult", output: Path, attention: Path | None
) -> None:
    from faezip.photo.files import save_photo
    from faezip.web.attention import attention_picture

    save_photo(result.image, output)
    if attention:
        save_photo(attention_picture(garment.image, result.attention), attention)
    print(output)
