"""ZIP's whole evaluation: figures.json, report.md, the contact sheets and blind/."""

from collections.abc import Sequence
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING

from faezip.errors import FaezipError
from faezip.evaluation.blind.dealing import PER_KIND, Exhibit, deal
from faezip.evaluation.blind.folder import BlindFolder
from faezip.evaluation.cost import Edit, measure_cost
from faezip.evaluation.counts import Figures
from faezip.evaluation.record import photos_to_score, write_record
from faezip.evaluation.zip.attributes import (
    ATTRIBUTES,
    MAIN,
    Case,
    draw_cases,
    scored_cases,
    truth,
)
from faezip.evaluation.zip.bench import Bench
from faezip.evaluation.zip.copies import score_copies
from faezip.evaluation.zip.edits import score_edits
from faezip.evaluation.zip.finding import score_finding
from faezip.evaluation.zip.glasses import score_glasses
from faezip.evaluation.zip.judge import FaceJudge, accuracy
from faezip.evaluation.zip.quality import score_quality
from faezip.evaluation.zip.report import report
from faezip.training.photos import LabelledPhoto

if TYPE_CHECKING:
    from faezip import ZipPipeline

_REVIEWED = {name: PER_KIND if name in MAIN else PER_KIND // 2 for name in ATTRIBUTES}


def evaluate(
    pipeline: "ZipPipeline",
    photos: Sequence[LabelledPhoto],
    output: Path,
    *,
    work: Path,
    split: str = "test",
    count: int,
    seed: int,
    checkpoints: str | Path | None = None,
    edits_only: bool = False,
) -> Figures:
    """Score `pipeline` on the aligned faces of `split`, editing `count` of them per attribute.

    `photos` holds every split: the judge is fitted on `train`, and copies are sought there.
    `checkpoints` is what `pipeline` was loaded from, for the fresh process that is timed.
    """
    scored = photos_to_score(photos, split, count)
    if pipeline.finder is None:
        raise FaezipError(f"The judge reads only faces, not {pipeline.domain.name}. Load faces.")
    training = [photo for photo in photos if photo.split == "train"]
    cases = _exhibits(scored, count, seed)
    blind = BlindFolder(deal(list(cases), _REVIEWED, scored, truth, seed), output)
    bench = Bench(pipeline, FaceJudge.fitted(photos, work), seed)
    figures = {
        "split": split,
        "photos": len(scored),
        "count": count,
        "seed": seed,
        "edits_only": edits_only,
        "judge": accuracy(bench.judge, scored),
        **score_edits(bench, scored, output, count=count, asyrp=not edits_only),
        "glasses": score_glasses(bench, scored, output, count=count, asyrp=not edits_only),
    }
    for edit in blind.edits:
        if result := bench.trial(cases[edit]).image:
            blind.offer(edit, result)
    blind.write()
    if not edits_only:
        find = pipeline.finder.find
        figures |= {
            "cost": measure_cost(checkpoints, _timed_edits(scored, seed), seed, "zip"),
            "finding": score_finding(find, scored, output, count=2 * count, seed=seed),
            "copies": score_copies(bench, scored, training, output, count=ceil(count / 3)),
            "quality": score_quality(bench, scored, count=count),
        }
    write_record(figures, report(figures), output)
    return figures


def _exhibits(photos: Sequence[LabelledPhoto], count: int, seed: int) -> dict[Exhibit, Case]:
    return {
        Exhibit(name, case.photo.path, case.change.trait, case.change.seen): case
        for name in ATTRIBUTES
        for case in scored_cases(photos, name, count, seed)
    }


def _timed_edits(photos: Sequence[LabelledPhoto], seed: int) -> list[Edit]:
    """One edit of each attribute, no two of one photo."""
    edits: dict[str, str] = {}
    for name in MAIN:
        unused = [photo for photo in photos if str(photo.path) not in edits]
        for case in draw_cases(unused, name, 1, seed):
            edits[str(case.photo.path)] = case.change.text
    return list(edits.items())
