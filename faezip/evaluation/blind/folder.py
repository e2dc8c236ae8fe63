"""The reviewers' folder: an instruction, and for each set its sheets and a table to fill in."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from PIL import Image, ImageDraw

from faezip.errors import FaezipError
from faezip.evaluation.blind.dealing import Exhibit
from faezip.evaluation.blind.key import FOLDER, KEY, REAL, VERDICTS, Entry, write_key
from faezip.photo.arrays import on_white
from faezip.photo.files import open_photo

SIDE, MARGIN = 512, 28
_PER_SHEET = 4
_HEADER = "number,fault,note"
_INSTRUCTION = f"""\
Some of these pictures are real photos, and some have been edited. Look at one set only.

Each sheet holds up to four pictures, with each one's number above it. Judge each picture alone:
is there a visible fault that shows that it was edited or generated? The blur, noise, compression
and studio cut-outs of ordinary photos are no faults.

Fill in the set's {VERDICTS} for every number. Under "fault" write yes or no. After a yes, name
the fault in a few words under "note". In a text editor, put quotes round a note that has a comma.
"""


class BlindFolder:
    """Gathers the dealt edits as they are made. One that never comes has failed."""

    def __init__(self, sets: Sequence[Sequence[Exhibit]], output: Path) -> None:
        _clear(output)
        self._sets, self._output = sets, output
        self.edits = {edit for exhibits in sets for edit in exhibits if edit.kind != REAL}
        self._pictures: dict[Exhibit, Image.Image] = {}

    def offer(self, edit: Exhibit, result: Image.Image) -> None:
        if edit in self.edits:
            self._pictures[edit] = _fitted(result)

    def write(self) -> None:
        """Numbers run on from set to set, so that a table saved in the wrong one is noticed."""
        entries, numbers = [], count(1)
        (self._output / FOLDER).mkdir(parents=True, exist_ok=True)
        for place, exhibits in enumerate(self._sets, 1):
            folder, pictures = self._output / FOLDER / f"set-{place}", {}
            for exhibit in exhibits:
                number = None
                if picture := self._picture(exhibit):
                    pictures[number := next(numbers)] = picture
                photo = exhibit.photo.name
                entries.append(Entry(folder.name, number, exhibit.kind, exhibit.target, photo))
            if pictures:
                _write_set(pictures, folder)
        (self._output / FOLDER / "instruction.txt").write_text(_INSTRUCTION, encoding="utf-8")
        write_key(entries, self._output)

    def _picture(self, exhibit: Exhibit) -> Image.Image | None:
        if exhibit.kind == REAL:
            return _fitted(open_photo(exhibit.photo))
        return self._pictures.get(exhibit)


def _clear(output: Path) -> None:
    """Remove an earlier run's sets, unless somebody has begun on one."""
    tables = sorted((output / FOLDER).glob(f"set-*/{VERDICTS}"))
    for table in tables:
        if not re.fullmatch(rf"{_HEADER}\s+(\d+,,\s+)*".encode(), table.read_bytes()):
            raise FaezipError(
                f"{table} has been filled in. Choose another output, or delete {output / FOLDER}."
            )
    (output / KEY).unlink(missing_ok=True)
    for table in tables:
        for file in [table, *table.parent.glob("sheet-*.png")]:
            file.unlink()
        with suppress(OSError):  # it holds somebody's own files
            table.parent.rmdir()


def _fitted(image: Image.Image) -> Image.Image:
    width, height = (max(round(side * SIDE / max(image.size)), 1) for side in image.size)
    return on_white(image).resize((width, height), Image.Resampling.BICUBIC)


def _write_set(pictures: dict[int, Image.Image], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    numbered = list(pictures.items())
    for sheet, start in enumerate(range(0, len(numbered), _PER_SHEET), 1):
        file = folder / f"sheet-{sheet:02}.png"
        _sheet(numbered[start : start + _PER_SHEET]).save(file, compress_level=1)
    lines = [_HEADER, *(f"{number},," for number in pictures)]
    (folder / VERDICTS).write_text("\n".join(lines) + "\n", encoding="utf-8")


def _sheet(numbered: Sequence[tuple[int, Image.Image]]) -> Image.Image:
    sheet = Image.new("RGB", (2 * SIDE, 2 * (MARGIN + SIDE)), "dimgray")
    pen = ImageDraw.Draw(sheet)
    for place, (number, picture) in enumerate(numbered):
        x, y = place % 2 * SIDE, place // 2 * (MARGIN + SIDE)
        pen.text((x + SIDE / 2, y + MARGIN / 2), str(number), "white", anchor="mm", font_size=22)
        sheet.paste(picture, (x + (SIDE - picture.width) // 2, y + MARGIN))
    return sheet
