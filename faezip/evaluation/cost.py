"""Seconds per edit and peak memory, in a fresh process that only edits, on two cores.

This file is also that process, so it imports no other part of the evaluation. It needs Linux.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any, Literal

import faezip
from faezip.resident import gigabytes

CORES = 2
Edit = tuple[str, Any]  # a photo's file, and what to ask for: FAE-Net's labels, or ZIP's text
Method = Literal["faenet", "zip"]


def measure_cost(
    checkpoints: str | Path | None, edits: Sequence[Edit], seed: int, method: Method = "faenet"
) -> dict[str, Any]:
    """The cost of `edits` with the weights that `from_pretrained(checkpoints)` loads."""
    job = [checkpoints and str(checkpoints), edits, seed, method]
    finished = subprocess.run(
        [sys.executable, "-m", __name__, json.dumps(job)],
        env={**os.environ, "OMP_NUM_THREADS": str(CORES), "CUDA_VISIBLE_DEVICES": ""},
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(finished.stdout.splitlines()[-1])


def _load(checkpoints: str | None, seed: int, method: Method) -> Callable[[str, Any], object]:
    if method == "zip":
        zp = faezip.ZipPipeline.from_pretrained(checkpoints)
        return lambda file, text: zp.edit(file, text, seed=seed)
    fae = faezip.FaeNetPipeline.from_pretrained(checkpoints)
    return lambda file, labels: fae.edit(file, **labels, seed=seed)


def _measure_here(
    checkpoints: str | None, edits: Sequence[Edit], seed: int, method: Method
) -> dict[str, Any]:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    edit = _load(checkpoints, seed, method)
    seconds = []
    for file, request in edits:
        start = perf_counter()
        try:
            edit(file, request)
        except faezip.FaezipError:
            continue  # a refusal is quick, and would flatter the times
        seconds.append(perf_counter() - start)
    return {
        "count": len(seconds),
        "median_seconds": median(seconds) if seconds else None,
        "worst_seconds": max(seconds, default=None),
        "peak_gigabytes": gigabytes(),
    }


if __name__ == "__main__":
    print(json.dumps(_measure_here(*json.loads(sys.argv[1]))))
