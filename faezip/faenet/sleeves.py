"""The sleeve edit: the model draws one sleeve or armhole, and the photo supplies the cloth."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np
import torch

from faezip.faenet import fabric, views
from faezip.faenet.arm import Arm
from faezip.faenet.body import LEFT, RIGHT
from faezip.faenet.finder import main_parts
from faezip.faenet.painter import Painter
from faezip.faenet.scene import Edit, Scene
from faezip.faenet.sewing import sewn
from faezip.faenet.sketchpad import Sketchpad
from faezip.faenet.views import SIZE, SLEEVE_FRAME, SLEEVE_PINS, View
from faezip.photo.arrays import blur, ramp, rough_distance, spread
from faezip.photo.frame import pixel_centres
from faezip.photo.matte import colour_odds

_X, _Y = np.moveaxis(SLEEVE_FRAME.to_picture(pixel_centres((SIZE, SIZE)) / SIZE), -1, 0)
_LONG = 0.85  # body widths from the shoulder to the cuff
_THIN = 0.04  # body widths: half the width of the narrowest strip that is kept
_ASKEW = {LEFT: 0.035, RIGHT: -0.035}  # so that the two sleeves are no mirror images


@dataclass(frozen=True)
class _Drawn:
    """A sleeve view, taken apart."""

    shading: np.ndarray  # (128, 128)
    sleeve: np.ndarray  # (128, 128): the outline of the sleeve alone
    notch: np.ndarray  # (128, 128): what the armhole takes from the torso
    cuff: np.ndarray | None  # the outer corner of the sleeve's end, if there is a sleeve

    @classmethod
    def of(cls, view: np.ndarray) -> Self:
        (tip_x, tip_y), (pit_x, pit_y) = SLEEVE_PINS
        alpha, out = view[..., 3], _X - np.interp(_Y, (tip_y, pit_y), (tip_x, pit_x))
        shading = spread(views.drawn_shading(view), ramp(alpha, 0.5, 0.9) + 1e-9, 0.3)
        sleeve = blur(alpha, 0.6) * np.where(pit_y > _Y, out > -0.15, out > 0)
        if (far := main_parts((alpha > 0.5) & (out > 0.06), 1)).sum() > 60:
            points = np.column_stack([_X[far], _Y[far]])
            cuff = points[(points @ [1, 0.3]).argmax()]
            return cls(shading, sleeve.astype(np.float32), 0 * alpha, cuff)
        torso = np.where(tip_y + 0.03 > _Y, alpha[np.argmax(_Y[:, 0] > tip_y + 0.03)], alpha)
        return cls(
            shading, 0 * alpha, ((1 - torso) * (pit_y > _Y) * (out < 0.1)).astype(np.float32), None
        )


class _Side(NamedTuple):
    """What becomes of one side of the garment. Each is (H, W)."""

    cut: np.ndarray  # boolean: leaves the outline
    added: np.ndarray  # boolean: joins it
    redrawn: np.ndarray
    shading: np.ndarray


def new_sleeves(
    scene: Scene, painter: Painter, pad: Sketchpad, z: torch.Tensor, old: str | None
) -> Edit:
    """One sleeve is drawn, and fitted to each armhole in turn. `old` is the sleeves' label now."""
    shape, cloth = scene.mask.shape, _without_slits(scene) if old == "long" else scene.mask
    arms = [Arm.of(scene.body, side, cloth, old == "long") for side in (LEFT, RIGHT)]
    watch = pad.cutting(scene, [(arm.frame, arm.axes.to_picture(arm.beside)) for arm in arms])
    drawing = painter.draw(View.SLEEVE, z, views.no_context(), watch)
    drawn = _Drawn.of(drawing.picture)
    sides = [_side(scene, arm, drawn, side, old == "long") for side, arm in enumerate(arms)]
    cut, added, redrawn, _ = (np.maximum(*both) for both in zip(*sides, strict=True))
    mask = (scene.mask & ~cut) | added
    if old == "long":  # strips stay behind where the sleeves lay against the torso
        thin, near = _THIN * scene.body.width, rough_distance(mask != scene.mask)
        thick = rough_distance(rough_distance(mask) > thin) > -1.6 * thin
        mask &= added | thick | (near < -2.5 * thin)
        flanks = np.maximum(*(arm.area(arm.flank, shape) for arm in arms))
        mask |= flanks & (rough_distance(rough_distance(mask) > -2 * thin) > 2 * thin)
        slits = blur((scene.mask & ~cloth).astype(np.float32), 0.3 * thin) * (near > -2 * thin)
        redrawn = np.maximum(redrawn, ramp(slits, 0.02, 0.12))
    elif old == "sleeveless" and drawn.cuff is not None:  # the old armholes' binding goes
        yokes = np.maximum(*(arm.area(arm.yoke, shape) for arm in arms)).astype(np.float32)
        binding = ramp(scene.depth / scene.body.width, 0.14, 0.1)
        redrawn = np.maximum(
            redrawn, binding * ramp(blur(yokes, 0.02 * scene.body.width), 0.2, 0.6)
        )
    shading = sides[LEFT].shading + sides[RIGHT].shading
    edited = sewn(scene, mask, mask != scene.mask, redrawn, shading, fabric.carried_on)
    return edited, np.maximum(*(drawing.attention_in(arm.frame, shape) for arm in arms))


def _without_slits(scene: Scene) -> np.ndarray:
    """The boolean outline, less the background that shows between a sleeve and the torso."""
    depth = scene.depth / scene.size
    odds = colour_odds(scene.picture, depth > 0.02, (depth < -0.01) & (depth > -0.3))
    return scene.mask & ((odds > 0.15) | (depth < 0.004))


