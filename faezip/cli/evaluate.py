"""The commands that score either method."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from faezip.cli.options import CheckpointsOrDomain, Seed, Work, load_faenet, load_zip
from faezip.cli.outputs import make_folders
from faezip.errors import FaezipError

GARMENT_COUNT, FACE_COUNT = 120, 60


class Split(StrEnum):
    TEST = "test"
    VALIDATION = "validation"


def evaluate(
    folders: Annotated[list[Path], Argument(help="Folders that hold images/ and labels.csv.")],
    output: Annotated[Path, Option(help="The folder for the report.")] = Path("runs/evaluation"),
    work: Work = Path("runs/work"),
    split: Annotated[Split, Option(help="The photos to score.")] = Split.TEST,
    count: Annotated[
        int | None,
        Option(
            min=1,
            help=f"Photos to edit for each attribute. By default {GARMENT_COUNT} garments or"
            f" {FACE_COUNT} faces.",
        ),
    ] = None,
    seed: Seed = 0,
    checkpoints: CheckpointsOrDomain = None,
    edits_only: Annotated[
        bool,
        Option("--edits-only", help="Skip the ablations, the timing and all else but the edits."),
    ] = False,
) -> None:
    """Score FAE-Net on labelled garments, or ZIP on labelled faces, and print the report."""
    make_folders(output, work)
    from faezip.cli.folders import read_folders

    garments, faces = read_folders(folders)
    if garments and faces:
        raise FaezipError("Garments and faces are scored apart. Name folders of one kind.")
    if faces:
        from faezip.evaluation.zip import run

        score = partial(run.evaluate, load_zip(checkpoints), faces, count=count or FACE_COUNT)
    else:
        from faezip.evaluation import faenet

        pipeline = load_faenet(checkpoints)
        score = partial(faenet.evaluate, pipeline, garments, count=count or GARMENT_COUNT)
    score(
        output,
        work=work,
        split=split.value,
        seed=seed,
        checkpoints=checkpoints,
        edits_only=edits_only,
    )
    print((output / "report.md").read_text(encoding="utf-8"))


def review(output: Annotated[Path, Argument(help="The --output of evaluate.")]) -> None:
    """Count the verdicts that reviewers have filled in under an evaluation's blind/ folder."""
    from faezip.evaluation.blind.verdicts import report

    print(report(output))
