"""Where all model work runs: on one thread, one job at a time, and on ZeroGPU under its GPU.

There `spaces.GPU` runs `_perform` in a forked process, so a job and its answer must pickle, and
the shelves last only as long as that process.
"""

import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar

import spaces
from PIL import Image

from faezip.errors import FaezipError
from faezip.resident import Trimmer
from faezip.web.pictures import inline
from faezip.web.shelf import Shelf

if TYPE_CHECKING:
    from faezip import FaeNetPipeline, ZipPipeline

PHOTO_BYTES, RESULT_BYTES = 320_000_000, 200_000_000  # for all visitors together
_ANALYSIS_BYTES = 25_000_000  # what is kept of a photo besides its pixels
_GPU_SECONDS = 20
_PULSE_SECONDS = 0.03

Answer = TypeVar("Answer")
Models = tuple["FaeNetPipeline", "ZipPipeline"]


@dataclass(frozen=True)
class Bench:
    """What a job is given."""

    fae: "FaeNetPipeline"
    zip: "ZipPipeline"
    photos: Shelf[Any]  # analysed
    results: Shelf[Image.Image]
    preview: Callable[[Image.Image], None]  # raises once nobody waits for the job


@dataclass(frozen=True)
class _Outcome:
    answer: Any = None
    refusal: str = ""


class _Abandoned(Exception):
    pass


class Workshop:
    def __init__(self) -> None:
        self.models: Future[Models] = Future()  # jobs wait for them
        self._photos = Shelf[Any](PHOTO_BYTES, lambda found: _bytes(found.image) + _ANALYSIS_BYTES)
        self._results = Shelf(RESULT_BYTES, _bytes)
        self._thread = ThreadPoolExecutor(1, "models")
        self._trimmer = Trimmer()
        self._perform_on_gpu = spaces.GPU(self._perform, duration=_GPU_SECONDS)

    def stream(self, job: Callable[[Bench], Answer]) -> Generator[str | None, None, Answer]:
        """Yields each preview's address, and None in between. Closing it abandons the job."""
        outcome = _Outcome()
        with closing(self._perform_on_gpu(job)) as reports:
            for report in reports:
                if isinstance(report, _Outcome):
                    outcome = report
                else:
                    yield report
        if outcome.refusal:
            raise FaezipError(outcome.refusal)
        return outcome.answer

    def call(self, job: Callable[[Bench], Answer]) -> Answer:
        stream = self.stream(job)
        try:
            while True:
                next(stream)
        except StopIteration as end:
            return end.value

    def zip_if_loaded(self) -> "ZipPipeline | None":
        """To read its settings from, and never to run."""
        loaded = self.models.done() and not self.models.exception()
        return self.models.result()[1] if loaded else None

    def sweep(self) -> None:
        self._photos.sweep()
        self._results.sweep()

    def _perform(self, job: Callable[[Bench], Any]) -> Iterator[str | _Outcome | None]:
        previews: SimpleQueue[Image.Image | None] = SimpleQueue()
        abandoned = threading.Event()

        def preview(picture: Image.Image) -> None:
            if abandoned.is_set():
                raise _Abandoned
            previews.put(picture)

        def run() -> _Outcome:
            try:
                bench = Bench(*self.models.result(), self._photos, self._results, preview)
                return _Outcome(job(bench))
            except FaezipError as error:
                return _Outcome(refusal=str(error))
            except _Abandoned:  # caught here, so that no traceback holds on to its pictures
                return _Outcome()

        running = self._thread.submit(run)
        self._thread.submit(self._trimmer.trim)
        running.add_done_callback(lambda _: previews.put(None))
        try:
            while not running.done():
                try:
                    picture = previews.get(timeout=_PULSE_SECONDS)
                except Empty:
                    picture = None
                yield inline(picture) if picture else None
            yield running.result()
        finally:
            abandoned.set()
            running.cancel()


def _bytes(image: Image.Image) -> int:
    return 4 * image.width * image.height
