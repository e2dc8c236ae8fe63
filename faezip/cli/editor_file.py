"""Where `faezip train --attribute` puts its editor. No file is ever overwritten."""

import os
import sys
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from faezip.cli.outputs import make_folders, writing_to
from faezip.errors import FaezipError

if TYPE_CHECKING:
    from faezip.zip.editor import Editor


def check_destination(output: Path) -> None:
    """`output` is a new editor's file, or its folder."""
    if not _is_file_name(output):
        return make_folders(output)
    if os.path.lexists(output):
        raise FaezipError(f"'{output}' already exists. Move it, or name another file with -o.")
    make_folders(output.parent)
    with writing_to(output), TemporaryDirectory(dir=output.parent) as scratch:
        return Path(scratch, output.name).touch()


def checked_file(output: Path, name: str) -> Path:
    """`output` itself, or the file `name` in that folder."""
    path = output if _is_file_name(output) else output / name
    check_destination(path)
    return path


def save_new(editor: "Editor", path: Path) -> Path:
    """Save at `path` or, if a file has appeared there during the training, beside it."""
    make_folders(path.parent)
    with writing_to(path), TemporaryDirectory(prefix=".faezip-", dir=path.parent) as scratch:
        editor.save(draft := Path(scratch, "editor"))
        return draft.replace(_claimed(path))


def _claimed(path: Path) -> Path:
    free, numbers = path, count(2)
    while True:
        try:
            free.touch(exist_ok=False)
            return free
        except FileExistsError:
            print(f"faezip: '{free}' now exists, and is left as it is.", file=sys.stderr)
            free = path.with_stem(f"{path.stem}-{next(numbers)}")


def _is_file_name(output: Path) -> bool:
    return output.name.lower().endswith(".safetensors")
