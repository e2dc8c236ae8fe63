"""The flat cloth of a pattern edit: drawn by the model, then trimmed to suit the photo."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from faezip.faenet import inks, views
from faezip.faenet.attributes import COLOR, PATTERN
from faezip.faenet.decision import DecisionModule
from faezip.faenet.encoder import AttributeEncoder
from faezip.faenet.garment import Garment
from faezip.faenet.light import white_of
from faezip.faenet.motif import patch
from faezip.faenet.painter import Drawing, Painter, Watcher
from faezip.faenet.repertoire import Repertoire
from faezip.faenet.shade import trimmed
from faezip.faenet.views import SIZE, View
from faezip.photo.arrays import blur, length, mix, ramp, resized, spread

TILE = 0.36  # of the garment's size


@dataclass(frozen=True)
class Swatch:
    drawing: Drawing
    tile: np.ndarray  # (N, N, 3)
    ground: np.ndarray  # (3,) as drawn
    repeats: np.ndarray  # (2, 2): from x, y in garment sizes to tiles


@dataclass(frozen=True)
class Loom:
    """Makes the swatches of one edit, all on the colour that its `z` names."""

    painter: Painter
    encoder: AttributeEncoder
    decision: DecisionModule
    repertoire: Repertoire
    z: torch.Tensor

    def plain(self) -> Swatch:
        return self._drawn(self.decision.pool("pattern", "solid")[0], None)

    def named(self, label: str, watch: Watcher | None) -> Swatch:
        """The design that z names, whose pattern is `label`."""
        swatch = self._design(label, self.z[PATTERN], watch)
        if label == "floral":
            return _strewn(swatch)
        if label == "solid":
            return swatch
        return replace(swatch, tile=inks.legible(swatch.tile, swatch.ground))

    def borrowed(self, source: Garment, size: float, watch: Watcher | None) -> Swatch:
        """A print like the `source`'s, for a garment of `size` pixels."""
        label = str(source.as_source.labels["pattern"])
        if label in ("graphic", "other") or not len(self.decision.pool("pattern", label)):
            return self._redrawn(source, label, watch)
        if label == "floral":
            return _strewn(self._design(label, self.repertoire.bouquet(source), watch))
        match = self.repertoire.match(source.motif.spectrum, label, size)
        swatch = self._design(label, match.z, watch)
        tile = inks.in_ink_of(source.motif, swatch.tile, swatch.ground)
        if match.thinned:
            tile = inks.thinned(tile, swatch.ground)
        return replace(swatch, tile=tile, repeats=match.repeats)

    def _redrawn(self, source: Garment, label: str, watch: Watcher | None) -> Swatch:
        """A print too singular for z to name: invert the source's own, and sample it under z.

        Inversion holds on to some of the old ground colour, so that is trimmed to a plain swatch's.
        """
        cloth, repeats = patch(source.workspace.picture, source.seen.mask, label != "graphic")
        view, context = views.swatch(cloth), views.no_context()
        drawing = self.painter.redraw(View.CLOTH, view, context, source.as_source.z, self.z, watch)
        tile, ground = drawing.picture[..., :3], self.plain().ground
        bare = ramp(length(cloth - source.reading.ground), 0.25, 0.1)
        drift = spread(tile, bare**2 + 1e-6, 6) - ground
        return Swatch(drawing, (tile - bare[..., None] * drift).clip(0, 1), ground, repeats)

    def _design(self, label: str, z_pattern: torch.Tensor, watch: Watcher | None) -> Swatch:
        """An ink much like its ground can be lost in the noise, but a pool's first is bold."""
        swatch, pool = self._drawn(z_pattern, watch), self.decision.pool("pattern", label)
        blank = np.quantile(length(swatch.tile - swatch.ground), 0.98) < 0.15
        return self._drawn(pool[0], None) if blank and label != "solid" and len(pool) else swatch

    def _drawn(self, z_pattern: torch.Tensor, watch: Watcher | None) -> Swatch:
        z = self.z.clone()
        z[PATTERN] = z_pattern
        drawing = self.painter.draw(View.CLOTH, z, views.no_context(), watch)
        tile = drawing.picture[..., :3]
        gaps = length(tile - self.encoder.ground(z[COLOR]))
        ground = tile[gaps <= np.quantile(gaps, 0.2)].mean(0)
        return _seamless(Swatch(drawing, tile, ground, np.eye(2) / TILE))


def in_light(swatch: Swatch, picture: np.ndarray) -> Swatch:
    """With its inks in the `picture`'s light, and letting a little of the cloth through."""
    inked = ramp(length(swatch.tile - swatch.ground), 0.08, 0.4)
    lit = 0.9 * swatch.tile * white_of(picture) + 0.1 * swatch.ground
    return replace(swatch, tile=mix(swatch.tile, lit, inked))


def on_exact_ground(swatch: Swatch, old: np.ndarray, wanted: np.ndarray) -> Swatch:
    """With its ground, which has changed from the `old` colour, trimmed to the `wanted` one."""
    ground = trimmed(old, swatch.ground, wanted)
    bare = ramp(length(swatch.tile - swatch.ground), 0.4, 0.08)
    tile = swatch.tile + bare[..., None] * (ground - swatch.ground)
    return replace(swatch, tile=tile.clip(0, 1), ground=ground)


def _seamless(swatch: Swatch) -> Swatch:
    """Along each axis on which it repeats twice, its halves cover for each other's edges."""
    tile, own = swatch.tile, np.sin(np.pi * (np.arange(SIZE) + 0.5) / SIZE) ** 2
    for axis, weight in enumerate((own[:, None], own[None])):
        shifted = np.roll(tile, SIZE // 2, axis)
        if np.quantile(np.abs(shifted - tile).max(-1), 0.96) < 0.16:
            tile = mix(shifted, tile, weight)
    return replace(swatch, tile=tile)


def _strewn(swatch: Swatch) -> Swatch:
    """Flowers over a smaller, fainter tiling of themselves, and askew, to hide their rows."""
    large = np.tile(swatch.tile, (2, 2, 1))
    small = resized(np.tile(swatch.tile.swapaxes(0, 1), (3, 3, 1)), large.shape)
    inked = ramp(length(large - swatch.ground), 0.06, 0.16)
    tile = mix(mix(swatch.ground, small, 0.75 * ramp(blur(inked, 2), 0.4, 0.1)), large, inked)
    askew = np.array([[0.93, 0.37], [-0.37, 0.93]])
    return replace(swatch, tile=tile, repeats=askew @ swatch.repeats / 2.3)
