"""Read the filled tables, and count the pictures that passed."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from faezip.errors import FaezipError
from faezip.evaluation import floors
from faezip.evaluation.blind.key import FOLDER, REAL, VERDICTS, Entry, read_key
from faezip.evaluation.counts import share
from faezip.evaluation.report import NOTHING, against, table
from faezip.training.table import rows

_FAULTY = {"yes": True, "y": True, "no": False, "n": False}


def report(output: Path) -> str:
    """The review of the evaluation in `output`, as a Markdown page."""
    entries = sorted(read_key(output), key=lambda entry: (entry.kind == REAL, entry.kind))
    faults = _faults(entries, output)
    kinds = {entry.kind: [e for e in entries if e.kind == entry.kind] for entry in entries}
    shares = (
        (
            kind,
            *against(
                share(entry not in faults for entry in group),
                None if kind == REAL else floors.FAULTLESS.get(kind, floors.FAULTLESS_OTHERS),
            ),
        )
        for kind, group in kinds.items()
    )
    notes = (
        (e.kind, e.target, f"{e.set}: {e.number}" if e.number else NOTHING, e.photo, faults[e])
        for e in entries
        if e in faults
    )
    parts = (
        "# Blind review",
        "A refused or failed edit was not shown, and counts as a fault.",
        table(("kind", "no visible fault", "floor", "verdict"), shares),
        "## Faults",
        table(("kind", "target", "picture", "photo", "note"), notes),
    )
    return "\n\n".join(parts)


def _faults(entries: Collection[Entry], output: Path) -> dict[Entry, str]:
    """The note on each faulty picture."""
    faults = {entry: "refused or failed" for entry in entries if entry.number is None}
    for name in sorted({entry.set for entry in entries}):
        if shown := {e.number: e for e in entries if e.set == name and e.number}:
            noted = _noted(output / FOLDER / name / VERDICTS, shown)
            faults |= {shown[number]: note for number, note in noted}
    return faults


def _noted(file: Path, numbers: Collection[int]) -> Iterator[tuple[int, str]]:
    """The faulty ones among `numbers`, each of which must have one verdict."""
    if not file.is_file():
        raise FaezipError(f"{file} is missing. Save the set's verdicts under that name.")
    judged = set()
    for place, row in rows(file, ("number", "fault"), ("note",)):
        whole = re.fullmatch(r"(\d{1,9})([.,]0+)?", row["number"])
        if not whole or (number := int(whole[1])) not in numbers:
            raise FaezipError(
                f"{place}: {row['number']!r} is no picture of this set. "
                f"Its numbers are {min(numbers)} to {max(numbers)}."
            )
        if not (verdict := row["fault"].lower()):
            continue
        if verdict not in _FAULTY:
            raise FaezipError(
                f"{place}: {row['fault']!r} is no verdict on picture {number}. Write yes or no."
            )
        if number in judged:
            raise FaezipError(f"{place}: picture {number} is judged twice. Keep one of its rows.")
        judged.add(number)
        if _FAULTY[verdict]:
            yield number, row.get("note") or NOTHING
    if missing := ", ".join(map(str, sorted(set(numbers) - judged))):
        raise FaezipError(f"{file} has no verdict on {missing}. Write yes or no under fault.")
