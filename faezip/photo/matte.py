"""Lift a subject off its background, along the picture's own edge."""

from typing import NamedTuple

import cv2
import numpy as np

from faezip.photo.arrays import blur, dot, length, mix, ramp, spread


class Matte(NamedTuple):
    alpha: np.ndarray  # (H, W)
    front: np.ndarray  # (H, W, 3): the subject, with no background mixed in at its edge
    back: np.ndarray  # (H, W, 3): the background, with none of the subject

    def composite(self, front: np.ndarray) -> np.ndarray:
        return mix(self.back, front, self.alpha).clip(0, 1)


def unmix(picture: np.ndarray, front: np.ndarray, back: np.ndarray) -> np.ndarray:
    """The (H, W) share of `front` in each pixel that mixes two (H, W, 3) colours."""
    between = front - back
    share = dot(picture - back, between)
    return ((share + 1e-4) / (dot(between, between) + 1e-4)).clip(0, 1)


def matte(picture: np.ndarray, depth: np.ndarray) -> Matte:
    """`depth` is the signed distance from the subject's outline.

    That outline stands where subject and background look alike, or either is busy.
    """
    reach = max(0.016 * float(np.sqrt((depth > 0).sum())), 2.0)
    inside, outside = depth > 0.7 * reach, depth < -0.7 * reach
    front, back = (spread(picture, where, 0.7 * reach) for where in (inside, outside))
    contrast = length(front - back)
    unevenness = sum(
        spread(length(picture - mean), where, 1.5 * reach)
        for mean, where in ((front, inside), (back, outside))
    )
    trust = ramp(contrast, 0.1, 0.3) * ramp(unevenness / (contrast + 0.01), 0.6, 0.3)
    seen = ((unmix(picture, front, back) - 0.15) / 0.7).clip(0, 1)
    alpha = mix(ramp(depth, -1.6, 0.6), seen, trust)
    unbroken = cv2.morphologyEx(alpha, cv2.MORPH_CLOSE, np.ones((2 * int(reach / 2) + 3,) * 2))
    alpha = mix(alpha, unbroken, ramp(depth, -0.5, 1))  # a highlight inside the edge is no gap
    # Half trusted, the two edges would both show.
    alpha = mix(alpha, ramp(blur(alpha, 0.8), 0.25, 0.75), 4 * trust * (1 - trust))
    alpha = alpha.clip(
        ramp(depth, 0.5 * reach, 1.1 * reach), ramp(depth, -1.1 * reach, -0.3 * reach)
    )

    # Codecs bleed colour a pixel or two past an edge, both ways.
    square = np.ones((3, 3))
    pure_front = cv2.erode(ramp(alpha, 0.85, 1), square) + 1e-6 * alpha
    pure_back = cv2.erode(ramp(alpha, 0.3, 0.05), square) + 1e-6 * (1 - alpha)
    front, back = (mix(spread(picture, pure, 1), picture, pure) for pure in (pure_front, pure_back))
    return Matte(alpha, front, back)


def colour_odds(picture: np.ndarray, here: np.ndarray, there: np.ndarray) -> np.ndarray:
    """(H, W): how much commoner each pixel's colour is under one boolean mask than another."""
    cells = (np.floor(picture * 11.99) @ np.array([144, 12, 1], np.float32)).astype(np.intp)
    ours, theirs = (
        np.bincount(cells[where], minlength=12**3) / max(where.sum(), 1) + 3e-4
        for where in (here, there)
    )
    return (ours / theirs).astype(np.float32)[cells]
