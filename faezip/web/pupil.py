"""The process behind a `Course`. It teaches, and reports in lines of JSON."""

import json
import os
import sys
import threading
from collections.abc import Callable
from time import monotonic

from faezip.errors import FaezipError
from faezip.web.course import Job


def learn(weights: str, job: Job, report: Callable[[dict[str, object]], object]) -> None:
    deadline = monotonic() + job.seconds
    from faezip import ZipPipeline  # only now, at the lowest priority
    from faezip.training.zip.teach import teach

    def go_on(fraction: float) -> bool:
        report({"fraction": fraction})
        return monotonic() < deadline

    try:
        pipeline = ZipPipeline.from_pretrained(weights)
        if job.visual_generator:
            pipeline.draw_references_with(job.visual_generator)
        teach(pipeline, job.attribute, clip=job.clip, go_on=go_on).save(job.file)
    except FaezipError as error:
        report({"problem": str(error)})


def _exit_with_the_server() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    os.nice(19)
    threading.Thread(target=_exit_with_the_server, daemon=True).start()
    reports = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # what libraries print is no report
    job = Job(**json.loads(sys.argv[2]))
    learn(sys.argv[1], job, lambda news: print(json.dumps(news), file=reports))
