"""The seams and creases that a photo's shading shows, and lines of a cut snapped onto them."""

from functools import cache

import cv2
import numpy as np

from faezip.photo.arrays import blur, ramp, resized

_SIZE = 260  # the garment's, in pixels, at which lines are sought
_ANGLES = 10
_STOPS, _OFFSETS = 40, 33  # along a line, and across it


def creases(shading: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """(H, W) in [0, 1]: long dark lines that stand out from this cloth's own texture."""
    scale = _SIZE / np.sqrt(mask.sum())
    shape = tuple(max(round(side * scale), 1) for side in mask.shape)
    small, inside = resized(shading, shape), resized(mask.astype(np.float32), shape) > 0
    # Beside a pale stitch or button, flat cloth would pass for a line.
    small = np.minimum(small, cv2.morphologyEx(small, cv2.MORPH_OPEN, np.ones((7, 7))) + 0.12)
    responses = [cv2.filter2D(small, -1, _valley(i * np.pi / _ANGLES)) for i in range(_ANGLES)]
    strength = np.max(responses, 0) - np.mean(responses, 0).clip(0)
    usual = float(np.median(strength[inside])) + 0.003
    return ramp(resized(strength, mask.shape) / usual, 1, 5) * mask


@cache
def _valley(angle: float) -> np.ndarray:
    """A kernel that gives about the depth of a thin line at `angle`."""
    steps = np.arange(-8, 9)
    places = (steps + 1j * steps[:, None]) * np.exp(1j * angle)
    near, far = (np.exp(-(places.real**2) / 28 - places.imag**2 / wide) for wide in (1.2, 9))
    return (far / far.sum() - near / near.sum()).astype(np.float32)


def snapped(line: np.ndarray, evidence: np.ndarray, reach: float) -> tuple[np.ndarray, float]:
    """The smooth line within `reach` of an (N, 2) one that runs along most (H, W) `evidence`.

    Also returns the mean evidence on it.
    """
    points = line @ [1, 1j]
    run = np.append(0, np.abs(np.diff(points)).cumsum())
    points = np.interp(np.linspace(0, run[-1], _STOPS), run, points)
    normals = 1j * np.exp(1j * np.angle(_eased(np.gradient(points), 4)))
    offsets = np.linspace(-1, 1, _OFFSETS)
    places = points[:, None] + reach * offsets * normals[:, None] - (0.5 + 0.5j)
    x, y = places.real.astype(np.float32), places.imag.astype(np.float32)
    found = cv2.remap(blur(evidence, reach / _OFFSETS), x, y, cv2.INTER_LINEAR)
    bending = 14 * (offsets[:, None] - offsets) ** 2
    totals = [found[0] - 0.15 * offsets**2]
    for row in found[1:]:
        totals.append(row - 0.15 * offsets**2 + (totals[-1] - bending).max(1))
    path = [totals.pop().argmax()]
    while totals:
        path.insert(0, (totals.pop() - bending[path[0]]).argmax())
    points += reach * _eased(offsets[path], 3) * normals
    return np.column_stack([points.real, points.imag]), float(found[range(_STOPS), path].mean())


def _eased(values: np.ndarray, reach: int) -> np.ndarray:
    window = np.hanning(2 * reach + 3)[1:-1]
    return np.convolve(np.pad(values, reach, "edge"), window / window.sum(), "valid")
