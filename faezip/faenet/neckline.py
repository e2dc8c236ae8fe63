"""The neckline edit: the model draws a band, collar or hood, and the photo supplies the cloth."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
import torch

from faezip.faenet import fabric, views
from faezip.faenet.body import LEFT, RIGHT, Body, filled
from faezip.faenet.finder import NECK, SHOULDER, THROAT
from faezip.faenet.necks import drawn_neck
from faezip.faenet.painter import Painter
from faezip.faenet.scene import Edit, Scene
from faezip.faenet.sewing import sewn
from faezip.faenet.sketchpad import Sketchpad
from faezip.faenet.views import NECK_PINS, SIZE
from faezip.photo.arrays import blur, mix, ramp, rough_distance
from faezip.photo.frame import Frame


class _Fit(NamedTuple):
    """How one kind of neck sits. Lengths are in body widths."""

    bulk: float = 0.04  # how far it reaches past its landmarks, when it is the old one
    half: float = 0.22  # its half width at the shoulders
    tall: float = 1.0  # its stretch
    rise: float = 0.05  # its height above the shoulders, as drawn
    sink: float = 0.0  # how far it settles onto them
    squat: float = 0.62  # the least stretch, under the photo's edge
    throat: float = 0.0  # its depth as drawn, if it can be cut deeper


_FITS = {
    "round": _Fit(tall=1.05, sink=0.015, throat=0.25),
    "v": _Fit(tall=1.08, throat=0.34),
    "collar": _Fit(0.09, 0.225, 1.08, 0.1),
    "high": _Fit(0.06, 0.205, 1.2, 0.19, 0.01, 0.8),
    "hood": _Fit(0.11, 0.235, 0.95, 0.46, 0.05, 0.76),
}
_DEEPEST = 1.45  # times as drawn
#: The polygon between the pins and above them, in which the outline is always the drawn one.
_OPENING = np.array([NECK_PINS[0] - [0, 4], *NECK_PINS[:1], [0, 0.2], *NECK_PINS[1:], [0.2, -4]])


def new_neckline(
    scene: Scene, painter: Painter, pad: Sketchpad, z: torch.Tensor, label: str, source: Body | None
) -> Edit:
    """A round or V neck is cut as deep as the `source`'s, or else as the seed chooses."""
    body, shape, hood = scene.body, scene.mask.shape, label == "hood"
    bulk, fit = _FITS.get(str(scene.neckline), _Fit()).bulk, _FITS.get(label, _Fit())
    if fit.throat:
        chosen = 1 + (_DEEPEST - 1) * (int(painter.seed) * 618 % 1000) / 1000  # 1 at seed 0
        deeper = source.points[THROAT, 1] / fit.throat if source else chosen
        fit = fit._replace(tall=fit.tall * float(np.clip(deeper, 1, _DEEPEST)))
    joins, pins = np.stack([_shoulder(scene, side, bulk, fit.half) for side in (LEFT, RIGHT)], 1)
    pins[:, 1] = (pins[:, 1] + pins[:, 1].mean()) / 2  # a neck tilts less than the shoulders
    frame, zone = views.neck_frame(hood).within(_axes(body, pins, fit)), _zone(body, joins)
    drawing = drawn_neck(painter, z, hood, pad.cutting(scene, [(frame, zone)]))
    shading, parts, alpha = cv2.split(frame.paste(_layers(drawing.picture, hood), shape))

    # The drawn shoulders give way to lines that meet the photo's own.
    scoop = [pins[0] + [0.03, 0.02], pins.mean(0) + np.array([0, 0.04]), pins[1] - [0.03, -0.02]]
    chest = np.concatenate(
        [zone[3:-3], body.axes.to_picture(np.array([pins[0], *scoop, pins[1]]))[::-1]]
    )
    free = filled(zone, shape) > 0
    mask = (scene.mask & ~free) | (filled(chest, shape) > 0) | (alpha > 0.5)

    old_neck = rough_distance(filled(body.neckline(1.3 * bulk), shape) > 0)
    redrawn = ramp(old_neck, -0.05 * body.width, 0)
    if not scene.printed_all_over:  # a chest print stays, up to the new neckline
        redrawn *= mix(scene.cloth.cover, 1, ramp(old_neck, -2, 0))
    parts = blur(parts, 0.003 * body.width)
    redrawn = np.maximum(redrawn, ramp(parts, 0.3, 0.55))
    if scene.printed_all_over:  # a print hides faint seams
        shading *= 1.3
    cloth = partial(fabric.for_neck, parts=parts)
    edited = sewn(scene, mask, free | (mask != scene.mask), redrawn, shading, cloth)
    return replace(edited, neckline=label), drawing.attention_in(frame, shape)


