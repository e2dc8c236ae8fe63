"""Set a flat (N, N, 3) print on another ground, in an ink that shows there."""

import cv2
import numpy as np

from faezip.faenet.cloth import ground_colour
from faezip.faenet.motif import Motif, principal
from faezip.photo.arrays import blur, length, luma, mix, ramp

_LEAST_CONTRAST = 0.3  # between an ink and its ground
_FAINTEST = 0.4  # the same for a transferred ink, as a distance in RGB


def on_ground(found: Motif, ground: np.ndarray) -> np.ndarray:
    """A source's print on a (3,) `ground`, which replaces its own."""
    tile = found.tile
    if not found.cycles:
        return _irregular_on_ground(tile, ground)
    cover, old, ink = _two_tones(tile)
    others = tile - mix(old, ink, cover[..., None])
    ink = (ink + 0.2 * (ink - old)).clip(0, 1)  # blur and averaging have dulled it
    crisp = 0.5 * cover + 0.5 * ramp(cover, 0.1, 0.9)
    return (mix(ground, _as_bold(found, ink, old, ground), crisp[..., None]) + others).clip(0, 1)


def in_ink_of(example: Motif, tile: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """A `tile` of one ink on `ground`, with that ink trimmed to an `example` print's."""
    _, old, ink = _two_tones(example.tile)
    return _inked(tile, ground, _as_bold(example, ink, old, ground))


def legible(tile: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """A `tile` of one ink, made paler or deeper if it is lost on its `ground`."""
    ink = tile.reshape(-1, 3)[length(tile - ground).argmax()]
    return tile if _shows(ink, ground) else _inked(tile, ground, _showing(ink, ink, ground))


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


def _as_bold(found: Motif, ink: np.ndarray, old: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """An ink that shows on `ground`, but not much more than `ink` did on its `old` one."""
    away = _showing(ink, old, ground) - ground
    wanted = max(1.5 * float(length(ink - old)), _FAINTEST) * (1 + 1.5 * found.dulled)
    return ground + away * min(wanted / (float(length(away)) + 1e-6), 1)


def _two_tones(tile: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A print's (N, N) cover of ink, then its commoner and its rarer extreme tone."""
    tones = principal(tile.reshape(-1, 3)).reshape(tile.shape[:2])
    low, high = np.quantile(tones, [0.015, 0.985])
    cover = ((tones - low) / (high - low + 1e-6)).clip(0, 1)
    cover = 1 - cover if cover.mean() > 0.5 else cover
    return cover, tile[cover <= cover.min() + 0.1].mean(0), tile[cover >= cover.max() - 0.1].mean(0)


def _irregular_on_ground(tile: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """An irregular print's own ground is the colour of its calmest parts.

    Each pixel trades just its share of that for the new one, so fine lines and soft edges survive.
    """
    busy = blur(length(tile - blur(tile, 2)), 3)
    old = ground_colour(tile, busy <= np.quantile(busy, 0.3))
    tile = tile + 0.8 * (tile - blur(tile, 3))  # a small photo's codec dulls lines and colours
    away = length(blur(tile, 1) - old)
    boldest = max(float(np.quantile(away, 0.97)), 0.1)
    nearby = blur(cv2.dilate(away, np.ones((9, 9))), 2)
    cover = ((away / boldest - 0.08) / (0.75 * nearby / boldest - 0.08).clip(0.3, 0.6)).clip(0, 1)
    tile = old + (tile - old) * np.clip(0.55 / boldest, 1, 1.8)
    tile += 0.25 * cover[..., None] * (tile - luma(tile)[..., None])
    weights = cover**2 + 1e-9
    if np.average(length(tile - ground), weights=weights) < _LEAST_CONTRAST:
        level = np.average(luma(tile), weights=weights)
        paler = luma(ground) < (0.62 if level > luma(old) else 0.38)
        tile += cover[..., None] * (luma(ground) - level + (0.28 if paler else -0.28))
    cover = mix(cover, 0.6, 0.8 * ramp(cover.mean(), 0.42, 0.58))  # it is all ink, so tint it all
    return (tile + (1 - cover[..., None]) * (ground - old)).clip(0, 1)
