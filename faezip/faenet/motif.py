"""A source's print, lifted off its garment as a flat tile that meets itself at every edge."""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from faezip.faenet.body import filled
from faezip.faenet.features import swatch_frame
from faezip.faenet.finder import bounds
from faezip.faenet.seams import snapped
from faezip.photo.arrays import blur, length, luma, mix, ramp, resized, signed_distance, spread
from faezip.photo.frame import Frame, pixel_centres

GEOMETRIC = ("striped", "checked", "dotted")
SIDE = 256
LEAST_FIT = 0.5  # below it, a tile says little of its print
_DOT = 0.22  # a drawn dot's radius, in waves
_FINEST = 3.8  # pixels to a wave; a finer print would blur to a plain colour
_BINS = 10  # to a wave, when tiles of several waves are compared


class Motif(NamedTuple):
    tile: np.ndarray  # (256, 256, 3)
    repeats: np.ndarray  # (2, 2): from x, y in garment sizes to tiles
    fit: float = 1  # the share of the cloth's contrast that the tile accounts for
    cycles: float = 0  # of a regular print's strongest wave, in one garment size
    dulled: bool = False  # whether averaging has cost the tile much of its contrast, as with dots


def lifted(picture: np.ndarray, mask: np.ndarray, label: str, size: float) -> Motif:
    """The print under a boolean `mask`, for a garment of `size` pixels."""
    if label not in GEOMETRIC:
        return _patch(picture, mask, joined=label != "graphic")
    found = _repeat(picture, mask, label)
    fit = found.fit + 0.1 * (label == "checked")  # a blurred check is still a check
    if label == "dotted" and fit < LEAST_FIT:  # scattered dots make no wave, but have a size
        found = found._replace(cycles=_DOT / _dot_radius(picture, mask))
    shrink = min(size / _FINEST / found.cycles, 1)
    return Motif(found.tile, shrink * found.repeats, fit, shrink * found.cycles, label == "dotted")


def strongest_wave(tile: np.ndarray) -> np.ndarray:
    """(2,) cycles across and down a repeating tile."""
    return len(tile) * _waves(luma(tile - tile.mean((0, 1))), 3 * len(tile))[0]


def crisp(tile: np.ndarray, scale: float) -> np.ndarray:
    """A repeating tile whose edges, blurred over `scale` pixels, are steepened without ringing."""
    edge = 3 * (reach := max(round(scale), 1))
    tile, near = (
        np.pad(tile, ((edge,) * 2, (edge,) * 2, (0, 0)), "wrap"),
        np.ones((2 * reach + 1,) * 2),
    )
    sharp = tile + 2 * (tile - blur(tile, 0.7 * scale))
    return sharp.clip(cv2.erode(tile, near), cv2.dilate(tile, near))[edge:-edge, edge:-edge]


def principal(colours: np.ndarray) -> np.ndarray:
    """(N, 3) colours along the axis on which they differ most."""
    return colours @ np.linalg.eigh(np.cov(colours[::7].T))[1][:, -1].astype(np.float32)


