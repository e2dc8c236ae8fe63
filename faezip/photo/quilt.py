"""Carry a surface on into a hole with patches of itself: a floor's grain, a shirt's stripes."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from faezip.photo.arrays import mix, per_channel, resized, signed_distance

_PATCH = 12  # cells a side; matching is done on a copy in which a cell is a pixel
_STRIDE = 7
_CANDIDATES = 1500


def quilt(detail: np.ndarray, hole: np.ndarray, source: np.ndarray, patch: float) -> np.ndarray:
    """`detail` (H, W, 3) with the boolean `hole` filled from `source`, in `patch`-pixel squares.

    Patches go in from the source's edge outwards, each the best match for what is there already.
    `detail` should have no slow changes of light in it. With no room for a patch the hole is 0.
    """
    cell = max(round(patch / _PATCH), 1)
    height, width = hole.shape
    margin = _PATCH * cell
    padding = ((margin, margin + -height % cell), (margin, margin + -width % cell))
    fixed = np.pad(source & ~hole, padding)
    cells = (len(fixed) // cell, fixed.shape[1] // cell)
    known = resized(fixed.astype(np.float32), cells) > 0.99
    whole = cv2.erode(known.astype(np.uint8), np.ones((_PATCH, _PATCH)), anchor=(0, 0))
    corners = np.argwhere(whole)
    if not len(corners):
        if cell > 1 and hole.any():
            return quilt(detail, hole, source, 0.6 * cell * _PATCH - 1)
        return detail * per_channel(~hole)

    canvas = np.pad(detail * per_channel(source & ~hole), (*padding, (0, 0)))
    small = resized(canvas, cells)
    wanted = resized(np.pad(hole, padding).astype(np.float32), cells) > 0
    rng = np.random.default_rng(0)
    corners = corners[rng.permutation(len(corners))[:_CANDIDATES]]
    patches = sliding_window_view(small, (_PATCH, _PATCH, 3))[(*corners.T, 0)]
    patches = patches.reshape(len(corners), -1)
    squares = (patches**2).reshape(len(corners), -1, 3) @ np.ones(3, np.float32)

    # The blandest patch would match everything best, so it pays for what it lacks. So does one that
    # has been used, or the same motif would come again and again.
    strength = squares.mean(1)
    usual = np.median(strength)
    handicap = (usual - strength).clip(0)

    places = np.argwhere(
        sliding_window_view(wanted, (_PATCH, _PATCH))[::_STRIDE, ::_STRIDE].any((2, 3))
    )
    places *= _STRIDE
    nearness = signed_distance(known)[tuple((places + _PATCH // 2).T)]
    edge = np.minimum(np.arange(margin) + 1, np.arange(margin, 0, -1)).astype(np.float32)
    feather = ((np.minimum.outer(edge, edge) / cell - 1.2) / 2).clip(0, 1)
    painted, (rows, columns) = fixed.copy(), corners.T.copy()
    for y, x in places[np.argsort(-nearness, kind="stable")]:
        here = np.s_[y : y + _PATCH, x : x + _PATCH]
        seen = known[here].ravel().astype(np.float32)
        cost = squares @ seen - patches @ (2 * small[here].ravel() * seen.repeat(3))
        cost += 0.7 * seen.sum() * handicap
        away = np.sqrt((rows - y) ** 2 + (columns - x) ** 2)
        cost += 0.25 * away / _PATCH * np.abs(cost.min()) / 20
        best = rng.choice(np.argpartition(cost, min(3, len(cost) - 1))[:3])
        apart = np.maximum(np.abs(rows - rows[best]), np.abs(columns - columns[best]))
        handicap += 0.15 * usual * (apart < _PATCH // 2)
        small[here] = mix(patches[best].reshape(_PATCH, _PATCH, 3), small[here], known[here])
        known[here] = True
        top, left = corners[best] * cell
        into = np.s_[y * cell : y * cell + margin, x * cell : x * cell + margin]
        weight = np.where(painted[into], feather, 1) * ~fixed[into]
        canvas[into] = mix(canvas[into], canvas[top : top + margin, left : left + margin], weight)
        painted[into] = True
    unpadded = canvas[margin : margin + height, margin : margin + width]
    return cv2.copyTo(unpadded, hole.astype(np.uint8), detail.astype(canvas.dtype))
