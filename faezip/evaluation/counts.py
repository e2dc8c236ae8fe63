"""Figures that carry their counts. A rate of no cases is None."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

Figures = dict[str, Any]  # ready for JSON


def share(cases: Iterable[bool]) -> Figures:
    results = list(cases)
    return {
        "hits": sum(results),
        "count": len(results),
        "rate": fmean(results) if results else None,
    }


def agreement(pairs: Sequence[tuple[str, str]]) -> Figures:
    """The plain, per-label and balanced accuracy of (truth, answer) pairs."""
    labels = {
        label: share(answer == truth for truth, answer in pairs if truth == label)
        for label in sorted({truth for truth, _ in pairs})
    }
    balanced = fmean(recall["rate"] for recall in labels.values()) if labels else None
    plain = share(answer == truth for truth, answer in pairs)
    return {**plain, "balanced": balanced, "labels": labels}
