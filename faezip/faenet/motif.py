"""Measure a source's print, or cut a patch of it for the model to invert."""

from typing import NamedTuple

import cv2
import numpy as np

from faezip.faenet.body import filled
from faezip.faenet.features import swatch_frame
from faezip.faenet.finder import bounds
from faezip.faenet.seams import snapped
from faezip.faenet.spectra import Spectrum, skew, spectrum
from faezip.faenet.views import SIZE
from faezip.photo.arrays import (
    blur,
    dot,
    length,
    luma,
    mix,
    per_channel,
    ramp,
    signed_distance,
    spread,
)
from faezip.photo.frame import Frame

GEOMETRIC = ("striped", "checked", "dotted")
_LARGEST = 256  # a garment's size in pixels, when its print is measured


class Motif(NamedTuple):
    """A regular print."""

    spectrum: Spectrum
    ground: np.ndarray  # (3,): its commoner extreme tone
    ink: np.ndarray  # (3,): the rarer


def measured(picture: np.ndarray, mask: np.ndarray) -> Motif:
    """The stripes, checks or dots under a boolean `mask`."""
    frame = Frame.around(bounds(mask))
    side = frame.side * min(_LARGEST / np.sqrt(mask.sum()), 1)
    side = cv2.getOptimalDFTSize(int(np.clip(side, 64, 2 * _LARGEST)))
    mask = frame.cut(mask.astype(np.float32), side) >= 0.5
    size, depth = float(np.sqrt(mask.sum())), signed_distance(mask)
    cloth = _evenly_lit(frame.cut(picture, side), mask)
    weight = ramp(depth, 0.1 * depth.max(), 0.4 * depth.max())
    contrast, used = cloth - spread(cloth, weight, 0.08 * size), weight > 0.3
    axis = np.linalg.eigh(np.cov(contrast[used].T))[1][:, -1]
    signal = dot(contrast, axis.astype(np.float32))
    energy = spread(signal**2, weight, 0.04 * size) + 1e-6
    quiet = np.minimum(np.quantile(energy[used], 0.4) / energy, 1)  # a logo or a placket is loud
    used &= quiet > 0.5
    tones, colours = signal[used] * np.copysign(1, skew(signal[used])), cloth[used]
    bare, inked = np.quantile(tones, [0.25, 0.985])
    ground, ink = colours[tones <= bare].mean(0), colours[tones >= inked].mean(0)
    return Motif(spectrum(signal * weight * quiet, size, used), ground, ink)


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
