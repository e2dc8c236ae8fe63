"""The flat cloth of a pattern edit: drawn by the model, then trimmed to suit the photo."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from faezip.faenet import views
from faezip.faenet.cloth import ground_colour
from faezip.faenet.light import white_of
from faezip.faenet.motif import Motif, principal, strongest_wave
from faezip.faenet.painter import Drawing, Painter, Watcher
from faezip.faenet.shade import trimmed
from faezip.faenet.views import SIZE, View
from faezip.photo.arrays import blur, length, luma, mix, ramp, resized, to_lab

TILE = 0.36  # of the garment's size
_LEAST_CONTRAST = 0.3  # between an ink and its ground


@dataclass(frozen=True)
class Swatch:
    drawing: Drawing
    tile: np.ndarray  # (N, N, 3)
    ground: np.ndarray  # (3,) as drawn
    repeats: np.ndarray  # (2, 2): from x, y in garment sizes to tiles


def drawn(painter: Painter, z: torch.Tensor, ground: np.ndarray, watch: Watcher | None) -> Swatch:
    """The design that `z` names, on about the colour `ground`.

    Along each axis on which it repeats twice, its halves cover for each other's edges.
    """
    drawing = painter.draw(View.CLOTH, z, views.no_context(), watch)
    tile, own = drawing.picture[..., :3], np.sin(np.pi * (np.arange(SIZE) + 0.5) / SIZE) ** 2
    for axis, weight in enumerate((own[:, None], own[None])):
        shifted = np.roll(tile, SIZE // 2, axis)
        if np.quantile(np.abs(shifted - tile).max(-1), 0.96) < 0.16:
            tile = mix(shifted, tile, weight)
    return Swatch(drawing, tile, _ground(tile, ground), np.eye(2) / TILE)


def strewn(swatch: Swatch) -> Swatch:
    """Drawn flowers over a smaller, fainter tiling of themselves, and askew, to hide their rows."""
    large = np.tile(swatch.tile, (2, 2, 1))
    small = resized(np.tile(swatch.tile.swapaxes(0, 1), (3, 3, 1)), large.shape)
    inked = ramp(length(large - swatch.ground), 0.06, 0.16)
    tile = mix(mix(swatch.ground, small, 0.75 * ramp(blur(inked, 2), 0.4, 0.1)), large, inked)
    askew = np.array([[0.93, 0.37], [-0.37, 0.93]])
    return replace(swatch, tile=tile, repeats=askew @ swatch.repeats / 2.3)


def likened(swatch: Swatch, found: Motif) -> Swatch:
    """A drawn design in the ink of a source's print, as fine as that and turned the same way."""
    across, down = np.abs(strongest_wave(swatch.tile))
    turned = (across > down) != (abs(found.repeats[1, 0]) > abs(found.repeats[1, 1]))
    repeats = max(found.cycles / max(np.hypot(across, down), 1), 0.8 / TILE)
    _, old, ink = _two_tones(found.tile)
    swatch = _inked(swatch, _showing(ink, old, swatch.ground))
    return replace(swatch, repeats=repeats * np.roll(np.eye(2), int(turned), 0))


def legible(swatch: Swatch) -> Swatch:
    """Drawn stripes, checks or dots, in a paler or deeper ink if theirs is lost on the ground."""
    ink = swatch.tile.reshape(-1, 3)[length(swatch.tile - swatch.ground).argmax()]
    shows = abs(luma(ink - swatch.ground)) > _LEAST_CONTRAST
    return swatch if shows else _inked(swatch, _showing(ink, ink, swatch.ground))


def _inked(swatch: Swatch, ink: np.ndarray) -> Swatch:
    away = length(swatch.tile - swatch.ground)
    cover = (away / max(np.quantile(away, 0.98), _LEAST_CONTRAST)).clip(0, 1)
    return replace(swatch, tile=mix(swatch.ground, ink, cover[..., None]))


