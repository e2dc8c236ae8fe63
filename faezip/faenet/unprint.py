"""A garment's bare shading: the photo's own where that shows, and else the model's."""

import cv2
import numpy as np
import torch

from faezip.faenet import views
from faezip.faenet.drape import OPEN, has_lapels
from faezip.faenet.finder import bounds
from faezip.faenet.light import weave
from faezip.faenet.necks import drawn_neck
from faezip.faenet.painter import Painter
from faezip.faenet.scene import Scene
from faezip.faenet.views import SIZE, View
from faezip.photo.arrays import blur, luma, mix, ramp, spread
from faezip.photo.frame import Frame

_SCALES = (0.004, 0.009, 0.02, 0.045, 0.1)  # of the garment's size


def uncrushed(scene: Scene, painter: Painter, z: torch.Tensor) -> np.ndarray:
    """The cloth's shading, and drawn folds too if it is so black that the camera lost its own."""
    shading, size = scene.cloth.shading, scene.size
    if luma(scene.cloth.ground) > 0.15:
        return shading
    shown = np.abs(blur(shading, 0.005 * size) - blur(shading, 0.05 * size))[scene.mask]
    lost = float(ramp(np.median(shown), 0.025, 0.008))
    return shading + 0.6 * lost * _folds(scene, painter, z) if lost else shading


def unprinted(scene: Scene, painter: Painter, z: torch.Tensor) -> np.ndarray:
    """Each scale is judged apart: a fine print leaves broad folds, and a sparse one fine seams."""
    size, mask, cloth = scene.size, scene.mask, scene.cloth
    inner = scene.depth > min(0.012 * size, scene.depth.max() / 2)
    drawn = 0.85 * _folds(scene, painter, z) + _neck(scene, painter, z) + 0.014 * weave(mask.shape)
    layers, shading = np.dstack([cloth.shading, cloth.cover, drawn]), np.zeros_like(drawn)
    chest, bare = ramp(scene.depth, 0.1 * size, 0.16 * size), inner.astype(np.float32)
    for scale in _SCALES:
        smoother = spread(layers, inner, scale * size)
        own, ink, made = cv2.split(layers - smoother)
        reach = (1.5 * scale + 0.005) * size
        inky, busy = (blur(np.abs(band) * inner, reach) for band in (ink, own))
        clear = ramp(inky, 0.012 + 0.5 * scale, 0.004 + 0.2 * scale)
        if scene.printed_all_over:  # where it is dense, what seems clear is only faint print
            usual = np.quantile((busy + 0.3 * inky)[mask][::5], 0.35)
            clear *= ramp(usual, 0.02 + 0.3 * scale, 0.012 + 0.2 * scale)
        else:  # a graphic in the cloth's own colour shows only as a busy chest
            busy = blur(busy, 0.025 * size)
            clear *= 1 - chest * ramp(busy / (np.quantile(busy[mask][::5], 0.3) + 0.002), 1.1, 1.7)
            bare = np.minimum(bare, clear + 0.01)
            real, ours = (float((np.abs(band) * bare).sum()) for band in (own, made))
            made *= np.clip(real / (ours + 1e-9), 0.25, 1)  # no deeper than the folds around them
        shading += mix(made, own, clear)
        layers = smoother
    lighting = spread(cloth.shading, bare, 0.11 * size)
    lighting -= np.median(lighting[mask][::5])
    rounding = ramp(scene.depth, 0.05 * size, -0.02 * size)
    hems = _hems(scene) if scene.printed_all_over else 0
    return shading + lighting.clip(-0.4, 0.25) - 0.12 * rounding - hems


def _hems(scene: Scene) -> np.ndarray:
    """The shadow of the stitching above a hem, and under the waistband of what has no neck."""
    mask, size = scene.mask, scene.size
    rows = [(mask[::-1].cumsum(0, np.float32)[::-1], 0.035 * size, 0.1)]
    if not scene.neckline:
        rows.append((mask.cumsum(0, np.float32), 0.08 * size, 0.3))
    shadow = np.zeros(mask.shape, np.float32)
    for inward, width, darkness in rows:
        level = ramp(scene.depth / (inward + 1), 0.55, 0.8)  # a side seam is no hem
        line = ramp(np.abs(blur(inward, 0.008 * size) - width), 0.007 * size, 0)
        shadow += darkness * level * line
    return shadow


def _folds(scene: Scene, painter: Painter, z: torch.Tensor) -> np.ndarray:
    """Drawn folds down the middle of the garment, and mirrored beyond it."""
    folds = views.drawn_shading(painter.draw(View.FOLDS, z, views.no_context()).picture)
    (left, top), (right, bottom) = bounds(scene.mask)
    width, height = 0.75 * scene.size, bottom - top
    corner = np.array([(left + right - width) / 2, top])
    frame = Frame.of(corner, np.array([2 * width, 0]), np.array([0, 2 * height]))
    return frame.tile(np.pad(folds, (0, SIZE), "symmetric"), scene.mask.shape)


def _neck(scene: Scene, painter: Painter, z: torch.Tensor) -> np.ndarray | float:
    """The garment's collar or hood, drawn anew."""
    if scene.neckline in (None, *OPEN) or has_lapels(scene):
        return 0
    hood = scene.neckline == "hood"
    frame = views.neck_frame(hood).within(scene.body.frame(0, 0, 1.15))
    neck = views.drawn_shading(drawn_neck(painter, z, hood).picture)
    return frame.paste(neck * views.VIGNETTE, scene.mask.shape)
