"""How fine a regular print is and which way it runs, and the drawn design that is most like it."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from faezip.photo.arrays import length

_PER_OCTAVE, _BINS = 16, 112
_CYCLES = 2 ** (np.arange(_BINS) / _PER_OCTAVE)  # the middle of each bin
_SHIFTS = np.arange(-8, 72)  # of a design's bins: the sizes at which it is tried
_TURNS = np.array([1, 0.92, 0.999, 0.919])  # how welcome each eighth of a turn is; no two tie
_FINEST = 4.5  # pixels to a wave; a finer print would blur to a plain colour
_COARSEST = 3  # waves in a garment size
_FOLDS = _CYCLES**-0.75  # the power of creased plain cloth
_LOUDNESS = 0.6  # a root of the power, so that a plaid's faint lines count beside its bands


class Spectrum(NamedTuple):
    power: np.ndarray  # (4, 112): by eighths of a turn, and by cycles on a log scale
    size: float  # the pixels in which cycles are counted: a garment size, or a tile
    skew: float  # of the tones: 0 for even bands, and more as the ink gets rarer


def spectrum(signal: np.ndarray, size: float, cloth: np.ndarray | slice = np.s_[:]) -> Spectrum:
    """Of a square `signal` that repeats, or else fades out around the boolean `cloth`."""
    across, down = np.meshgrid(*[np.float32(size * np.fft.fftfreq(len(signal)))] * 2)
    cycles, angles = cv2.cartToPolar(across, down)
    bins = np.rint(_PER_OCTAVE * np.log2(cycles + 1e-6)).astype(int)
    ways = np.rint(angles * len(_TURNS) / np.pi).astype(int) % len(_TURNS)
    power = length(cv2.dft(signal, flags=cv2.DFT_COMPLEX_OUTPUT)) ** 2
    known = (bins >= 0) & (bins < _BINS)
    sums = np.bincount((ways * _BINS + bins)[known], power[known], len(_TURNS) * _BINS)
    smooth = cv2.GaussianBlur(sums.reshape(-1, _BINS), (25, 1), 2.5)
    return Spectrum(smooth * _CYCLES**0.25, size, abs(skew(signal[cloth])))


def skew(tones: np.ndarray) -> float:
    return float(np.mean((tones - tones.mean()) ** 3) / (tones.std() ** 3 + 1e-12))


def likest(
    source: Spectrum, designs: Sequence[Spectrum], size: float, scattered: bool
) -> tuple[int, np.ndarray]:
    """Which design, and the (2, 2) map from garment sizes to its tiles.

    The garment that gets it is `size` pixels. Dots are `scattered`: they run in no direction.
    """
    powers = np.stack([design.power for design in designs])
    tried = _at_every_size(powers, source.size) ** _LOUDNESS
    wanted = _without_folds(source, scattered) ** _LOUDNESS
    turned = np.stack([np.roll(wanted, -turn, 0) * liked for turn, liked in enumerate(_TURNS)])
    scores = np.einsum("dwsb,twb->tds", tried, turned) / np.sqrt((tried**2).sum((1, 3)) + 1e-9)

    tiles = 2 ** (_SHIFTS / _PER_OCTAVE)
    waves = _CYCLES[powers.sum(1).argmax(1), None] * tiles
    photographed = 0.75 * np.array([design.skew for design in designs])  # blur evens tones out
    scores *= np.exp(-0.3 * (np.arcsinh(photographed) - np.arcsinh(source.skew)) ** 2)[:, None]
    scores *= (waves >= _COARSEST) & (waves < source.size / 2.5)
    turn, design, shift = np.unravel_index(scores.argmax(), scores.shape)
    coarsened = min(size / _FINEST / float(waves[design, shift]), 1)
    step = tiles[shift] * coarsened * 1j ** (turn / 2)
    return int(design), np.array([[step.real, step.imag], [-step.imag, step.real]])


def _at_every_size(powers: np.ndarray, pixels: float) -> np.ndarray:
    """(D, 4, shifts, 112): as a photo would show (D, 4, 112) designs on a garment of `pixels`."""
    bins = np.arange(_BINS) - _SHIFTS[:, None]
    sharpness = np.exp(-((5 * _CYCLES / pixels) ** 2))
    return powers[..., bins.clip(0, _BINS - 1)] * ((bins >= 0) & (bins < _BINS)) * sharpness


def _without_folds(source: Spectrum, scattered: bool) -> np.ndarray:
    """Folds have no pitch, and are about as strong in every direction."""
    power = source.power - (not scattered) * source.power.min(0)
    sharp = (_CYCLES > _COARSEST) & (max(source.size / 4, 2 * _COARSEST) > _CYCLES)
    return (power - _FOLDS * (power / _FOLDS)[:, sharp].min(1, keepdims=True)).clip(0)
