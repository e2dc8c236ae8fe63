"""A print on another ground: its own colours stay, and its tones follow the ground's."""

import cv2
import numpy as np

from faezip.faenet.cloth import colourfulness, off_hue
from faezip.photo.arrays import blur, length, luma, mix, per_channel, ramp, spread
from faezip.photo.matte import unmix

_LEAST_CONTRAST = 0.14  # in luma, for an ink to show on its ground


def colourway(
    picture: np.ndarray, mask: np.ndarray, old: np.ndarray, dyed: np.ndarray, colour: np.ndarray
) -> np.ndarray:
    """`picture`'s print on a ground that has turned from the (H, W, 3) `old` to the (3,) `colour`.

    `dyed` is the new cloth, darkened wherever the picture is. Every weight changes gradually with a
    pixel's colour, since any threshold would cut blotches out of folds and soft-edged prints.
    """
    grey, ground, level = luma(picture), luma(old), float(luma(colour))
    tint = off_hue(blur(picture, 0.5), old)
    strongest = blur(cv2.dilate(tint, np.ones((3, 3))), 0.8)
    cast = 0.6 + 0.7 * ramp(grey / (ground + 1e-3), 0.9, 0.65)  # a shadow takes the room's colour
    coloured = ((tint - cast) / np.maximum(0.85 * strongest - cast, 1.1)).clip(0, 1)
    share = coloured[mask].mean()
    darkest, palest = np.quantile(grey[mask], [0.02, 0.98])

    above, below = 1.12 * ground + 0.06, 0.72 * ground - 0.02
    pale = ((grey - above) / np.maximum(palest - above, 0.2)).clip(0, 1)
    coloured = np.maximum(coloured, pale * ramp(tint, 0.5, 1.3))
    ink = np.clip(level + 0.35, palest, max(palest, 0.9))
    if ink - level < _LEAST_CONTRAST and share < 0.5 * pale[mask].mean():
        ink = 0.2
    front = mix(dyed, ink + 0.06 * (colour - level), pale)
    tints = picture - old - per_channel(grey - ground)
    front += per_channel(1.3 * pale * ramp(colourfulness(old), 0.2, 0.08)) * tints
    if level < 0.1 + _LEAST_CONTRAST and np.median(below[mask]) - darkest > 0.22:
        dark = ((below - grey) / np.maximum(below - darkest, 0.2)).clip(0, 1)
        if dark[mask].mean() > max(2 * share, 0.03):
            front = mix(front, 0.72, ramp(dark, 0.2, 1))  # the faintest are folds
    # Where no one colour holds the garment, its coloured inks take on the new one too.
    # At an ink's edge the picture still holds some of the old ground, and the ink's hue bleeds on.
    inks = spread(picture, cv2.pow(coloured, 4) * length(picture - old).clip(0, 0.5) + 1e-6, 1.5)
    coloured = np.minimum(coloured, 1.25 * unmix(picture, inks, old))
    inks = mix(inks, picture, coloured**2)
    return mix(front, inks, coloured * (1 - 0.85 * ramp(share, 0.35, 0.55)))
