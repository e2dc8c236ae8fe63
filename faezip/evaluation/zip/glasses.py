"""Whether an uploaded reference matters: are the added glasses most like that reference's?"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm.auto import tqdm

from faezip.evaluation.counts import Figures, share
from faezip.evaluation.zip.attributes import draw_cases, first_half, truth
from faezip.evaluation.zip.bench import Bench, Trial, tally
from faezip.evaluation.zip.judge import Gallery
from faezip.evaluation.zip.sheets import Cell, save_sheet
from faezip.photo.files import open_photo
from faezip.training.photos import LabelledPhoto

LINE_UP = 5


def score_glasses(
    bench: Bench, photos: Sequence[LabelledPhoto], output: Path, *, count: int, asyrp: bool = True
) -> Figures:
    """Add glasses to `count` faces, each from the first of a line-up of real, frontal wearers.

    "matched" is how often the judge's features of the eye region pick that one. "chance" is the
    same for edits made without a reference, on the first half of the faces and the same line-ups,
    if `asyrp`.
    """
    wearers = [p for p in photos if p.upright and truth(p, "eyewear") == "glasses"]
    if len(wearers) < LINE_UP:
        shares = dict.fromkeys(("matched", "matched_and_seen", "chance"), share([]))
        return {**shares, "errors": {}, "sheet": None}
    gallery = Gallery([bench.judge.look_real(photo).eyes for photo in wearers])
    cases = draw_cases(photos, "glasses", count, bench.seed)
    rng = np.random.default_rng(bench.seed)
    line_ups = [rng.choice(len(wearers), LINE_UP, replace=False) for _ in cases]
    guided = [
        bench.trial(case, reference=wearers[line_up[0]].path)
        for case, line_up in zip(tqdm(cases, "own glasses", delay=1), line_ups, strict=True)
    ]
    unguided = [bench.trial(case, use_reference=False) for case in first_half(cases) if asyrp]

    def pick(trial: Trial, line_up: np.ndarray) -> int | None:
        """A place in the line-up. What the edit added is compared, not the face beneath."""
        if trial.look is None:
            return None
        added = trial.look.eyes - bench.judge.look_real(trial.case.photo).eyes
        scores = gallery.directions[line_up] @ added
        return int(np.flatnonzero(scores == scores.max())[-1])  # a tie is no match

    def convincing(trial: Trial, line_up: np.ndarray) -> bool:
        """A faint trace of the frames can be matched too."""
        seen = trial.look is not None and trial.look.reading["eyewear"] == trial.case.change.seen
        return seen and pick(trial, line_up) == 0

    def cells(trial: Trial, line_up: np.ndarray) -> list[Cell]:
        place = pick(trial, line_up)
        picked = None if place is None else open_photo(wearers[line_up[place]].path)
        return [
            (open_photo(trial.case.photo.path), "input"),
            (open_photo(wearers[line_up[0]].path), "uploaded reference"),
            (trial.image, "failed" if trial.error else "ZIP"),
            (picked, "matched" if place == 0 else "mistaken for"),
        ]

    return {
        "matched": share(place == 0 for place in map(pick, guided, line_ups)),
        "matched_and_seen": share(map(convincing, guided, line_ups)),
        "chance": share(place == 0 for place in map(pick, unguided, line_ups)),
        "errors": tally(trial.error for trial in guided),
        "sheet": save_sheet(map(cells, guided, line_ups), output / "own-glasses.jpg"),
    }
