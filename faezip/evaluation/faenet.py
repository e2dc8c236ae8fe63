"""FAE-Net's whole evaluation: figures.json, report.md, the contact sheets and blind/."""

from collections.abc import Sequence
from pathlib import Path

from faezip import FaeNetPipeline
from faezip.evaluation.ablation import PlainInversion
from faezip.evaluation.analysis import score_analysis
from faezip.evaluation.blind.dealing import PER_KIND, Exhibit, deal
from faezip.evaluation.blind.folder import BlindFolder
from faezip.evaluation.cases import Case, draw_cases
from faezip.evaluation.cost import Edit, measure_cost
from faezip.evaluation.counts import Figures
from faezip.evaluation.edits import ALGORITHMS, score_edits
from faezip.evaluation.judge import Judge
from faezip.evaluation.likeness import Likeness
from faezip.evaluation.probes import leakage
from faezip.evaluation.record import photos_to_score, write_record
from faezip.evaluation.report import report
from faezip.faenet.attributes import TARGETS
from faezip.training.photos import LabelledPhoto

_TIMED_PER_ATTRIBUTE = 3
_ABLATED = 4  # the ablation takes the first quarter of the cases
_REVIEWED = dict.fromkeys((*TARGETS, "pattern by source"), PER_KIND)


def evaluate(
    pipeline: FaeNetPipeline,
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
    """Score `pipeline` on the photos of `split`, editing `count` of them per attribute.

    `photos` holds every split: the judge and the probes are fitted on `train`. `checkpoints` is
    what `pipeline` was loaded from, since time and memory are measured in a fresh process.
    """
    scored = photos_to_score(photos, split, count)
    blind = BlindFolder(_blind_sets(scored, count, seed), output)
    judge = Judge.fitted(photos, work)
    figures = {
        "split": split,
        "photos": len(scored),
        "count": count,
        "seed": seed,
        "edits_only": edits_only,
        "judge": judge.accuracy(scored),
        **score_edits(
            pipeline,
            judge,
            scored,
            output,
            count=count,
            seed=seed,
            likeness=Likeness(pipeline, scored, seed),
            on_result=lambda case, algorithm, image: blind.offer(_exhibit(case, algorithm), image),
        ),
    }
    blind.write()
    if not edits_only:
        figures["probes"] = leakage(pipeline, photos, work, split, seed)
        figures["cost"] = measure_cost(checkpoints, _timed_edits(scored, seed), seed)
        figures |= score_analysis(pipeline, scored)
        figures["plain_inversion"] = score_edits(
            PlainInversion(pipeline),
            judge,
            scored,
            output / "plain-inversion",
            count=-(-count // _ABLATED),
            seed=seed,
            algorithms=["label"],
        )
    write_record(figures, report(figures), output)
    return figures


def _blind_sets(photos: Sequence[LabelledPhoto], count: int, seed: int) -> list[list[Exhibit]]:
    edits = [
        _exhibit(case, algorithm)
        for name in TARGETS
        for case in draw_cases(photos, name, count, seed)
        for algorithm in ALGORITHMS
        if algorithm == "label" or case.source
    ]
    return deal(edits, _REVIEWED, photos, lambda photo, name: photo.labels[name], seed)


def _exhibit(case: Case, algorithm: str) -> Exhibit:
    source = case.source.path if case.source and algorithm == "source" else None
    kind = f"{case.attribute} by source" if source else case.attribute
    return Exhibit(kind, case.photo.path, case.attribute, case.target, source)


def _timed_edits(photos: Sequence[LabelledPhoto], seed: int) -> list[Edit]:
    """A few edits of each attribute, no two of one photo."""
    edits: dict[str, dict[str, str]] = {}
    for name in TARGETS:
        unused = [photo for photo in photos if str(photo.path) not in edits]
        for case in draw_cases(unused, name, _TIMED_PER_ATTRIBUTE, seed):
            edits[str(case.photo.path)] = {name: case.target}
    return list(edits.items())
