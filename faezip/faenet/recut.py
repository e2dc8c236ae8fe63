"""Sleeve and neckline edits: the model draws outline and shading, the photo supplies the cloth."""

from dataclasses import replace

import numpy as np
import torch

from faezip.faenet import views
from faezip.faenet.body import LEFT, RIGHT, filled
from faezip.faenet.cloth import dye, folds
from faezip.faenet.finder import main_parts
from faezip.faenet.painter import Painter
from faezip.faenet.scene import Edit, Scene
from faezip.faenet.views import SIZE, View
from faezip.photo.arrays import blur, luma, mix, ramp, signed_distance, spread
from faezip.photo.frame import Frame
from faezip.photo.quilt import quilt


def new_sleeves(scene: Scene, painter: Painter, z: torch.Tensor) -> Edit:
    body, shape, sides = scene.body, scene.mask.shape, (LEFT, RIGHT)
    frames = [body.sleeve_frame(side) for side in sides]
    zones = [views.sleeve_zone(body, side) for side in sides]
    drawings = painter.draw(
        View.SLEEVE, z, [_context(scene, *p) for p in zip(frames, zones, strict=True)]
    )
    mask, free = scene.mask, np.zeros(shape, bool)
    shading, attention = np.zeros((2, *shape), np.float32)
    for side, frame, zone, drawing in zip(sides, frames, zones, drawings, strict=True):
        drawn = frame.paste(drawing.picture[..., 3], shape) > 0.5
        # The side seam below both the old sleeve and the new one stays as it is.
        near = body.sleeve(side, scene.mask) | body.sleeve(side, drawn)
        near |= filled(body.armhole(side), shape) > 0
        here = (filled(zone, shape) > 0) & (signed_distance(near) > -0.07 * body.width)
        mask, free = np.where(here, drawn, mask), free | here
        shading += frame.paste(views.drawn_shading(drawing.picture), shape)
        attention = np.maximum(attention, drawing.attention_in(frame.paste, shape))
    redrawn = ramp(signed_distance(free), -0.02 * body.width, 0.05 * body.width)
    return _sewn(scene, mask, free, redrawn, shading * redrawn), attention


def new_neckline(scene: Scene, painter: Painter, z: torch.Tensor, label: str) -> Edit:
    body = scene.body
    shape, frame, zone = scene.mask.shape, body.neck_frame(label == "hood"), views.neck_zone(body)
    drawing = painter.draw(View.NECK, z, [_context(scene, frame, zone)])[0]
    free = filled(zone, shape) > 0
    drawn = frame.paste(drawing.picture[..., 3], shape) > 0.5
    chest = filled(body.frame(-1, 0.25, 2).to_picture(_SQUARE), shape) > 0
    mask = np.where(free, drawn | (chest & scene.mask), scene.mask)
    old_neck = signed_distance(filled(body.neckline(0.03), shape) > 0)
    redrawn = ramp(old_neck, -0.07 * body.width, 0)
    shading = frame.paste(views.drawn_shading(drawing.picture) * views.VIGNETTE, shape)
    if not scene.printed_all_over:  # a chest print that reaches the neckline stays
        redrawn *= mix(scene.cloth.cover, np.float32(1), ramp(old_neck, -2, 0))
    edited = _sewn(scene, mask, free, redrawn, shading)
    return replace(edited, neckline=label), drawing.attention_in(frame.paste, shape)


_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


def _context(scene: Scene, frame: Frame, zone: np.ndarray) -> np.ndarray:
    return views.context(frame.cut(scene.mask.astype(np.float32), SIZE), frame, zone)


