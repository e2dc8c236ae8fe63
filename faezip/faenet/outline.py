"""The garment's exact outline: SAM's, prompted by the finder's rough one."""

import cv2
import numpy as np
import torch

from faezip.backbones import sam
from faezip.faenet.body import LEFT, RIGHT, Body, filled
from faezip.faenet.finder import bounds, main_parts
from faezip.photo.arrays import blur, resized, signed_distance
from faezip.photo.frame import Frame
from faezip.photo.matte import colour_odds

_AGREED = 0.85  # intersection over union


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
    mask = main_parts(frame.paste(resized(logits, (sam.SIZE, sam.SIZE)), rough.shape) > 0)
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


def _well_within(mask: np.ndarray) -> np.ndarray:
    """0 outside a boolean `mask` and near its edge, rising to 4 further in."""
    return (signed_distance(mask) - 2.5).clip(0, 4)


def mend_sleeves(picture: np.ndarray, mask: np.ndarray, body: Body) -> np.ndarray:
    """By colour, add the cuffs that SAM left out and open the thin armpit gaps that it closed."""
    odds = colour_odds(picture, mask)
    seams, arms = (
        sum(filled(polygon(side), mask.shape) for side in (LEFT, RIGHT)) > 0
        for polygon in (body.side_seam, lambda side: body.beyond_torso(side, seam=-0.3))
    )
    gaps = blur((seams & mask & (odds < 0.1)).astype(np.float32), 1) > 0.4
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(gaps.astype(np.uint8))
    width, height = stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT]
    slits = gaps & ((height > 0.15 * body.width) & (height > 2 * width)).take(pieces.astype(int))

    alike = blur(np.log(odds), 0.01 * body.width) > 0.7
    missed = alike & arms & ~mask & (signed_distance(mask) > -0.45 * body.width)
    thickness = 0.03 * body.width
    cuffs = signed_distance(signed_distance(missed) > thickness) > -1.5 * thickness
    return main_parts((mask | cuffs) & ~slits)