def _evenly_lit(picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    grey = luma(picture) + 0.1
    gain = grey[mask].mean() / spread(grey, mask, 0.13 * np.sqrt(mask.sum()))
    return (picture + 0.1) * gain[..., None] - 0.1


def _patch(picture: np.ndarray, mask: np.ndarray, joined: bool) -> Motif:
    """The middle of the cloth. If `joined`, opposite edges are overlapped and cut where alike."""
    frame, overlap = swatch_frame(mask), joined * SIDE // 5
    tile = frame.cut(_evenly_lit(picture, mask), SIDE + overlap)
    for _ in range(2 * joined):
        start, end = tile[:, :overlap], tile[:, SIDE:]
        middle = np.array([[overlap / 2, 0], [overlap / 2, len(tile)]])
        cut, _ = snapped(middle, -2 * length(start - end), 0.42 * overlap)
        before = filled(np.vstack([cut, [[-1, len(tile)], [-1, 0]]]), start.shape)
        tile = np.hstack([mix(start, end, blur(before, 1.5)), tile[:, overlap:SIDE]])
        tile = np.ascontiguousarray(tile.swapaxes(0, 1))
    share = frame.side / np.sqrt(mask.sum()) * SIDE / (SIDE + overlap)
    return Motif(tile, np.eye(2) / share)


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


def _repeat(picture: np.ndarray, mask: np.ndarray, label: str) -> Motif:
    """The mean of all the repeats of stripes, which run one way, or of checks or dots.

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
    signal = principal((contrast * (weight > 0)[..., None]).reshape(-1, 3)).reshape(mask.shape)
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
    copies = [int(np.clip(4 // count, 1, 3)) for count in counts]
    bins = [
        int(np.clip(1.5 * c / np.hypot(*w), 10, 200)) for c, w in zip(counts, waves, strict=True)
    ]
    bins[1] = bins[1] if directions > 1 else 1
    cells = _cells(phases, counts, bins)
    layers = np.column_stack([cloth[used], np.ones(len(cells))]) * trust[:, None]
    sums = np.stack([np.bincount(cells, x, bins[0] * bins[1]) for x in layers.T], -1)
    sums = np.tile(np.float32(sums / sums[:, 3].mean()).reshape(*bins, 4), (*np.add(copies, 2), 1))
    sums = blur(sums, 0.5)
    means = sums[..., :3] / (sums[..., 3:] + 1e-9)
    steps = (np.arange(SIDE, dtype=np.float32) + 0.5) / SIDE
    y, x = (n * (1 + c * steps) - 0.5 for n, c in zip(bins, copies, strict=True))
    x, y = np.meshgrid(x, y)
    tile = cv2.remap(means, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
    tile = crisp(tile, min(2 * SIDE / (bins[0] * copies[0]), 10))
    repeats = size * waves / np.multiply(counts, copies)[:, None]
    if label != "dotted":  # weft crosses warp squarely, however the cloth lay
        ratio = np.hypot(*repeats[1]) / (np.hypot(*repeats[0]) + 1e-6) if directions > 1 else 1
        repeats[1] = ratio * repeats[0] @ [[0, 1], [-1, 0]]
    tilt = (np.arctan2(*waves[0]) + np.pi / 4) % (np.pi / 2) - np.pi / 4
    if abs(tilt) < 0.35:  # the garment lay askew
        repeats = repeats @ np.array([[np.cos(tilt), np.sin(tilt)], [-np.sin(tilt), np.cos(tilt)]])
    cycles = max(size * float(np.hypot(*waves[0])), 1)
    # A few long waves fit anything, folds included.
    return Motif(tile, repeats[::-1], fit(counts) - 1.2 / cycles, cycles)


def _waves(signal: np.ndarray, size: float, woven: bool = False) -> np.ndarray:
    """(2, 2) cycles a pixel: the strongest wave, and the strongest that crosses it.

    If the print is `woven`, they cross squarely and are of much the same length.
    """
    across, down = np.meshgrid(*[np.fft.fftshift(np.fft.fftfreq(len(signal)))] * 2)
    spectrum = np.fft.fftshift(cv2.dft(signal, flags=cv2.DFT_COMPLEX_OUTPUT), (0, 1))
    cycles = size * np.hypot(across, down)
    power = blur(length(spectrum) ** 2, 1) * ramp(cycles, 2, 9) * np.sqrt(cycles)  # not the folds
    first = power.argmax()
    crossing = np.abs(np.sin(np.arctan2(down, across) - np.arctan2(down, across).flat[first]))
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
    return (steady + drift) / (2 * np.pi), np.hypot(cosine, sine)


def _cells(phases: list[np.ndarray], counts: tuple[int, ...], bins: list[int]) -> np.ndarray:
    """Each pixel's cell in a grid of `bins` that spans `counts` waves."""
    row, column = (
        np.floor(phase * n / count).astype(int) % n
        for phase, count, n in zip(phases, counts, bins, strict=True)
    )
    return row * bins[1] + column
