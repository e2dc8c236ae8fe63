"""What both methods' evaluations start from, and the files that they end in."""

import json
from collections.abc import Sequence
from pathlib import Path

from faezip.errors import FaezipError
from faezip.evaluation.counts import Figures
from faezip.training.photos import LabelledPhoto


def photos_to_score(photos: Sequence[LabelledPhoto], split: str, count: int) -> list[LabelledPhoto]:
    scored = [photo for photo in photos if photo.split == split]
    if not scored:
        raise FaezipError(f"None of these photos is in the {split} split. Choose another split.")
    if count < 1:
        raise FaezipError(f"Cannot score {count} edits per attribute. Ask for at least one.")
    return scored


def write_record(figures: Figures, report: str, output: Path) -> None:
    (output / "figures.json").write_text(json.dumps(figures, indent=2) + "\n", encoding="utf-8")
    (output / "report.md").write_text(report, encoding="utf-8")
