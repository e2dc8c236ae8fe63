"""What each number is. The file lies beside the reviewers' folder, not in it."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from faezip.errors import FaezipError

FOLDER, KEY, VERDICTS = "blind", "blind-key.json", "verdicts.csv"
REAL = "real"
_FORMAT = 1


@dataclass(frozen=True)
class Entry:
    set: str
    number: int | None  # None for a refused or failed edit, which is not shown
    kind: str
    target: str
    photo: str


def write_key(entries: Sequence[Entry], output: Path) -> None:
    key = {"format": _FORMAT, "pictures": [asdict(entry) for entry in entries]}
    (output / KEY).write_text(json.dumps(key, indent=2) + "\n", encoding="utf-8")


def read_key(output: Path) -> list[Entry]:
    file = output / KEY
    try:
        key = json.loads(file.read_bytes())
        if key["format"] != _FORMAT:
            raise FaezipError(
                f"{file} has format {key['format']}, not {_FORMAT}. Use the faezip that wrote it."
            )
        return [Entry(**entry) for entry in key["pictures"]]
    except OSError as error:
        raise FaezipError(
            f"Cannot read {file}: {error.strerror}. Name the --output of faezip evaluate."
        ) from error
    except (ValueError, TypeError, KeyError) as error:
        raise FaezipError(f"{file} is damaged. Restore it, or evaluate again.") from error
