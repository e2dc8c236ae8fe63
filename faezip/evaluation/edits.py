"""Make edits and have the judge read them: is the target there, and did the rest stay?"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from PIL import Image
from tqdm.auto import tqdm

from faezip import FaeNetPipeline
from faezip.evaluation.ablation import PlainInversion
from faezip.evaluation.cases import Case, draw_cases
from faezip.evaluation.counts import Figures, share
from faezip.evaluation.judge import Judge, Reading
from faezip.evaluation.likeness import Likeness, is_measured
from faezip.faenet.attributes import LABELS, TARGETS
from faezip.photo.arrays import reduced
from faezip.photo.files import open_photo
from faezip.photo.sheet import contact_sheet
from faezip.training.photos import LabelledPhoto

ALGORITHMS = ("label", "source")  # the paper's Algorithms 1 and 2
SHEET_CASES = 24
_SHEET_WIDTH = 1600
_COLUMNS = {"label": 8, "source": 9}  # four pairs or three triples
_THUMBNAIL = _SHEET_WIDTH // min(_COLUMNS.values())
_GARMENTS_KEPT = 16

OnResult = Callable[[Case, str, Image.Image], None]  # the case, the algorithm and the whole result


@dataclass(frozen=True)
class Outcome:
    case: Case
    before: Reading
    after: Reading  # empty if the edit failed, so that it matches nothing
    thumbnail: Image.Image
    error: str | None
    alike: bool = False  # to its source, where that is measured

    @property
    def hit(self) -> bool:
        return self.after.get(self.case.attribute) == self.case.target

    def stayed(self) -> dict[str, bool]:
        """For each other attribute that the garment has. An added pattern may change the colour."""
        case = self.case
        exempt = "color" if case.attribute == "pattern" and case.target != "solid" else None
        return {
            name: self.after.get(name) == self.before[name]
            for name in TARGETS
            if name not in (case.attribute, exempt) and case.photo.labels[name] in LABELS[name]
        }


def score_edits(
    pipeline: FaeNetPipeline | PlainInversion,
    judge: Judge,
    photos: Sequence[LabelledPhoto],
    output: Path,
    *,
    count: int,
    seed: int,
    attributes: Sequence[str] = tuple(TARGETS),
    algorithms: Sequence[str] = ALGORITHMS,
    likeness: Likeness | None = None,
    on_result: OnResult | None = None,
) -> Figures:
    """Edit `count` of `photos` per attribute and algorithm, and write their sheets to `output`.

    Returns "edits", by attribute and then algorithm, and "stays", pooled over all of them.
    """
    cases = [case for name in attributes for case in draw_cases(photos, name, count, seed)]
    outcomes = dict(_edit_all(pipeline, judge, cases, algorithms, seed, likeness, on_result))
    output.mkdir(parents=True, exist_ok=True)
    edits: defaultdict[str, Figures] = defaultdict(dict)
    for name in attributes:
        for algorithm in algorithms:
            keys = [(i, algorithm) for i, case in enumerate(cases) if case.attribute == name]
            if group := [outcomes[key] for key in keys if key in outcomes]:
                sheet = f"{name}-by-{algorithm}.jpg"
                _sheet(group[:SHEET_CASES], algorithm).save(output / sheet, quality=88)
                edits[name][algorithm] = {**_figures(group, name), "sheet": sheet}
                if likeness and algorithm == "source" and name in ("color", "pattern"):
                    edits[name][algorithm]["alike"] = share(
                        o.alike for o in group if is_measured(o.case)
                    )
    return {"edits": dict(edits), "stays": _stays(list(outcomes.values()))}


def _edit_all(
    pipeline: Any,
    judge: Judge,
    cases: Sequence[Case],
    algorithms: Sequence[str],
    seed: int,
    likeness: Likeness | None,
    on_result: OnResult | None,
) -> Iterator[tuple[tuple[int, str], Outcome]]:
    """Outcomes by (case number, algorithm). A photo's edits run together, on one analysis."""
    analyze = lru_cache(_GARMENTS_KEPT)(pipeline.analyze)
    read = lru_cache(1)(lambda path: judge.read(open_photo(path)))
    jobs = [
        (number, case, algorithm, case.source if algorithm == "source" else None)
        for number, case in sorted(enumerate(cases), key=lambda item: item[1].photo.path)
        for algorithm in algorithms
        if algorithm == "label" or case.source
    ]
    for number, case, algorithm, source in tqdm(jobs, "edits", mininterval=1):
        before = read(case.photo.path)
        try:
            garment = analyze(case.photo.path)
            if source:
                result = pipeline.transfer(
                    garment, analyze(source.path), [case.attribute], seed=seed
                )
            else:
                result = pipeline.edit(garment, **{case.attribute: case.target}, seed=seed)
        except Exception as error:  # a refusal or a crash is a failed edit, and the report names it
            blank = Image.new("RGB", (1, 1))
            outcome = Outcome(case, before, {}, blank, f"{type(error).__name__}: {error}")
        else:
            if on_result:
                on_result(case, algorithm, result.image)
            after = judge.read(result.image)
            outcome = Outcome(case, before, after, reduced(result.image, _THUMBNAIL), None)
            if likeness and source and is_measured(case):
                alike = likeness(case, garment, analyze(source.path), result.image)
                outcome = replace(outcome, alike=alike)
        yield (number, algorithm), outcome


def _figures(outcomes: Sequence[Outcome], attribute: str) -> Figures:
    return {
        **share(outcome.hit for outcome in outcomes),
        "targets": {
            target: share(outcome.hit for outcome in outcomes if outcome.case.target == target)
            for target in TARGETS[attribute]
        },
        "stays": _stays(outcomes),
        "errors": dict(Counter(outcome.error for outcome in outcomes if outcome.error)),
    }


def _stays(outcomes: Sequence[Outcome]) -> Figures:
    stayed = [outcome.stayed() for outcome in outcomes]
    return {name: share(others[name] for others in stayed if name in others) for name in TARGETS}


def _sheet(outcomes: Sequence[Outcome], algorithm: str) -> Image.Image:
    def thumbnail(photo: LabelledPhoto) -> Image.Image:
        return reduced(open_photo(photo.path), _THUMBNAIL)

    cells = []
    for outcome in outcomes:
        case, name = outcome.case, outcome.case.attribute
        caption = f"before: {case.photo.labels[name]}\njudge: {outcome.before[name]}"
        cells.append((thumbnail(case.photo), caption))
        if algorithm == "source" and case.source:
            cells.append((thumbnail(case.source), f"source: {case.target}"))
        verdict = "failed" if outcome.error else f"judge: {outcome.after[name]}"
        cells.append((outcome.thumbnail, f"target: {case.target}\n{verdict}"))
    images, captions = zip(*cells, strict=True)
    columns = _COLUMNS[algorithm]
    return contact_sheet(images, columns, _SHEET_WIDTH // columns, captions)
