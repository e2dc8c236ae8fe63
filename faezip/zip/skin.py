"""A close-up's skin, and the hair that an edit lays over it."""

import cv2
import numpy as np

from faezip.photo.arrays import blur, dot, length, luma, mix, per_channel, ramp
from faezip.photo.frame import Frame
from faezip.zip.regions import skin_masks

_FLARE = 0.04  # keeps ratios of dark pixels steady
_HAIR = 1 / 450  # the width of a tuft, in frame sides
_SHADE = 0.009  # whatever is finer shows through hair, in frame sides
_TURNS = (25, 140, 260)  # degrees


def find_skin(close_up: np.ndarray) -> np.ndarray:
    """(size, size) in [0, 1]: how like the cheeks each place is, in their light or near it."""
    tones = _tones(close_up + _FLARE, 1 / 150)
    cheeks = skin_masks(len(close_up))[1:].sum(0).numpy()
    cheeks = cheeks >= 0.5 * cheeks.max()
    tones -= np.median(tones[cheeks], 0)
    paler = luma(tones)
    shaded, lit = np.quantile(paler[cheeks], [0.1, 0.9]).tolist()
    alike = ramp(length(tones - per_channel(paler)), 0.42, 0.22)
    return blur(alike * ramp(paler - lit, 0.45, 0.15) * ramp(paler - shaded, -1.1, -0.6), 1)


def overlaid(close_up: np.ndarray, change: np.ndarray) -> np.ndarray:
    """A (size, size, 3) `change` that draws hair, as a shade: a jaw and a lip keep their edges."""
    shade = _tones(close_up + change, _SHADE) - _tones(close_up, _SHADE)
    shade -= per_channel((luma(shade) - 0.03).clip(0))
    return _of_one_colour(close_up, (close_up + _FLARE) * np.expm1(shade))


def _of_one_colour(close_up: np.ndarray, change: np.ndarray) -> np.ndarray:
    """`change` in the skin's own hue, and as rich as it was on average."""
    before, after = luma(close_up), luma(close_up + change)
    tint = (close_up - per_channel(before)) * per_channel((after + _FLARE) / (before + _FLARE))
    thick, drawn = darkened(close_up, change), close_up + change - per_channel(after)
    richer = (thick * dot(drawn, tint)).sum() / ((thick * dot(tint, tint)).sum() + 1e-6)
    return per_channel(after) + mix(tint, np.clip(richer, 0.9, 2) * tint, thick) - close_up


def darkened(close_up: np.ndarray, change: np.ndarray) -> np.ndarray:
    """(size, size) in [0, 1]: how thickly a `change` covers what was there."""
    before, after = (_tones(luma(x), 1 / 110) for x in (close_up, close_up + change))
    return ramp(before - after, 0.05, 0.4)


def untinted(close_up: np.ndarray, change: np.ndarray) -> np.ndarray:
    """`change` without the faint green or blue that noise leaves in a dark lens or beard."""
    old, new = (x - per_channel(luma(x)) for x in (blur(close_up, 2), close_up + change))
    stray = new - per_channel((dot(new, old) / (dot(old, old) + 1e-5)).clip(0)) * old
    return change - mix(0, stray, darkened(close_up, change) * ramp(length(stray), 0.12, 0.06))


def bristles(picture: np.ndarray, place: Frame) -> np.ndarray:
    """(H, W) of unit strength: a `picture`'s grain, at the size of hair on the face at `place`.

    A latent holds where hair grows and how dark it is, but no single hair. Turned copies are
    summed, or the grain would show a JPEG's grid.
    """
    grey, width = luma(picture), _HAIR * place.side
    fine = blur(grey, width) - blur(grey, 3.4 * width)
    fine /= np.sqrt(blur(fine**2, 5 * width)) + 1e-4
    centre, total = place.to_picture(np.array([0.5, 0.6])).tolist(), np.zeros_like(fine)
    for angle in _TURNS:
        turn = cv2.getRotationMatrix2D(centre, angle, 1)
        total += cv2.warpAffine(
            fine, turn, fine.shape[::-1], flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT
        )
    total = cv2.GaussianBlur(total, (0, 0), sigmaX=0.6 * width, sigmaY=1.4 * width)
    return total / (total.std() + 0.01)


def _tones(picture: np.ndarray, softness: float) -> np.ndarray:
    return np.log(blur(picture, softness * len(picture)).clip(0) + _FLARE)