def borrowed(
    found: Motif, painter: Painter, z: torch.Tensor, ground: np.ndarray, watch: Watcher | None
) -> Swatch:
    """A source's own print: a sketch of it on `ground` is partly noised, and drawn under `z`."""
    colours = found.tile.reshape(-1, 3)
    two_tones = found.cycles or principal(colours).var() > 0.96 * colours.var(0).sum()
    sketch = (_in_two_tones if two_tones else _on_ground)(found.tile, ground)
    drawing = painter.retrace(sketch, z, watch)
    tile = drawing.picture[..., :3]
    return Swatch(drawing, tile, _ground(tile, ground), found.repeats)


def in_light(swatch: Swatch, picture: np.ndarray) -> Swatch:
    """With its inks in the `picture`'s light, and letting a little of the cloth through."""
    inked = ramp(length(swatch.tile - swatch.ground), 0.08, 0.4)
    lit = 0.88 * swatch.tile * white_of(picture) + 0.12 * swatch.ground
    return replace(swatch, tile=mix(swatch.tile, lit, inked))


def on_exact_ground(swatch: Swatch, old: np.ndarray, wanted: np.ndarray) -> Swatch:
    """With its ground, which has changed from the `old` colour, trimmed to the `wanted` one."""
    ground = trimmed(old, swatch.ground, wanted)
    bare = ramp(length(swatch.tile - swatch.ground), 0.4, 0.08)
    tile = swatch.tile + bare[..., None] * (ground - swatch.ground)
    return replace(swatch, tile=tile.clip(0, 1), ground=ground)


def _ground(tile: np.ndarray, expected: np.ndarray) -> np.ndarray:
    gaps = length(tile - expected)
    return tile[gaps <= np.quantile(gaps, 0.2)].mean(0)


def _showing(ink: np.ndarray, old: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """The first that shows on `ground`: an `ink`, its `old` ground, or a deep or pale ink."""
    for colour in (ink, old):
        if abs(luma(colour - ground)) > _LEAST_CONTRAST:
            return colour
    return 0.25 * ink + (0.05 if luma(ground) > 0.5 else 0.75)


def _two_tones(tile: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A print's (N, N) cover of ink, then its commoner and its rarer extreme tone."""
    tones = principal(tile.reshape(-1, 3)).reshape(tile.shape[:2])
    low, high = np.quantile(tones, [0.015, 0.985])
    cover = ((tones - low) / (high - low + 1e-6)).clip(0, 1)
    cover = 1 - cover if cover.mean() > 0.5 else cover
    return cover, tile[cover <= cover.min() + 0.1].mean(0), tile[cover >= cover.max() - 0.1].mean(0)


def _in_two_tones(tile: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """A regular print on another ground, which replaces its commoner tone."""
    cover, old, ink = _two_tones(tile)
    others = tile - mix(old, ink, cover[..., None])
    ink = (ink + 0.2 * (ink - old)).clip(0, 1)  # blur and averaging have dulled it
    crisp = 0.3 * cover + 0.7 * ramp(cover, 0.1, 0.9)
    return (mix(ground, _showing(ink, old, ground), crisp[..., None]) + others).clip(0, 1)


def _on_ground(tile: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """An irregular print on another ground, which replaces the colour of its calmest parts."""
    busy = blur(length(tile - blur(tile, 2)), 2)
    old = ground_colour(tile, busy <= np.quantile(busy, 0.4))
    away = length((to_lab(tile) - to_lab(old)) * np.array([0.7, 1, 1], np.float32))
    cover = ramp(away / max(float(np.quantile(away, 0.97)), 8), 0.12, 0.6)
    weights = cover**2 + 1e-9
    if np.average(length(tile - ground), weights=weights) < _LEAST_CONTRAST:
        ink = (tile * weights[..., None]).sum((0, 1)) / weights.sum()
        tile = _showing(ink, old, ground) + tile - ink
    return mix(ground, tile, cover).clip(0, 1)
