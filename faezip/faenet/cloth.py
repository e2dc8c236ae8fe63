"""Take a garment's picture apart into its ground colour, the prints on it, and its shading.

Shading is the log of how much brighter a pixel is than the cloth's own colour. `dye` is the one
way back: a colour or a print, under that shading.
"""

from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from faezip.photo.arrays import (
    blur,
    brightest,
    dot,
    luma,
    mix,
    ramp,
    resized,
    signed_distance,
    spread,
    to_lab,
)
from faezip.photo.matte import unmix
from faezip.photo.pieces import Pieces

_FLARE = 0.1  # the light that even black cloth returns; it keeps ratios of dark pixels steady


@dataclass(frozen=True)
class Cloth:
    ground: np.ndarray  # (3,) the commonest colour
    lit: np.ndarray  # (H, W, 3) that colour, as the room lights it from place to place
    cover: np.ndarray  # (H, W) how much of each pixel is that cloth, and not print or button
    bare: np.ndarray  # (H, W, 3) the picture with the cloth carried on under every print
    shading: np.ndarray  # (H, W) of `bare`


def ground_colour(picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The (3,) commonest colour under a boolean mask, counting its lit and shaded parts as one."""
    places = np.flatnonzero(mask)
    pixels = picture.reshape(-1, 3)[
        places[np.random.default_rng(0).integers(len(places), size=1200)]
    ]
    lab = to_lab(pixels) * np.array([0.6, 1, 1], np.float32)
    nearness = np.exp(-sum((axis[:100, None] - axis) ** 2 for axis in lab.T) / 150)
    weights = nearness[nearness.sum(1).argmax()]
    weights = np.exp(-((lab - np.average(lab, 0, weights)) ** 2).sum(-1) / 200)
    return np.average(pixels, 0, weights).astype(np.float32)


def dye(colour: np.ndarray, shading: np.ndarray) -> np.ndarray:
    """A (3,) colour or an (H, W, 3) print under (H, W) shading.

    Highlights are mostly white, and roll off below it. Shadows are lit by the cloth around them, so
    they deepen in hue: yellow's are ochre, not olive.
    """
    colour, gain = colour.astype(np.float32, copy=False), np.exp(shading, dtype=np.float32) - 1
    darker, paler = gain.clip(-1, 0), gain.clip(0, np.inf)
    grey, strongest, channels = luma(colour), brightest(colour), []
    white, middle = 0.75 * grey + _FLARE, 0.4 * strongest + 0.6 * grey
    bounce = 0.7 * (1 + darker) / (strongest + _FLARE)
    for value in np.moveaxis(colour, -1, 0).copy():
        room = np.clip(1 - value, 0.01, np.inf)
        highlight = np.tanh((value / 4 + white) * paler / room) * room
        shadow = ((middle - value) * value * bounce + value + _FLARE) * darker
        channels.append(highlight + shadow + value)
    return cv2.merge(channels)


def shading_of(picture: np.ndarray, colour: np.ndarray) -> np.ndarray:
    return np.log((luma(picture).clip(0) + _FLARE) / (luma(colour) + _FLARE))


def off_hue(picture: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """(H, W): how unlike any tint or shade of an (H, W, 3) `ground` each pixel is; 1 is doubt."""
    (tone, a, b), (level, own_a, own_b) = cv2.split(to_lab(picture)), cv2.split(to_lab(ground))
    chroma = own_a**2 + own_b**2
    weakest = 0.55 * np.minimum(tone / (level + 1), (100 - tone) / (101 - level))
    along = ((a * own_a + b * own_b) / (chroma + 1e-3)).clip(weakest, 1.45)
    return cv2.magnitude(a - along * own_a, b - along * own_b) / (7 + 0.15 * np.sqrt(chroma))


def _as_lit(picture: np.ndarray, mask: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """(H, W, 3): the (3,) `ground`, followed through gradual changes of the light and its cast."""
    step = max(round(np.sqrt(mask.sum()) / 70), 1)
    pixels, inside = picture[::step, ::step].copy(), mask[::step, ::step]
    lab, lit = to_lab(pixels), np.broadcast_to(ground, pixels.shape)
    for _ in range(5):
        gaps = (lab - to_lab(lit)) * np.array([0.6, 1, 1], np.float32)
        alike = inside * np.exp(-dot(gaps, gaps) / 60)
        lit = spread(mix(lit, pixels, alike / (alike + 0.01)), alike + 0.01, 4.5)
    return resized(lit, mask.shape)


def colourfulness(picture: np.ndarray) -> np.ndarray:
    """(H, W): 0 for any grey."""
    channels = cv2.split(picture)
    return reduce(np.maximum, channels) - reduce(np.minimum, channels)


def _distinct(unlike: np.ndarray) -> np.ndarray:
    """(H, W) in [0, 1]: the patches of `unlike` whose mean is well over 1.

    Each is kept or dropped whole. One that barely passes is sheen or a cast of the light.
    """
    patches = Pieces(unlike > 0.8)
    return ramp(unlike, 0.8, 1.3) * patches.chosen(patches.means(unlike.clip(0, 3)) > 1.35)


def separate(picture: np.ndarray, mask: np.ndarray, solid: bool) -> Cloth:
    """The cloth under a boolean `mask`. On a `solid` garment, darker and duller still counts."""
    size = float(np.sqrt(mask.sum()))
    depth = signed_distance(mask)
    inner = depth > min(0.006 * size + 0.7, depth.max() / 2)
    ground = ground_colour(picture, inner)
    smooth, lit = blur(picture, size / 450), _as_lit(picture, inner, ground)
    lighter, tint = shading_of(smooth, lit), off_hue(smooth, lit)
    if solid:
        duller = (colourfulness(lit) - colourfulness(smooth)).clip(0) * ramp(lighter, 0, 0.2)
        paler = cv2.magnitude(lighter.clip(0) / 0.7, duller / 0.28)
        alike = 1 - _distinct(inner * np.maximum(tint / 1.6, paler))
    else:
        dark = float(ramp(luma(ground), 0.4, 0.1))  # sheen shows most on dark cloth
        alike = ramp(tint, 1.8, 1.0) * ramp(lighter - 0.2 * dark, 0.38, 0.2)
        alike *= ramp(lighter, -0.55, -0.33)

    pure = cv2.erode(mix(1, alike, inner), np.ones((3, 3))) * inner
    bare = mix(spread(picture, pure**2 + np.float32(1e-6) * inner, size / 150), picture, pure)
    # At a print's edge a pixel is part cloth and part ink.
    marks = picture - bare
    strength = (1 - alike) * inner * dot(marks, marks)
    ink = spread(picture, (20 * strength**2).clip(0, 1) + np.float32(1e-7) * inner, 1.0)
    edge = np.maximum(unmix(picture, bare, ink), pure)
    cover = mix(alike, edge, cv2.dilate(alike, np.ones((5, 5))))
    cover = mix(spread(cover, inner.astype(np.float32), 1.5), cover, inner)
    return Cloth(ground, lit, cover, bare, shading_of(bare, ground))


def folds(shading: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """`shading` without the room's uneven light, or the glare of tags and buttons."""
    lighting = spread(shading, mask.astype(np.float32), np.sqrt(mask.sum()) / 9)
    return (shading - lighting).clip(-1.2, 0.3)
