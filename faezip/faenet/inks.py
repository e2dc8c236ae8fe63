"""Set a flat (N, N, 3) print on another ground, in an ink that shows there."""

import numpy as np

from faezip.faenet.cloth import ground_colour
from faezip.faenet.motif import Motif, principal
from faezip.photo.arrays import blur, length, luma, mix, ramp, to_lab

_LEAST_CONTRAST = 0.3  # between an ink and its ground


def on_ground(found: Motif, ground: np.ndarray) -> np.ndarray:
    """A source's print on a (3,) `ground`, which replaces its own."""
    tile, colours = found.tile, found.tile.reshape(-1, 3)
    if not found.cycles and principal(colours).var() < 0.96 * colours.var(0).sum():
        return _many_on_ground(tile, ground)
    cover, old, ink = _two_tones(tile)
    others = tile - mix(old, ink, cover[..., None])
    ink = (ink + 0.2 * (ink - old)).clip(0, 1)  # blur and averaging have dulled it
    crisp = 0.3 * cover + 0.7 * ramp(cover, 0.1, 0.9)
    return (mix(ground, _showing(ink, old, ground), crisp[..., None]) + others).clip(0, 1)


def in_ink_of(example: np.ndarray, tile: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """A `tile` of one ink on `ground`, with that ink trimmed to an `example` print's."""
    _, old, ink = _two_tones(example)
    return _inked(tile, ground, _showing(ink, old, ground))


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


def _two_tones(tile: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A print's (N, N) cover of ink, then its commoner and its rarer extreme tone."""
    tones = principal(tile.reshape(-1, 3)).reshape(tile.shape[:2])
    low, high = np.quantile(tones, [0.015, 0.985])
    cover = ((tones - low) / (high - low + 1e-6)).clip(0, 1)
    cover = 1 - cover if cover.mean() > 0.5 else cover
    return cover, tile[cover <= cover.min() + 0.1].mean(0), tile[cover >= cover.max() - 0.1].mean(0)


def _many_on_ground(tile: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """A many-coloured print's own ground is the colour of its calmest parts."""
    busy = blur(length(tile - blur(tile, 2)), 2)
    old = ground_colour(tile, busy <= np.quantile(busy, 0.4))
    away = length((to_lab(tile) - to_lab(old)) * np.array([0.7, 1, 1], np.float32))
    cover = ramp(away / max(float(np.quantile(away, 0.97)), 8), 0.15, 0.55)
    weights = cover**2 + 1e-9
    ink = (tile * weights[..., None]).sum((0, 1)) / weights.sum()
    if np.average(length(tile - ground), weights=weights) < _LEAST_CONTRAST:
        tile = _showing(ink, old, ground) + tile - ink
    vivid = tile + 0.25 * (tile - luma(tile)[..., None])  # a small photo's codec dulls fine colour
    return mix(ground, vivid, cover).clip(0, 1)
