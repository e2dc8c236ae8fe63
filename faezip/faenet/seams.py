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
    responses = _filtered(small, [_valley(i * np.pi / _ANGLES) for i in range(_ANGLES)])
    strength = responses.max(0) - responses.mean(0).clip(0)
    usual = float(np.median(strength[inside])) + 0.003
    return ramp(resized(strength, mask.shape) / usual, 1, 5) * mask


def _filtered(picture: np.ndarray, kernels: list[np.ndarray]) -> np.ndarray:
    """(N, H, W): `cv2.filter2D` by each of N kernels, which share one transform of the picture."""
    (height, width), side = picture.shape, len(kernels[0])
    rows, columns = (cv2.getOptimalDFTSize(n + side) for n in picture.shape)

    def spectrum(values: np.ndarray) -> np.ndarray:
        padded = np.zeros((rows, columns), np.float32)
        padded[: len(values), : values.shape[1]] = values
        return cv2.dft(padded, nonzeroRows=len(values))

    whole = spectrum(np.pad(picture, side // 2, "reflect"))
    real = cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT
    products = (cv2.mulSpectrums(whole, spectrum(kernel), 0, conjB=True) for kernel in kernels)
    return np.stack([cv2.idft(product, flags=real)[:height, :width] for product in products])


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
