"""Seconds per edit and peak memory, in a fresh process that only edits, on two cores.

This file is also that process, so it imports no other part of the evaluation. It needs Linux.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

from faezip import FaeNetPipeline, FaezipError

CORES = 2
Edit = tuple[str, dict[str, str]]  # a photo's file, and the labels to ask for


def measure_cost(
    checkpoints: str | Path | None, edits: Sequence[Edit], seed: int
) -> dict[str, Any]:
    """The cost of `edits` with the weights that `from_pretrained(checkpoints)` loads."""
    job = {"checkpoints": checkpoints and str(checkpoints), "edits": edits, "seed": seed}
    finished = subprocess.run(
        [sys.executable, "-m", __name__, json.dumps(job)],
        env={**os.environ, "OMP_NUM_THREADS": str(CORES), "CUDA_VISIBLE_DEVICES": ""},
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(finished.stdout.splitlines()[-1])


def _measure_here(checkpoints: str | None, edits: Sequence[Edit], seed: int) -> dict[str, Any]:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    pipeline = FaeNetPipeline.from_pretrained(checkpoints)
    seconds = []
    for file, labels in edits:
        start = perf_counter()
        try:
            pipeline.edit(file, **labels, seed=seed)
        except FaezipError:
            continue  # a refusal is quick, and would flatter the times
        seconds.append(perf_counter() - start)
    # Not getrusage: its peak starts from that of the process that launched this one.
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return {
        "count": len(seconds),
        "median_seconds": median(seconds) if seconds else None,
        "worst_seconds": max(seconds, default=None),
        "peak_gigabytes": int(kibibytes) * 1024 / 1e9,
    }


if __name__ == "__main__":
    print(json.dumps(_measure_here(**json.loads(sys.argv[1]))))
