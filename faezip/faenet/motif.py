"""Measure a source's print, or cut a patch of it for the model to invert."""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from faezip.faenet.body import filled
from faezip.faenet.features import swatch_frame
from faezip.faenet.finder import bounds
from faezip.faenet.seams import snapped
from faezip.faenet.views import SIZE
from faezip.photo.arrays import (
    blur,
    length,
    luma,
    mix,
    per_channel,
    ramp,
    resized,
    signed_distance,
    spread,
)
from faezip.photo.frame import Frame, pixel_centres

GEOMETRIC = ("striped", "checked", "dotted")
_LEAST_FIT = 0.5  # the share of the cloth's contrast that a mean repeat should account for
_COARSEST = 3  # waves in a garment size
_DOT = 0.22  # a drawn dot's radius, in waves
_FINEST = 3.8  # pixels to a wave; a finer print would blur to a plain colour
_BINS = 10  # to a wave, when tiles of several waves are compared


class Motif(NamedTuple):
    """A regular print."""

    tile: np.ndarray  # (N, M, 3): the mean of its repeats, which gives its inks
    wave: np.ndarray  # (2,): cycles of its strongest wave across and down, in one garment size
    dulled: bool  # whether averaging has cost the tile much of its contrast, as with dots


def measured(picture: np.ndarray, mask: np.ndarray, label: str, size: float) -> Motif:
    """The stripes, checks or dots under a boolean `mask`, for a garment of `size` pixels."""
    tile, wave, fit = _repeat(picture, mask, label)
    cycles = max(float(np.hypot(*wave)), _COARSEST)
    if label == "dotted" and fit < _LEAST_FIT:  # scattered dots make no wave, but have a size
        cycles = _DOT / _dot_radius(picture, mask)
    angle = np.arctan2(wave[1], wave[0])
    if abs(tilt := (angle + np.pi / 4) % (np.pi / 2) - np.pi / 4) < 0.35:  # the garment lay askew
        angle -= tilt
    wave = min(cycles, size / _FINEST) * np.array([np.cos(angle), np.sin(angle)])
    return Motif(tile, wave, label == "dotted")


def strongest_wave(tile: np.ndarray) -> np.ndarray:
    """(2,) cycles across and down a repeating tile."""
    return len(tile) * _waves(luma(tile - tile.mean((0, 1))), 3 * len(tile))[0]


