"""Where each pixel of a garment lies on its cloth: cut in panels, and swallowed by folds."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from faezip.faenet.body import LEFT, RIGHT, filled
from faezip.faenet.finder import ARMPIT, HEM, NECK, SHOULDER, THROAT, bounds
from faezip.faenet.scene import Scene
from faezip.faenet.seams import snapped
from faezip.photo.arrays import blur, ramp, rough_distance, signed_distance, spread
from faezip.photo.frame import pixel_centres

OPEN = ("round", "v")  # necklines through which the inside of the back shows
_BAND = 0.042  # the width of a neckband, in body widths

Panel = tuple[np.ndarray, float]  # (H, W) boolean, and the angle from upright of its grain


class Drape(NamedTuple):
    places: np.ndarray  # (H, W, 2) on the cloth, in garment sizes
    printed: np.ndarray  # (H, W): 0 on a plain neckband, and low on the cloth's reverse
    seams: np.ndarray  # (H, W) shading: the lines of its making, which a print would drown


def has_lapels(scene: Scene) -> bool:
    return scene.neckline == "collar" and float(scene.body.points[THROAT, 1]) > 0.3


def drape(scene: Scene, shading: np.ndarray, lines: np.ndarray) -> Drape:
    """`lines` are the creases of `shading`."""
    size, shape, body = scene.size, scene.mask.shape, scene.body
    evidence = np.maximum(lines, 0.6 * ramp(scene.depth, 2, 0) * ramp(scene.depth, -0.04 * size, 0))
    printed, seams, upright = np.ones(shape, np.float32), -0.14 * lines, 0.0
    panels = list((_sleeves if scene.neckline else _legs)(scene, evidence))
    collar = list(_collar(scene, evidence)) if scene.neckline in ("collar", "hood") else []
    for panel, _ in panels + collar * (has_lapels(scene) and scene.printed_all_over):
        join = cv2.morphologyEx(panel.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((2, 2)))
        shadow = 0.0015 * blur(join, 0.003 * size) + 0.003 * blur(join, 0.016 * size)
        seams = np.minimum(seams, -size * shadow)
    if scene.neckline:
        upright = float(np.arctan2(*body.axes.matrix[::-1, 0]))
        seams *= 1 + 1.5 * blur(filled(body.neckline(0.1), shape), 0.03 * size)
    if scene.neckline in (*OPEN, "high"):
        printed, shadow = _neckband(scene, _opening(scene, evidence), shading)
        seams -= shadow
    elif has_lapels(scene):  # the lining shows between them
        printed = ramp(_opening(scene, evidence), 2, 0.5)
        seams -= 0.3 * scene.printed_all_over * (1 - printed)
    if scene.shoes:
        printed, seams = _uppers(scene, shading), 2.5 * seams

    pixels = pixel_centres(shape) + _swallowed(scene, shading, lines)

    def laid(angle: float, number: int) -> np.ndarray:
        cos, sin = np.cos(angle) / size, np.sin(angle) / size
        matrix = np.array([[cos, sin, 0.137 * number], [-sin, cos, 0.071 * number]])
        return cv2.transform(pixels, matrix)

    places = laid(upright, 0)
    for number, (panel, angle) in enumerate(panels + collar, 1):
        cv2.copyTo(laid(angle, number), panel.astype(np.uint8), places)
    return Drape(places, printed, seams)


def _uppers(scene: Scene, shading: np.ndarray) -> np.ndarray:
    """(H, W): the part of a shoe that takes a print: not its rim, its laces or its dark inside."""
    tone = blur(shading, 0.003 * scene.size)
    tone -= np.median(tone[scene.mask][::5])
    rim = ramp(scene.depth, 0.014 * scene.size, 0.02 * scene.size)
    return rim * ramp(tone, -0.6, -0.2) * ramp(tone, 0.9, 0.5)


def _swallowed(scene: Scene, shading: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """(H, W, 2) pixels. A print jumps at a crease, and rides over a fold and round an edge."""
    size = scene.size
    hidden = sum((share * size) ** 2 * blur(lines, share * size) for share in (0.005, 0.014, 0.04))
    down, across = np.gradient(blur(np.asarray(hidden, np.float32), 0.003 * size))
    relief = spread(shading, scene.mask, 0.014 * size).clip(-0.4, 0.3)
    bulge = np.sqrt(blur(scene.depth.clip(0), 0.02 * size) / size)
    x = 0.035 * size * relief - 0.9 * across - down
    y = size * (0.06 * relief - 0.04 * bulge) + across - 0.9 * down
    return cv2.merge([x, y])


def _grain(panel: np.ndarray, start: np.ndarray) -> float:
    """The angle from upright of the line from `start` through the middle of a boolean `panel`."""
    moments = cv2.moments(panel.astype(np.uint8))
    x, y = np.array([moments["m10"], moments["m01"]]) / (moments["m00"] + 1e-9) - start
    return float(np.arctan2(-x, y))


def _beside(line: np.ndarray, away: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """What lies on one side of an (N, 2) line: all that it sweeps when moved by `away`."""
    return filled(np.concatenate([line, line[[-1, 0]] + away]), shape) > 0


def _sleeves(scene: Scene, evidence: np.ndarray) -> Iterator[Panel]:
    body, across, down = scene.body, *scene.body.axes.matrix[:, :2].T
    for side, outward in ((LEFT, -across), (RIGHT, across)):
        sleeve = body.sleeve(side, scene.mask)
        if sleeve.sum() > 0.012 * scene.size**2:
            shoulder, armpit, hem = (body.landmarks[p][side] for p in (SHOULDER, ARMPIT, HEM))
            seam, _ = snapped(np.array([shoulder, armpit, hem]), evidence, 0.09 * body.width)
            seam = np.vstack([seam[0] - 0.3 * down, seam, seam[-1] + down])
            arm = _beside(seam, 4 * outward, sleeve.shape)
            arm &= rough_distance(sleeve) > -0.15 * body.width
            yield arm, _grain(sleeve, (shoulder + armpit) / 2)


def _legs(scene: Scene, evidence: np.ndarray) -> Iterator[Panel]:
    """The two sides of a garment that forks, as trousers do."""
    (left, top), (right, bottom) = bounds(scene.mask).astype(int)
    mask = scene.mask[top:bottom, left:right]
    between = ~mask & (mask.cumsum(1) > 0) & (mask[:, ::-1].cumsum(1)[:, ::-1] > 0)
    between[: len(mask) // 4] = False
    rows = np.flatnonzero(between.any(1))
    if len(rows) < 0.15 * len(mask):
        return
    waist = np.argwhere(mask[: len(mask) // 8 + 1])[:, 1].mean()
    fork = [[np.median(np.flatnonzero(between[row])), row] for row in rows[:: len(rows) // 4 + 1]]
    line = np.array([[waist, 0], *fork, [fork[-1][0], len(mask)]]) + np.array([left, top])
    seam, _ = snapped(line, evidence, 0.05 * scene.size)
    seam = np.vstack([seam[0] - [0, scene.size], seam, seam[-1] + [0, scene.size]])
    first = _beside(seam, np.array([-4 * scene.size, 0]), scene.mask.shape)
    for leg, hip in ((first, -0.15), (~first, 0.15)):
        start = np.array([left + waist + hip * (right - left), top])
        yield leg, float(np.clip(_grain(leg & scene.mask, start), -0.3, 0.3))


def _opening(scene: Scene, evidence: np.ndarray) -> np.ndarray:
    """(H, W) pixels from the front edge of the neck, positive above it."""
    body, pointed = scene.body, scene.neckline in ("v", "collar")
    edges = [body.opening(pointed), body.opening(not pointed)]
    if scene.neckline == "high":  # its throat may be the foot of a zip
        edges = [body.axes.to_frame(body.opening(False))]
        edges = [body.axes.to_picture(edges[0] * [1, 0.12 / max(edges[0][:, 1].max(), 0.12)])]
    found = [snapped(edge, evidence, _BAND * body.width) for edge in edges]
    edge = found[-1][0] if found[-1][1] > found[0][1] + 0.1 else found[0][0]
    above = _beside(edge, -body.axes.matrix[:, 1], scene.mask.shape)
    return blur(signed_distance(above), 0.006 * scene.size)


def _neckband(
    scene: Scene, within: np.ndarray, shading: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How much of the print shows around the neck, and the shadow that the photo lacks there."""
    width = _BAND * scene.body.width
    front = ramp(within, -width + 0.7, -width - 0.7)
    stitches = 0.15 * ramp(np.abs(within + width), 0.2 * width + 0.5, 0)
    if scene.neckline == "high":
        return front, stitches
    inside = ramp(within, -0.7, 0.7)
    reverse = inside * ramp(scene.depth, width - 0.7, width + 0.7)
    darkness = -np.average(shading, weights=inside * scene.mask + 1e-9)
    shadow = inside * (0.4 + 0.6 * reverse + ramp(within, 1.2 * width, 0))
    return front + 0.3 * reverse, stitches + shadow * float(np.clip(0.15 - darkness, 0.02, 0.12))


def _collar(scene: Scene, evidence: np.ndarray) -> Iterator[Panel]:
    """The halves of a collar, a pair of lapels or a hood, which are cut on a slant."""
    body, throat = scene.body, scene.body.points[THROAT]
    for side, out in ((LEFT, -1), (RIGHT, 1)):
        neck = body.points[NECK][side]
        tip = np.add(throat, [0.15 * out, 0.1])
        if scene.neckline == "hood":
            tip = 0.7 * np.array([neck[0], throat[1]])
        elif has_lapels(scene):
            tip = np.add(neck, [0.02 * out, throat[1] / 2])
        line = body.axes.to_picture(np.array([neck, tip, throat]))
        edge, seen = snapped(line, evidence, 0.06 * body.width)
        crown = body.axes.to_picture(np.array([[throat[0], -2], [out, -2], [out, neck[1] - 0.05]]))
        if seen > 0.25 or has_lapels(scene):
            slant = 0.3 if scene.neckline == "hood" else 0.8
            yield filled(np.concatenate([edge, crown]), scene.mask.shape) > 0, out * slant
