"""The garment's exact outline: SAM's, prompted by the finder's rough one."""

import cv2
import numpy as np
import torch

from faezip.backbones import sam
from faezip.faenet.body import LEFT, RIGHT, Body, filled
from faezip.faenet.finder import bounds, main_parts
from faezip.faenet.scout import Survey
from faezip.photo.arrays import blur, box_around, resized, rough_distance, signed_distance
from faezip.photo.frame import Frame
from faezip.photo.matte import colour_odds

_AGREED = 0.85  # intersection over union
_STARTS = 4  # points from which SAM looks for a garment, when none is given
_LEAST_PIECE = 0.03  # of the largest: an arm or hair can cut a worn garment in pieces


def outline(
    segmenter: sam.Sam,
    picture: np.ndarray,
    rough: np.ndarray,
    sure: np.ndarray | None = None,
    trust: float = 4.0,
) -> np.ndarray:
    """The (H, W) boolean outline that SAM draws around a `rough` mask.

    The rough mask knows what a garment is and SAM knows where edges are: the candidate that agrees
    best with the rough mask is taken, and with `trust` overruled far from its edge. If SAM sees no
    such shape, the mask has probably spilt onto a sheet or a shadow, and only its `sure` part
    prompts SAM and can add to the answer.
    """
    frame = Frame.around(bounds(rough), 0.11)
    prior, core = (
        frame.cut(mask.astype(np.float32), sam.SIZE // 4) > 0.5
        for mask in (rough, rough if sure is None else sure)
    )
    embedding = segmenter.embed(frame.cut(picture, sam.SIZE, outside=0.5))
    logits, agreement = _best_candidate(segmenter, embedding, prior)
    inside, outside = _well_within(prior), _well_within(~prior)
    if agreement >= _AGREED:  # trust SAM at the sides, where cuffs are, but not about hangers
        outside[:, np.abs(np.linspace(-1, 1, len(prior))) > 0.35] = 0
    elif 0 < core.sum() < prior.sum():
        logits, _ = _best_candidate(segmenter, embedding, core)
        inside = _well_within(core)
    logits += trust * (inside - outside)
    mask = main_parts(frame.paste_logits(_smoothed(logits), rough.shape) > 0)
    return mask if mask.any() else rough


def _best_candidate(
    segmenter: sam.Sam, embedding: torch.Tensor, prior: np.ndarray
) -> tuple[np.ndarray, float]:
    """The (112, 112) logits that agree best with a boolean `prior`, and how well they do."""
    depth = signed_distance(prior)
    deep = np.argwhere(depth >= 0.5 * depth.max())
    points = (deep[[len(deep) // 8, len(deep) // 2, 7 * len(deep) // 8], ::-1] + 0.5) / len(prior)
    found = prior
    for _ in range(3):  # the rough mask can stop short of a cuff, and SAM stays near its box
        box = bounds(found | prior)
        candidates = segmenter.outlines(
            embedding, (box + np.array([[-1], [1]])) / len(prior), points
        )
        agreement = [((c > 0) & prior).sum() / max(((c > 0) | prior).sum(), 1) for c in candidates]
        logits = candidates[np.argmax(agreement)].clip(-8, 8)
        found = main_parts(logits > 0)
        if max(agreement) < _AGREED or np.abs(bounds(found | prior) - box).max() < 2:
            break
    return logits, max(agreement)


def _smoothed(logits: np.ndarray) -> np.ndarray:
    """Enlarged, and without the steps of SAM's coarse grid."""
    return blur(resized(logits, (sam.SIZE, sam.SIZE)), 1.8)


def _well_within(mask: np.ndarray) -> np.ndarray:
    """0 outside a boolean `mask` and near its edge, rising to 4 further in."""
    return (signed_distance(mask) - 2.5).clip(0, 4)


def picked(
    segmenter: sam.Sam, picture: np.ndarray, survey: Survey, point: np.ndarray | None
) -> np.ndarray:
    """Logits, in the survey's frame, of the garment at `point`, or else of the largest.

    Of the things that SAM sees there, it is the one that holds most cloth and least of all else.
    """
    shape = (sam.SIZE // 4,) * 2
    person, cloth = cv2.split(resized(survey.odds, shape))
    worth = (2 * cloth - 0.7 - person) * survey.frame.cut(
        np.ones(picture.shape[:2], np.float32), shape[0]
    )
    if point is None:
        starts = []
        depth = signed_distance(np.pad(worth > 0.4, 1))[1:-1, 1:-1]
        for _ in range(_STARTS):
            y, x = np.unravel_index(depth.argmax(), shape)
            starts.append((np.array([x, y]) + 0.5) / shape[0])
            cv2.circle(depth, (int(x), int(y)), max(int(1.5 * depth[y, x]), 4), (-np.inf,), -1)
    else:
        starts = [survey.frame.to_frame(point)]
    embedding = segmenter.embed(survey.frame.cut(picture, sam.SIZE, outside=0.5))
    candidates = [c for start in starts for c in segmenter.outlines(embedding, None, start[None])]

    def merit(logits: np.ndarray) -> float:
        firmness = (logits > 1).sum() / max((logits > -1).sum(), 1)
        return float(worth[logits > 0].sum() * firmness**2)

    logits = max(candidates, key=merit).clip(-8, 8)
    logits[(logits > 0) & ~main_parts(logits > 0, _LEAST_PIECE)] = -1
    return _smoothed(logits)


def without_person(
    picture: np.ndarray, mask: np.ndarray, person: np.ndarray, cloth: np.ndarray
) -> np.ndarray:
    """`mask` less any skin or hair. The scout's maps are coarse, so their colours draw the line."""
    size = float(np.sqrt(mask.sum()))
    alike = colour_odds(picture, person > 0.8, mask & (cloth > 0.6))
    odds = blur(np.log(alike).clip(-1, 3), 0.004 * size) + np.log(
        (person + 0.02) / (0.9 - 0.88 * person)
    )
    return main_parts(mask & (odds < 0), _LEAST_PIECE)


def mend_sleeves(picture: np.ndarray, mask: np.ndarray, body: Body) -> np.ndarray:
    """By colour, add the cuffs that SAM left out and open the thin armpit gaps that it closed."""
    size, depth = np.sqrt(mask.sum()), signed_distance(mask)
    odds = colour_odds(picture, depth > 0.02 * size, (depth < -0.01 * size) & (depth > -0.4 * size))
    seams, arms = (
        sum(filled(polygon(side), mask.shape) for side in (LEFT, RIGHT)) > 0
        for polygon in (body.side_seam, lambda side: body.beyond_torso(side, seam=-0.3))
    )
    gaps = blur((seams & mask & (odds < 0.1)).astype(np.float32), 1) > 0.4
    box, slits = box_around(gaps), np.zeros_like(gaps)
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(gaps[box].astype(np.uint8))
    width, height = stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT]
    upright = (height > 0.15 * body.width) & (height > 2 * width)
    slits[box] = gaps[box] & upright.take(pieces.astype(int))

    alike = blur(np.log(odds), 0.01 * body.width) > 0.7
    missed = alike & arms & ~mask & (depth > -0.45 * body.width)
    thickness = 0.03 * body.width
    cuffs = rough_distance(rough_distance(missed) > thickness) > -1.5 * thickness
    return main_parts((mask | cuffs) & ~slits)
