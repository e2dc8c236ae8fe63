"""Trim the ink of a drawn (N, N, 3) print, so that it shows on its ground."""

import numpy as np

from faezip.faenet.motif import Motif
from faezip.photo.arrays import blur, length, luma, mix, ramp, signed_distance, to_lab

_LEAST_CONTRAST = 0.3  # between an ink and its ground
_FAINTEST = 0.4  # the same for a transferred ink, as a distance in RGB
_AXES = np.array([0.3, 1, 1], np.float32)  # hue tells inks apart better than lightness does


def in_ink_of(example: Motif, tile: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """A `tile` of one ink on `ground`, with that ink trimmed to an `example` print's."""
    ink = (example.ink + 0.2 * (example.ink - example.ground)).clip(0, 1)  # blur has dulled it
    return _inked(tile, ground, _as_bold(ink, example.ground, ground))


def legible(tile: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """A `tile` of one ink, made paler or deeper if it is lost on its `ground`."""
    ink = tile.reshape(-1, 3)[length(tile - ground).argmax()]
    return tile if _shows(ink, ground) else _inked(tile, ground, _showing(ink, ink, ground))


def thinned(tile: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """A repeating `tile` with its dots trimmed to half their width."""
    away = np.tile(length(tile - ground), (3, 3))
    middle = slice(len(tile), 2 * len(tile))
    depth = blur(signed_distance(away > away.max() / 2), 1)[middle, middle]
    return mix(ground, tile, ramp(depth - depth.max() / 2, -1, 0.5))


def palette(pixels: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """(60, 3) in Lab: the fifth of (N, 3) pixels that is least like their `ground`."""
    lab = to_lab(pixels[np.random.default_rng(0).integers(len(pixels), size=300)]) * _AXES
    return lab[np.argsort(length(lab - to_lab(ground) * _AXES))[-60:]]


def unlikeness(first: np.ndarray, second: np.ndarray) -> float:
    """Of two palettes: how far a colour in one lies from the nearest in the other."""
    gaps = length(first[:, None] - second)
    return float(gaps.min(0).mean() + gaps.min(1).mean())


def _inked(tile: np.ndarray, ground: np.ndarray, ink: np.ndarray) -> np.ndarray:
    away = length(tile - ground)
    cover = (away / max(np.quantile(away, 0.98), _LEAST_CONTRAST)).clip(0, 1)
    return mix(ground, ink, cover[..., None])


def _shows(ink: np.ndarray, ground: np.ndarray) -> bool:
    return bool(max(abs(luma(ink - ground)), 0.5 * length(ink - ground)) > _LEAST_CONTRAST)


def _showing(ink: np.ndarray, old: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """The first that shows on `ground`: an `ink`, its `old` ground, or a deep or pale ink."""
    for colour in (ink, old):
        if _shows(colour, ground):
            return colour
    return 0.25 * ink + (0.05 if luma(ground) > 0.5 else 0.75)


def _as_bold(ink: np.ndarray, old: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """An ink that shows on `ground`, at most about twice as boldly as on its `old` one."""
    away = _showing(ink, old, ground) - ground
    wanted = max(2.2 * float(length(ink - old)), _FAINTEST)
    return ground + away * min(wanted / (float(length(away)) + 1e-6), 1)
