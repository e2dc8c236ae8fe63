"""Edits for the measures to share: a face is analysed once, and an edit made and judged once."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from PIL import Image

from faezip.evaluation.zip.attributes import Case
from faezip.evaluation.zip.judge import FaceJudge, Look

if TYPE_CHECKING:
    from faezip import ZipPipeline


@dataclass(frozen=True)
class Trial:
    """A failed edit has only an `error`, and fails every measure."""

    case: Case
    image: Image.Image | None = None
    reference: Image.Image | None = None
    look: Look | None = None  # of `image`
    error: str | None = None


class Bench:
    def __init__(self, pipeline: "ZipPipeline", judge: FaceJudge, seed: int) -> None:
        self.pipeline, self.judge, self.seed = pipeline, judge, seed
        self._analyze = cache(pipeline.analyze)
        self._trials: dict[object, Trial] = {}

    def trial(self, case: Case, **options: Any) -> Trial:
        """`options` are those of the pipeline's `edit`."""
        options = {"seed": self.seed, **options}
        key = (case.photo.path, case.change, frozenset(options.items()))
        if key not in self._trials:
            self._trials[key] = self._edit(case, options)
        return self._trials[key]

    def _edit(self, case: Case, options: dict[str, Any]) -> Trial:
        try:
            result = self.pipeline.edit(self._analyze(case.photo.path), case.change.text, **options)
        except Exception as error:  # a refusal or a crash is a failed edit, and the report names it
            return Trial(case, error=named(error))
        return Trial(case, result.image, result.reference, self.judge.look(result.image))


def named(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


def tally(errors: Iterable[str | None]) -> dict[str, int]:
    return dict(Counter(filter(None, errors)))