def _shoulder(scene: Scene, side: int, bulk: float, half: float) -> np.ndarray:
    """Two body points: where a shoulder is clear of the old neck, and where it meets the new."""
    body, flip = scene.body, np.array([2 * side - 1, 1])
    neck, tip = body.points[NECK][side] * flip, body.points[SHOULDER][side] * flip
    end = max(tip[0] - 0.02, 0.1)
    xs = np.linspace(min(max(neck[0] + bulk + 0.01, half + 0.05), end), end, 12)
    guesses = np.interp(xs, [min(neck[0], end - 0.01), tip[0]], [neck[1], tip[1]])
    ys = body.top_edge(xs * flip[0], guesses, scene.mask)
    steep = np.flatnonzero(ys < ys[-1] - 0.5 * (end - xs) - 0.005)  # still a hood or a collar
    first = steep[-1] + 1 if len(steep) else 0
    x, y = xs[first], ys[first]
    slope = np.clip((ys[-1] - y + 0.025) / (end - x + 0.08), 0.12, 0.35)
    pin = np.clip(x - 0.03, 0.08, half)
    return np.array([[x, y], [pin, y - slope * (x - pin)]]) * flip


def _axes(body: Body, pins: np.ndarray, fit: _Fit) -> Frame:
    """In which the drawn neck's own pins lie at the (2, 2) body points `pins`."""
    left, right = body.axes.to_picture(pins + np.array([0, fit.sink]))
    across = (right - left) / np.ptp(NECK_PINS[:, 0])
    down, middle = fit.tall * np.array([-across[1], across[0]]), (left + right) / 2
    down *= np.clip(0.88 * middle[1] / np.hypot(*down) / fit.rise, fit.squat, 1)  # the room above
    return Frame.of(middle - NECK_PINS[0, 1] * down, across, down)


def _zone(body: Body, joins: np.ndarray) -> np.ndarray:
    """The polygon around the neck, and over the shoulders from the (2, 2) `joins` inwards."""
    edges = []
    for (x, y), (tip_x, tip_y), out in zip(joins, body.points[SHOULDER], (-0.2, 0.2), strict=True):
        rim = [[0.8 * x, y + 0.15], [x, y], [x, y - 0.03], [tip_x + out, min(tip_y, y) - 0.12]]
        edges.append([*rim, [tip_x + out, -4]])
    throat = [0, np.clip(body.points[THROAT, 1] + 0.08, 0.3, 0.55)]
    return body.axes.to_picture(np.array([*edges[LEFT][::-1], throat, *edges[RIGHT]]))


def _layers(view: np.ndarray, hood: bool) -> np.ndarray:
    """(128, 128, 3): shading, parts, and the outline of the neck without its shoulders."""
    shoulders, opening = (
        filled(views.neck_frame(hood).to_frame(polygon) * SIZE, view.shape)
        for polygon in (views.SHOULDERS - [0, 0.012], _OPENING)
    )
    neck = view[..., 3] * np.maximum(1 - shoulders, opening)
    layers = np.dstack([views.drawn_shading(view), views.drawn_parts(view), neck])
    return layers * views.VIGNETTE[..., None]
