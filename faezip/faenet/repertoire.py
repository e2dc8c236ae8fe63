"""The prints that the denoiser can draw, found out by having it sketch them."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch

from faezip.faenet.attributes import ATTRIBUTES, COLOR, PATTERN
from faezip.faenet.decision import DecisionModule
from faezip.faenet.encoder import AttributeEncoder
from faezip.faenet.garment import Garment
from faezip.faenet.inks import palette, thinned, unlikeness
from faezip.faenet.painter import Painter
from faezip.faenet.spectra import Spectrum, likest, spectrum
from faezip.faenet.views import SIZE, View
from faezip.photo.arrays import luma

_NAVY = np.array([0.12, 0.15, 0.27], np.float32)


class Match(NamedTuple):
    z: torch.Tensor  # of the design
    thinned: bool  # whether its dots fit better at half their width
    repeats: np.ndarray  # (2, 2): from x, y in garment sizes to tiles


@dataclass(frozen=True)
class Repertoire:
    painter: Painter
    encoder: AttributeEncoder
    decision: DecisionModule
    _sketched: dict[str, list[np.ndarray]] = field(default_factory=dict)
    _measured: dict[str, list[Spectrum]] = field(default_factory=dict)

    def match(self, source: Spectrum, label: str, size: float) -> Match:
        """The design of a pattern that is most like a `source`, for a garment of `size` pixels."""
        pool = self.decision.pool("pattern", label)
        row, repeats = likest(source, self._spectra(label), size, label == "dotted")
        return Match(pool[row % len(pool)], row >= len(pool), repeats)

    def bouquet(self, source: Garment) -> torch.Tensor:
        """The z of the floral design whose inks are most like a `source`'s."""
        wanted = palette(source.workspace.picture[source.seen.mask], source.reading.ground)
        drawn = (palette(tile.reshape(-1, 3), _NAVY) for tile in self._sketches("floral"))
        row = np.argmin([unlikeness(wanted, inks) for inks in drawn])
        return self.decision.pool("pattern", "floral")[row]

    def _spectra(self, label: str) -> list[Spectrum]:
        """Of each design in a pattern's pool, and for dots then of each thinned."""
        if label not in self._measured:
            tiles = self._sketches(label)
            if label == "dotted":
                tiles = tiles + [thinned(tile, np.median(tile, (0, 1))) for tile in tiles]
            self._measured[label] = [spectrum(luma(tile), SIZE) for tile in tiles]
        return self._measured[label]

    def _sketches(self, label: str) -> list[np.ndarray]:
        if label not in self._sketched:
            pool = self.decision.pool("pattern", label)
            z = torch.zeros(len(pool), len(ATTRIBUTES), pool.shape[1])
            z[:, COLOR], z[:, PATTERN] = self.encoder.z_of_colour(_NAVY, "navy"), pool
            self._sketched[label] = [view[..., :3] for view in self.painter.sketches(View.CLOTH, z)]
        return self._sketched[label]