def principal(colours: np.ndarray) -> np.ndarray:
    """(N, 3) colours along the axis on which they differ most."""
    return colours @ np.linalg.eigh(np.cov(colours[:: len(colours) // 9999 + 1].T))[1][
        :, -1
    ].astype(np.float32)


def _evenly_lit(picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    grey = luma(picture) + 0.1
    gain = grey[mask].mean() / spread(grey, mask, 0.13 * np.sqrt(mask.sum()))
    return (picture + 0.1) * per_channel(gain) - 0.1


def patch(picture: np.ndarray, mask: np.ndarray, joined: bool) -> tuple[np.ndarray, np.ndarray]:
    """A view of the middle of the cloth, and the (2, 2) map from garment sizes to such views.

    If `joined`, opposite edges are overlapped and cut where they are alike.
    """
    frame, overlap = swatch_frame(mask), joined * SIZE // 5
    tile = frame.cut(_evenly_lit(picture, mask), SIZE + overlap)
    for _ in range(2 * joined):
        start, end = tile[:, :overlap], tile[:, SIZE:]
        middle = np.array([[overlap / 2, 0], [overlap / 2, len(tile)]])
        cut, _ = snapped(middle, -2 * length(start - end), 0.42 * overlap)
        before = filled(np.vstack([cut, [[-1, len(tile)], [-1, 0]]]), start.shape)
        tile = np.hstack([mix(start, end, blur(before, 1.5)), tile[:, overlap:SIZE]])
        tile = np.ascontiguousarray(tile.swapaxes(0, 1))
    share = frame.side / np.sqrt(mask.sum()) * SIZE / (SIZE + overlap)
    return tile, np.eye(2) / share


def _dot_radius(picture: np.ndarray, mask: np.ndarray) -> float:
    """In garment sizes: the scale at which the cloth curves most in every direction at once."""
    shape = tuple(max(round(side * 256 / np.sqrt(mask.sum())), 3) for side in mask.shape)
    grey = resized(luma(picture), shape)
    depth = signed_distance(resized(mask.astype(np.float32), shape) > 0)

    def spottiness(sigma: float) -> float:
        smooth = cv2.GaussianBlur(grey, (0, 0), sigma)
        xx, xy, yy = (cv2.Sobel(smooth, -1, 2 - n, n) for n in range(3))
        spots = sigma**4 * (xx * yy - xy**2 - 0.1 * (xx + yy) ** 2)
        return float(np.quantile(spots[depth >= min(18, depth.max() / 2)], 0.997))

    return float(2**0.5 * max(2 ** (np.arange(7) / 3), key=spottiness) / 256)


def _repeat(
    picture: np.ndarray, mask: np.ndarray, label: str
) -> tuple[np.ndarray, np.ndarray, float]:
    """The mean repeat, the strongest wave, and how much of the cloth's contrast the mean holds.

    The phase of the print's strongest wave says where in a repeat each pixel lies, however the
    cloth is folded. A whole repeat may be several such waves long.
    """
    frame, directions = Frame.around(bounds(mask)), 1 if label == "striped" else 2
    side = cv2.getOptimalDFTSize(int(np.clip(frame.side, 64, 480)))
    mask = frame.cut(mask.astype(np.float32), side) >= 0.5
    size, depth = float(np.sqrt(mask.sum())), signed_distance(mask)
    cloth = _evenly_lit(frame.cut(picture, side), mask)
    weight = ramp(depth, 0.15 * depth.max(), 0.7 * depth.max())
    contrast = cloth - spread(cloth, weight, 0.08 * size)
    signal = principal((contrast * per_channel(weight > 0)).reshape(-1, 3)).reshape(mask.shape)
    used = weight > 0.3
    energy = spread(signal**2, weight, 0.05 * size) + 1e-6
    quiet = np.minimum(np.quantile(energy[used], 0.35) / energy, 1)  # a logo or a placket is loud
    weight *= quiet

    waves = _waves(signal * weight, size, woven=label == "checked")
    found = [_phase(signal * weight, wave, size, depth) for wave in waves[:directions]]
    phases = [phase[used] for phase, _ in found] + [np.zeros(used.sum())] * (2 - directions)
    trust = (weight * np.prod([strength ** (2 / directions) for _, strength in found], 0))[used]
    values, trust = signal[used], trust + 1e-12

    def fit(counts: tuple[int, ...]) -> float:
        cells = _cells(phases, counts, [_BINS * count for count in counts])
        sums, weights = np.bincount(cells, values * trust), np.bincount(cells, trust)
        return float((sums**2 / (weights + 1e-12)).sum() / (values**2 @ trust + 1e-12))

    most = [int(np.clip(0.6 / directions * size * np.hypot(*wave), 1, 7)) for wave in waves]
    options = product(*(range(1, n + 1) for n in (most[0], most[1] if directions > 1 else 1)))
    counts = max(options, key=lambda counts: fit(counts) * (1 - 0.05 * np.prod(counts) ** 0.7))
    bins = [
        int(np.clip(1.5 * c / np.hypot(*w), 10, 200)) for c, w in zip(counts, waves, strict=True)
    ]
    bins[1] = bins[1] if directions > 1 else 1
    cells = _cells(phases, counts, bins)
    layers = np.column_stack([cloth[used], np.ones(len(cells))]) * trust[:, None]
    sums = np.stack([np.bincount(cells, x, bins[0] * bins[1]) for x in layers.T], -1)
    sums = blur(np.float32(sums / sums[:, 3].mean()).reshape(*bins, 4), 0.5)
    # A few long waves fit anything, folds included.
    wave = size * waves[0]
    return (
        sums[..., :3] / (sums[..., 3:] + 1e-9),
        wave,
        fit(counts) - 1.2 / (np.hypot(*wave) + 1e-6),
    )


def _waves(signal: np.ndarray, size: float, woven: bool = False) -> np.ndarray:
    """(2, 2) cycles a pixel: the strongest wave, and the strongest that crosses it.

    If the print is `woven`, they cross squarely and are of much the same length.
    """
    across, down = np.meshgrid(*[np.fft.fftshift(np.fft.fftfreq(len(signal)))] * 2)
    spectrum = np.fft.fftshift(cv2.dft(signal, flags=cv2.DFT_COMPLEX_OUTPUT), (0, 1))
    cycles = size * np.sqrt(across**2 + down**2)
    power = blur(length(spectrum) ** 2, 1) * ramp(cycles, 2, 9) * np.sqrt(cycles)  # not the folds
    first = power.argmax()
    crossing = np.abs(down * across.flat[first] - across * down.flat[first])
    crossing *= size**2 / (cycles * cycles.flat[first] + 1e-9)  # the sine of the angle between
    if woven:
        power *= ramp(crossing, 0.94, 0.985) * ramp(
            np.abs(cycles / (cycles.flat[first] + 1e-6) - 1.2), 1, 0.6
        )
    peaks = [first, (power * ramp(crossing, 0.5, 0.85)).argmax()]
    return np.column_stack([across.flat[peaks], down.flat[peaks]])


def _phase(
    signal: np.ndarray, wave: np.ndarray, size: float, depth: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How many cycles of a `wave` lie before each pixel, and how strong it is there."""
    steady = pixel_centres(signal.shape) @ np.float32(2 * np.pi * wave)
    reach = max(0.8 / np.hypot(*wave), 0.02 * size)
    cosine, sine = (blur(signal * part(steady), reach) for part in (np.cos, np.sin))
    drift, x = np.arctan2(-sine, cosine), depth.max(0).argmax()
    spine, drift = np.unwrap(drift[:, x]), np.unwrap(drift)
    drift += (spine - drift[:, x])[:, None]
    return (steady + drift) / (2 * np.pi), cv2.magnitude(cosine, sine)


def _cells(phases: list[np.ndarray], counts: tuple[int, ...], bins: list[int]) -> np.ndarray:
    """Each pixel's cell in a grid of `bins` that spans `counts` waves."""
    row, column = (
        np.floor(phase * n / count).astype(int) % n
        for phase, count, n in zip(phases, counts, bins, strict=True)
    )
    return row * bins[1] + column