def _sewn(
    scene: Scene, mask: np.ndarray, free: np.ndarray, redrawn: np.ndarray, shading: np.ndarray
) -> Scene:
    """The scene with the outline `mask`, which differs from the old one only where `free`.

    New cloth goes where the outline grew and where `redrawn` (H, W) says so, under `shading`.
    """
    size = scene.size
    near = ramp(signed_distance(free), -0.02 * size, 0)
    soft = blur(mask.astype(np.float32), 0.004 * size + 0.5)
    mask = main_parts(np.where(near > 0, soft > 0.5, mask))
    if not mask.any():
        return scene
    depth = signed_distance(scene.mask)
    alpha = ramp(blur(signed_distance(mask), 1.2), -1, 1)
    rim = near * ramp(depth, 0.015 * size + 1, 0.008 * size)  # the old edge, and all beyond it
    redrawn = np.maximum(redrawn, rim)
    touched = np.maximum(near, redrawn * (depth > 0))

    flat = _own_cloth(scene, (redrawn > 0) & (signed_distance(mask) > -3))
    garment = dye(mix(scene.picture, flat, redrawn), shading * _contrast(scene))
    behind = _background(scene, alpha, near)
    picture = mix(mix(behind, garment, alpha), scene.picture, (1 - touched) * (1 - _deep(depth)))
    grain = np.where(mask, 1 - redrawn, 1 - near * ramp(depth, -0.06 * size, -0.03 * size))
    return replace(scene, picture=picture.clip(0, 1), mask=mask, detail=scene.detail * grain)


def _deep(depth: np.ndarray) -> np.ndarray:
    return ramp(depth, 2, 5)


def _contrast(scene: Scene) -> float:
    """Folds must be deeper to show on dark or printed cloth, and fainter to pass on pale."""
    return (1.45 - 0.65 * float(ramp(luma(scene.cloth.ground), 0.1, 0.85))) * (
        1.35 if scene.printed_all_over else 1
    )


def _own_cloth(scene: Scene, hole: np.ndarray) -> np.ndarray:
    """The garment's cloth, without folds, carried on into `hole`: its print, or else its weave."""
    cloth, size = scene.cloth, scene.size
    inner = signed_distance(scene.mask) > 0.02 * size
    source = inner & ~hole if (inner & ~hole).sum() > 0.1 * size**2 else inner
    if scene.printed_all_over:
        tone = spread(scene.picture, source.astype(np.float32), 0.2 * size)
        return tone + quilt(scene.picture - tone, hole, source, 0.16 * size)
    plain = ramp(blur(cloth.cover, 0.01 * size), 0.9, 0.99)
    lit = source * plain * ramp(np.abs(folds(cloth.shading, scene.mask)), 0.4, 0.15) + 1e-6 * inner
    tone = spread(cloth.bare, lit, 0.045 * size)
    tone = mix(
        spread(cloth.bare, lit, 0.2 * size), tone, ramp(signed_distance(source), -0.4 * size, 0)
    )
    weave = cloth.bare - blur(cloth.bare, 0.004 * size + 0.8)
    busy = blur(np.abs(luma(weave)), 0.008 * size + 1)
    calm = (
        source & (plain > 0.5) & (busy <= 1.6 * np.median(busy[source]) + 1e-4)
        if source.any()
        else source
    )
    return tone + quilt(weave, hole, calm, 0.1 * size)


def _background(scene: Scene, alpha: np.ndarray, near: np.ndarray) -> np.ndarray:
    """What lies behind the new outline `alpha`: the old cloth and its shadow gone, a new one cast."""
    size, picture = scene.size, scene.picture
    depth, new_depth = signed_distance(scene.mask), signed_distance(alpha > 0.5)
    gone = scene.mask & (new_depth < -0.008 * size - 1)
    shadow = ramp(signed_distance(gone), -0.075 * size, -0.04 * size)
    fringe = near * ramp(depth, -0.014 * size - 2, -0.007 * size - 1)
    hole = np.maximum(shadow, fringe)
    source = (depth < -0.035 * size) & (hole == 0)
    if not source.any():
        source = depth <= depth.min()
    tone = spread(picture, source.astype(np.float32), 0.06 * size)
    floor = tone + quilt(picture - tone, (hole > 0) & (new_depth < 3), source, 0.2 * size)

    beside = (depth < -0.007 * size - 1) & (depth > -0.02 * size - 2)
    ratio = (luma(picture) + 0.05)[beside] / (luma(tone) + 0.05)[beside]
    strength = np.clip(3 * (1 - np.mean(ratio)), 0, 0.6) if beside.any() else 0
    cast = 1 - np.float32(strength) * blur(alpha, 0.014 * size)
    grown = ramp(
        signed_distance((alpha > 0.5) & (depth < -0.015 * size)), -0.06 * size, -0.03 * size
    )
    return mix(picture * mix(np.float32(1), cast, grown)[..., None], floor * cast[..., None], hole)
