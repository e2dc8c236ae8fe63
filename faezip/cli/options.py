"""The options that several commands take, and the pipelines that they name."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import faezip
from faezip.zip.domains import DOMAINS

if TYPE_CHECKING:
    from faezip import FaeNetPipeline, ZipPipeline

_WEIGHTS = "A folder or hub id. By default $FAEZIP_CHECKPOINTS, else the bundled weights."

Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Work = Annotated[Path, Option(help="The folder for caches and sample sheets.")]
Output = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        help="By default NAME-edited.png beside the photo, or NAME-edited/ beside the folder.",
    ),
]
Checkpoints = Annotated[str | None, Option(help=_WEIGHTS)]
CheckpointsOrDomain = Annotated[
    str | None,
    Option("--checkpoints", "--domain", help=f"{_WEIGHTS} Or ZIP's domain: {', '.join(DOMAINS)}."),
]
Editors = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="An editor that train --attribute wrote. Repeatable."),
]
VisualGenerator = Annotated[
    str | None,
    Option(metavar="ID", help="A diffusers text-to-image pipeline to draw ZIP's references."),
]


@contextmanager
def _for_good() -> Iterator[None]:
    """Searching the imports and models for garbage would slow the start, some edits and the end."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@_for_good()
def load_faenet(checkpoints: str | None) -> "FaeNetPipeline":
    return faezip.FaeNetPipeline.from_pretrained(checkpoints)


@_for_good()
def load_zip(
    checkpoints: str | None, visual_generator: str | None = None, editors: Iterable[Path] = ()
) -> "ZipPipeline":
    pipeline = faezip.ZipPipeline.from_pretrained(checkpoints)
    if visual_generator:
        pipeline.draw_references_with(visual_generator)
    for editor in editors:
        pipeline.add_editor(editor)
    return pipeline
