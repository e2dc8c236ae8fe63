"""Fill a run's output folder with the weights that it starts from."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from faezip.checkpoints import INDEX_FILE, opened
from faezip.errors import FaezipError
from faezip.training.loop import Run


def start_from(source: str | Path | None, method: str, fresh: Sequence[str], run: Run) -> None:
    """Copy the models that `run.output` lacks from `source`, but for those to train `fresh`."""
    for name in fresh:
        if any((run.output / name).glob("*.safetensors")):
            raise FaezipError(
                f"{run.output} already holds a trained {name}. Resume it without --from-scratch,"
                " or name a new --output."
            )
    with opened(source, method) as folder:
        for name in fresh:  # its empty folder keeps a resumed run from copying one in
            (run.output / name).mkdir(parents=True, exist_ok=True)
        for weights in list(folder.glob("*/*.safetensors")):
            if not (run.output / weights.parent.name).exists():
                shutil.copytree(weights.parent, run.output / weights.parent.name)
        if not (run.output / INDEX_FILE).exists():
            shutil.copy(folder / INDEX_FILE, run.output)
