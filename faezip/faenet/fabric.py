"""A garment's own cloth, carried on to where a new sleeve or neck needs it."""

import cv2
import numpy as np

from faezip.faenet.body import filled
from faezip.faenet.scene import Scene
from faezip.photo.arrays import (
    blur,
    length,
    luma,
    mix,
    per_channel,
    ramp,
    resized,
    rough_distance,
    spread,
)
from faezip.photo.quilt import quilt


def carried_on(scene: Scene, hole: np.ndarray) -> np.ndarray:
    """(H, W, 3): in the boolean `hole`, the garment's print, or else its weave and fine creases."""
    cloth, size = scene.cloth, scene.size
    inner = scene.depth > 0.02 * size
    source = inner & ~hole if (inner & ~hole).sum() > 0.1 * size**2 else inner
    if scene.printed_all_over:
        blocks = scene.pattern == "other"  # may be fields of colour, which must not run together
        tone = spread(scene.picture, source, (0.05 if blocks else 0.2) * size)
        ink = scene.picture - tone
        return tone + quilt(ink, hole, _typical(scene, ink, source), 0.22 * size)
    plain = ramp(blur(cloth.cover, 0.01 * size), 0.9, 0.99)
    lit = source * plain * ramp(np.abs(scene.folds), 0.4, 0.15) + np.float32(1e-6) * inner
    near, far = (spread(cloth.bare, lit, share * size) for share in (0.045, 0.2))
    tone = mix(far, near, ramp(rough_distance(source), -0.4 * size, 0))
    creases = cloth.bare - spread(cloth.bare, inner, 0.032 * size)
    busy, calm = blur(luma(creases) ** 2, 0.01 * size + 1), source & (plain > 0.5)
    if calm.any():  # no pocket, seam, button or faint lettering
        usual = np.quantile(busy[calm][::7], 0.5 if scene.pattern == "solid" else 0.3)
        calm &= busy <= 4.5 * usual + 1e-6
    return tone + quilt(creases, hole, calm, 0.15 * size)


def _typical(scene: Scene, ink: np.ndarray, source: np.ndarray) -> np.ndarray:
    """Of a boolean `source`, the torso, where a print runs straight, without any one-off motif."""
    torso = source & (filled(scene.body.frame(-0.5, 0, 1, 4).corners[[0, 1, 3, 2]], ink.shape) > 0)
    source = torso if torso.sum() > 0.25 * scene.size**2 else source
    bold = blur(length(ink), 0.035 * scene.size)
    return source & (bold < 1.7 * np.quantile(bold[source], 0.6)) if source.any() else source


def for_neck(scene: Scene, hole: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """The same around a drawn neck, whose `parts` are cut separately from the body."""
    flat, body = carried_on(scene, hole), scene.body
    piece, reverse = ramp(parts, 0.4, 0.6), ramp(parts, 1.4, 1.6)
    if scene.printed_all_over:  # the print breaks at a seam, and is faint on the reverse
        tone = spread(flat, hole, 0.1 * scene.size)
        other = _moved(scene, mix(tone, flat, hole | (scene.depth > 2)), _ACROSS)
        other = mix(other, tone, 0.6 * reverse)
        return mix(flat, other, piece)
    if scene.pattern != "solid":
        return flat
    # A zip or a placket runs on up to the new neck, as its own reflection.
    heights = np.linspace(0, 0.8, 81)
    bottom = heights[body.look_up(heights[:, None] * [0, 1], hole)].max(initial=0)
    reflection = np.array([[1, 0, 0], [0, -1, 2 * bottom]])
    below = _moved(scene, scene.picture, reflection)
    strip = body.frame(-0.1, -1, 0.2, 2).paste(_STRIP, hole.shape) * (1 - piece)
    strip *= ramp(_moved(scene, scene.depth, reflection), 0.04 * scene.size, 0.08 * scene.size)
    step = spread(below - flat, (strip > 0.02) & (strip < 0.6) & hole, 0.05 * scene.size)
    behind = np.maximum.accumulate(reverse[::-1])[::-1]  # the opening, and all above it
    line = per_channel(piece * (1 - behind)) * _front_line(scene, bottom)
    return flat + per_channel(strip) * (below - flat - step) + line


def _front_line(scene: Scene, top: float) -> np.ndarray:
    """(H, W, 3): what runs all the way down the chest from `top`. A logo or a button does not."""
    body, side = scene.body, 2 * len(_STRIP)
    across = np.median(body.frame(-0.1, top, 0.2, 0.6).cut(scene.picture, side), 0)
    line = np.tile(across - np.median(across, 0), (side, 1, 1))
    return body.frame(-0.1, -1, 0.2, 2).paste(
        mix(0, line, resized(_STRIP, line.shape)), scene.mask.shape
    )


_ACROSS = np.array([[-0.85, 0, 0], [0, 0.9, 0.045]])  # to the other side of the neck, and lower
_STRIP = np.tile(ramp(np.abs(np.linspace(-1, 1, 32)), 1, 0.5), (32, 1))


def _moved(scene: Scene, picture: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """At each body point, what `picture` shows at the one to which the (2, 3) `matrix` takes it."""
    axes, matrix = (np.vstack([m, [0, 0, 1]]) for m in (scene.body.axes.matrix, matrix))
    return cv2.warpAffine(
        picture,
        (axes @ matrix @ np.linalg.inv(axes))[:2],
        picture.shape[1::-1],
        flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REFLECT,
    )
