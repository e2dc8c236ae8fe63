"""Made-up prints, for training only: real stripes, checks and flowers are too few and too creased.

Each design is one 128² tile that repeats seamlessly and can be printed on any ground colour.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import product

import cv2
import numpy as np

from faezip.faenet.views import SIZE
from faezip.photo.arrays import luma, mix, resized

_FINE = 4 * SIZE  # tiles are drawn large and reduced
_WHITE, _BLACK = (0.92, 0.91, 0.88), (0.09, 0.09, 0.11)
_NAVY, _RED, _SKY, _GOLD = (
    (0.12, 0.16, 0.33),
    (0.68, 0.13, 0.16),
    (0.6, 0.74, 0.9),
    (0.92, 0.76, 0.3),
)

#: Each ink has a pale form for dark grounds and a deep form for pale ones.
_INKS = [(_WHITE, _BLACK), (_WHITE, _NAVY), (_SKY, _RED), (_GOLD, _NAVY)]
_PETALS = [
    [(0.9, 0.42, 0.52), (0.97, 0.8, 0.8)],
    [(0.8, 0.14, 0.18), (0.96, 0.93, 0.86)],
    [(0.97, 0.95, 0.9), (0.95, 0.74, 0.22)],
    [(0.38, 0.5, 0.85), (0.88, 0.62, 0.8)],
]


@dataclass(frozen=True)
class Design:
    label: str
    on_dark: np.ndarray  # (128, 128, 4): premultiplied ink, then its coverage
    on_pale: np.ndarray

    def on(self, ground: np.ndarray) -> np.ndarray:
        """The (128, 128, 3) tile on a (3,) ground colour."""
        ink = self.on_pale if luma(ground) > 0.52 else self.on_dark
        return ink[..., :3] + ground * (1 - ink[..., 3:])


@cache
def designs() -> list[Design]:
    blank = np.zeros((SIZE, SIZE, 4), np.float32)
    flowers = [_flowers(seed) for seed in range(8)]
    return [
        Design("solid", blank, blank),
        *(_inked("striped", cover, ink) for cover, ink in _stripes()),
        *(_inked("checked", cover, ink) for cover, ink in _checks()),
        *(_inked("dotted", cover, ink) for cover, ink in _dots()),
        *(Design("floral", tile, tile) for tile in flowers),
    ]


def _inked(label: str, cover: np.ndarray, ink: int) -> Design:
    cover = resized(cover.astype(np.float32), (SIZE, SIZE))[..., None]
    return Design(label, *(cover * np.array([*form, 1], np.float32) for form in _INKS[ink]))


def _bands(count: int, *spans: tuple[float, float]) -> np.ndarray:
    """Level bands, `count` times a tile, over each (start, width) of their period."""
    phase = (np.arange(_FINE) * count / _FINE) % 1
    profile = sum((phase - start) % 1 < width for start, width in spans)
    return np.repeat(np.asarray(profile, float)[:, None], _FINE, 1)


def _stripes() -> list[tuple[np.ndarray, int]]:
    level = [_bands(n, (0.2, width)) for n, width in product((2, 4, 6, 8), (0.22, 0.42))]
    level.append(_bands(2, (0.1, 0.2), (0.38, 0.06), (0.96, 0.06)))
    upright = [_bands(n, (0.2, width)).T for n, width in ((4, 0.4), (6, 0.18), (8, 0.36))]
    every = level + upright
    return [(cover, 0) for cover in every] + [(c, 1 + i % 3) for i, c in enumerate(every[1:])]


def _checks() -> list[tuple[np.ndarray, int]]:
    warps = [
        *(_bands(n, (0.2, 0.4)) for n in (2, 4, 6)),
        *(1.5 * _bands(n, (0.3, 0.12)) for n in (2, 4)),
        0.8 * _bands(2, (0.1, 0.34)) + 1.4 * _bands(2, (0.7, 0.05)),
        0.9 * _bands(1, (0.1, 0.13), (0.3, 0.13)) + 1.3 * _bands(1, (0.66, 0.03), (0.82, 0.03)),
        1.2 * _bands(2, (0.1, 0.08), (0.26, 0.08), (0.42, 0.08)),
    ]
    woven = [np.minimum((warp + warp.T) / 2, 1) for warp in warps]
    return [(cover, 0) for cover in woven] + [(c, 1 + i % 3) for i, c in enumerate(woven)]


def _dots() -> list[tuple[np.ndarray, int]]:
    covers = []
    for count, radius in ((2, 0.12), (2, 0.19), (3, 0.15), (4, 0.11), (4, 0.17)):
        phase = np.arange(_FINE) * count / _FINE
        gaps = [(phase + shift) % 1 - 0.5 for shift in (0.25, 0.75)]
        covers.append(np.minimum(*(np.hypot(gap[:, None], gap) for gap in gaps)) < radius)
    return [(cover, 0) for cover in covers] + [(c, 1 + i % 3) for i, c in enumerate(covers)]


def _flowers(seed: int) -> np.ndarray:
    """Blooms among leaves and buds, wrapped round the tile's edges."""
    rng = np.random.default_rng(seed)
    canvas = np.zeros((_FINE, _FINE, 4), np.float32)

    def shape(points: np.ndarray, colour: np.ndarray, rim: float) -> None:
        for shift in product((-_FINE, 0, _FINE), repeat=2):
            polygon = [np.round(points * _FINE + shift).astype(np.int32)]
            cv2.fillPoly(canvas, polygon, (*map(float, colour), 1.0))
            cv2.polylines(canvas, polygon, True, (*map(float, colour * rim), 1.0), 4)

    large = seed < 4
    centres = [[0.25, 0.27], [0.74, 0.76], [0.76, 0.24], [0.24, 0.78]]
    if not large:
        centres = [[(0.1 + 0.2 * i) % 1, (0.1 + 0.4 * i) % 1] for i in range(5)]
    radii = [0.19, 0.17, 0.09, 0.1] if large else [0.125, 0.1, 0.12, 0.09, 0.11]
    blooms = list(zip(np.array(centres) + rng.normal(0, 0.02, (len(radii), 2)), radii, strict=True))
    for centre, radius in blooms:
        for angle in rng.uniform(0, 6.3) + np.array([0, 0.8, 3.3])[: 2 + (radius > 0.11)]:
            green = np.array([0.27, 0.47, 0.28]) * rng.uniform(0.75, 1.35)
            for half, tone in ((0.17, 1.0), (0.03, 0.75)):
                shape(_petal(centre, angle, 1.75 * radius, half, pointed=True), green * tone, 0.75)
    for index, (centre, radius) in enumerate(blooms):
        colour = np.array(_PETALS[seed % 4][index % 3 == 2 or index == 3])
        _bloom(shape, centre, radius, colour, (seed + seed // 4 + (radius < 0.101)) % 3, rng)
    return resized(canvas, (SIZE, SIZE))


def _bloom(
    shape: Callable[[np.ndarray, np.ndarray, float], None],
    centre: np.ndarray,
    radius: float,
    colour: np.ndarray,
    kind: int,
    rng: np.random.Generator,
) -> None:
    """A rose, a five-petalled blossom or a daisy: whorls of (petals, length, half-width)."""
    whorls = [
        [(6, 1.0, 0.42), (5, 0.72, 0.48), (4, 0.45, 0.55)],
        [(5, 1.0, 0.4), (5, 0.5, 0.25)],
        [(10, 1.05, 0.17)],
    ][kind]
    for depth, (count, length, half) in enumerate(whorls):
        for angle in rng.uniform(0, 6.3) + np.arange(count) * 2 * np.pi / count:
            tone = mix(colour, colour**2.2, np.array(0.35 * depth)) * rng.uniform(0.92, 1.04)
            petal = _petal(centre, angle, length * radius * rng.uniform(0.9, 1.1), half)
            shape(petal, tone.clip(0, 1), 0.72)
    turn = np.linspace(0, 2 * np.pi, 20)
    heart = np.array([0.93, 0.7, 0.15]) if kind else 0.6 * colour**2
    shape(centre + 0.19 * radius * np.column_stack([np.cos(turn), np.sin(turn)]), heart, 0.65)


def _petal(
    centre: np.ndarray, angle: float, length: float, half: float, pointed: bool = False
) -> np.ndarray:
    along = np.linspace(0, 1, 24)
    wide = half * np.sin(np.pi * along**1.5) ** (1 if pointed else 0.55)
    points = np.concatenate([along + 1j * wide, (along - 1j * wide)[::-1]])
    points = length * np.exp(1j * angle) * points
    return centre + np.column_stack([points.real, points.imag])
