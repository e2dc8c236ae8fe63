"""Score edits: is the attribute there, and did the other traits, the skin and the person stay?"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import numpy as np
from tqdm.auto import tqdm

from faezip.evaluation.counts import Figures, share
from faezip.evaluation.judge import Reading
from faezip.evaluation.zip import skin
from faezip.evaluation.zip.attributes import (
    ATTRIBUTES,
    MAIN,
    READINGS,
    first_half,
    scored_cases,
    truth,
)
from faezip.evaluation.zip.bench import Bench, Trial, tally
from faezip.evaluation.zip.judge import FaceJudge, Gallery
from faezip.evaluation.zip.sheets import Cell, save_sheet
from faezip.photo.files import open_photo
from faezip.training.photos import LabelledPhoto


@dataclass(frozen=True)
class _Outcome:
    trial: Trial
    tone: str
    before: Reading
    after: Reading  # empty if the edit failed, so that it matches nothing
    skin_stayed: bool
    same_face: bool

    def shows(self, reading: Reading) -> bool:
        change = self.trial.case.change
        return reading.get(change.trait) == change.seen


def score_edits(
    bench: Bench,
    photos: Sequence[LabelledPhoto],
    output: Path,
    *,
    count: int,
    attributes: Iterable[str] = tuple(ATTRIBUTES),
    asyrp: bool = True,
) -> Figures:
    """Edit `count` of `photos` per attribute, and write a sheet for each to `output`.

    One outside MAIN gets a third as many faces. With `asyrp`, the first half are also
    edited without a reference, and "paired" has both arms' figures on those faces. Returns "edits",
    by attribute, and "pooled", over those in MAIN.
    """
    measure = _Measure(bench.judge, photos)
    edits, pooled = {}, []
    for name in attributes:
        cases = scored_cases(photos, name, count, bench.seed)
        guided = [measure(bench.trial(case)) for case in tqdm(cases, name, mininterval=1, delay=1)]
        half = first_half(cases) if asyrp else []
        unguided = [measure(bench.trial(case, use_reference=False)) for case in half]
        edits[name] = {
            **_figures(guided),
            "paired": {"zip": _figures(guided[: len(half)]), "asyrp": _figures(unguided)},
            "sheet": save_sheet(
                (_cells(*pair) for pair in zip_longest(guided, unguided)),
                output / f"{name.replace(' ', '-')}.jpg",
            ),
        }
        pooled += guided if name in MAIN else []
    return {"edits": edits, "pooled": _figures(pooled)}


class _Measure:
    """Compares a result with its input, and with the other real faces."""

    def __init__(self, judge: FaceJudge, photos: Sequence[LabelledPhoto]) -> None:
        self.judge = judge
        self.places = {photo.path: place for place, photo in enumerate(photos)}
        self.tones = skin.tones(photos)
        self.faces = Gallery([judge.look_real(photo).face for photo in photos])

    def __call__(self, trial: Trial) -> _Outcome:
        photo, place = trial.case.photo, self.places[trial.case.photo.path]
        tone, before = self.tones[place], self.judge.look_real(photo).reading
        if trial.image is None or trial.look is None:
            return _Outcome(trial, tone, before, {}, False, False)
        cheeks = trial.case.change.seen != "sunglasses"
        stayed = skin.moved(open_photo(photo.path), trial.image, cheeks) < skin.TOLERANCE
        nearest = int(np.argmax(self.faces.likeness(trial.look.face)))
        return _Outcome(trial, tone, before, trial.look.reading, stayed, nearest == place)


def _figures(outcomes: Sequence[_Outcome]) -> Figures:
    stayed = [
        (trait, outcome.after.get(trait) == outcome.before[trait])
        for outcome in outcomes
        for trait in outcome.trial.case.change.kept
    ]
    return {
        "seen": share(o.shows(o.after) for o in outcomes),
        "seen_unedited": share(o.shows(o.before) for o in outcomes),
        "newly_seen": share(o.shows(o.after) for o in outcomes if not o.shows(o.before)),
        "seen_by_gender": {
            gender: share(
                o.shows(o.after) for o in outcomes if truth(o.trial.case.photo, "gender") == gender
            )
            for gender in READINGS["gender"]
        },
        "others_stay": share(same for _, same in stayed),
        "stays": {
            name: share(same for trait, same in stayed if trait == name) for name in READINGS
        },
        "skin": share(o.skin_stayed for o in outcomes),
        "skin_by_tone": {
            tone: share(o.skin_stayed for o in outcomes if o.tone == tone) for tone in skin.TONES
        },
        "same_face": share(o.same_face for o in outcomes),
        "errors": tally(o.trial.error for o in outcomes),
    }


def _cells(guided: _Outcome, unguided: _Outcome | None) -> list[Cell]:
    photo, change = guided.trial.case.photo, guided.trial.case.change

    def result(arm: str, outcome: _Outcome) -> Cell:
        verdict = f"judge: {outcome.after[change.trait]}" if outcome.after else "failed"
        return outcome.trial.image, f"{arm}\n{verdict}"

    return [
        (open_photo(photo.path), f"input\njudge: {guided.before[change.trait]}"),
        (guided.trial.reference, f"reference: {change.text}"),
        result("ZIP", guided),
        result("no reference", unguided) if unguided else (None, "not run"),
    ]