def _side(scene: Scene, arm: Arm, drawn: _Drawn, side: int, was_long: bool) -> _Side:
    shape, width = scene.mask.shape, scene.body.width
    beside, yoke = arm.area(arm.beside, shape), arm.area(arm.yoke, shape)
    if drawn.cuff is None:
        shading, notch = cv2.split(arm.frame.paste(np.dstack([drawn.shading, drawn.notch]), shape))
        cut = beside | (notch > 0.5)
        band = ramp(blur(notch, 0.03 * width), 0.01, 0.1)
        return _Side(cut, yoke & ~cut, 0 * band, 0.75 * shading * band)

    cuff = complex(*(drawn.cuff - SLEEVE_PINS[0]))
    if was_long and abs(cuff) < _LONG and (own := _shortened(scene, arm, drawn, beside, abs(cuff))):
        return own
    frame = arm.hung(cuff, _pose(arm, cuff, side, shape))
    shading, alpha = cv2.split(frame.paste(np.dstack([drawn.shading, drawn.sleeve]), shape))
    # The sleeve lies behind the torso, which casts a thin shadow on it.
    torso = (scene.mask & ~beside) | yoke
    lower = arm.area(arm.armpit + np.array([[-1, -0.1], [1, -0.1], [1, 3], [-1, 3]]), shape)
    sleeve = (alpha > 0.5) & (beside | (lower & ~torso))
    edge = (torso & lower).astype(np.float32)
    contact = (0.7 * blur(edge, 0.006 * width) + 0.4 * blur(edge, 0.03 * width)) * blur(
        (~torso).astype(np.float32), 0.7
    )
    redrawn = ramp(blur((beside | sleeve).astype(np.float32), 0.012 * width), 0.1, 0.7) * (
        sleeve | ~lower
    )
    redrawn *= ramp(blur(alpha, 0.02 * width), 0, 0.2)
    return _Side(beside, yoke | sleeve, redrawn, (0.85 * shading - contact) * redrawn)


def _pose(arm: Arm, cuff: complex, side: int, shape: tuple[int, ...]) -> complex:
    """Where the cuff goes from the shoulder: as far out as the picture has room for."""
    if abs(cuff) > _LONG:
        length = np.clip(arm.seam[-1, 1] - arm.shoulder[1] + 0.12, 1.15, 1.55)
        torso = np.interp(arm.shoulder[1] + 0.9 * length, *arm.seam[:, ::-1].T).clip(0, 0.75)
        least = np.arcsin(np.clip((torso + 0.25 - arm.shoulder[0]) / length, 0.2, 0.5))
        widest = max(0.52, least + 0.1)
    else:
        length = max(arm.scale, 1) * abs(cuff)
        widest, least = min(np.arctan2(cuff.real, cuff.imag), 0.95), 0.75
    length, widest = length * (1 + _ASKEW[side] / 2), widest + _ASKEW[side]
    cuffs = length * 1j * np.exp(-1j * np.linspace(widest, least, 12))
    x = arm.axes.to_picture(arm.shoulder + np.column_stack([cuffs.real + 0.04, cuffs.imag]))[:, 0]
    fits = (x > 0) & (x < shape[1])
    return cuffs[fits.argmax() if fits.any() else -1]


def _shortened(
    scene: Scene, arm: Arm, drawn: _Drawn, beside: np.ndarray, length: float
) -> _Side | None:
    """The garment's own sleeve, ended with the drawn one's hem. None if too little of it shows."""
    assert drawn.cuff is not None
    rows, columns = np.nonzero(scene.mask & beside)
    spans = (arm.axes.to_frame(np.column_stack([columns, rows]) + 0.5) - arm.shoulder) @ [1, 1j]
    rings = [spans[np.abs(np.abs(spans) - radius) < 0.02] for radius in (0.25, 0.55)]
    if not all(map(len, rings)):
        return None
    near, far = (ring[np.angle(ring).argmin()] for ring in rings)  # on its upper edge
    axis = (far - near) / abs(far - near)
    end = max(length, (complex(*(arm.armpit - arm.shoulder)) / axis).real + 0.1)
    past = np.where(np.abs(spans) < 0.9, (spans / axis).real - end, 1)
    if (np.abs(past) < 0.02).sum() < 0.04 * 0.15 * scene.body.width**2:
        return None
    # The hem is read back from the drawn sleeve's end, along lines down its middle.
    along = (drawn.cuff - SLEEVE_PINS[0]) / np.linalg.norm(drawn.cuff - SLEEVE_PINS[0])
    steps, profile = np.linspace(-0.25, 0.1, 71), []
    for inset in (0.06, 0.1, 0.14):
        line = drawn.cuff + inset * along[::-1] * [-1, 1] + steps[:, None] * along
        x, y = (SLEEVE_FRAME.to_frame(line) * SIZE - 0.5).astype(np.float32).T[:, None]
        shade, alpha = cv2.remap(np.dstack([drawn.shading, drawn.sleeve]), x, y, cv2.INTER_LINEAR)[
            0
        ].T
        profile.append(np.interp(steps, steps - steps[(alpha > 0.5).sum() - 1], shade))
    hem = np.mean(profile, 0) * ramp(steps, -0.1, -0.06)
    cut, (redrawn, shading) = np.zeros_like(beside), np.zeros((2, *beside.shape), np.float32)
    cut[rows, columns], shading[rows, columns] = (
        past > 0,
        np.interp(past, steps, hem) * (past < 0.02),
    )
    return _Side(cut, np.zeros_like(cut), redrawn, shading)
