"""Give a scene a new outline: its own cloth where it grew, and background where it shrank."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np

from faezip.faenet.backdrop import backdrop
from faezip.faenet.cloth import dye
from faezip.faenet.finder import main_parts
from faezip.faenet.scene import Scene
from faezip.photo.arrays import blur, box_around, luma, mix, ramp, rough_distance, signed_distance
from faezip.photo.pieces import Pieces


def sewn(
    scene: Scene,
    mask: np.ndarray,
    free: np.ndarray,
    redrawn: np.ndarray,
    shading: np.ndarray,
    fabric: Callable[[Scene, np.ndarray], np.ndarray],
) -> Scene:
    """The scene with the outline `mask`, which differs from the old one only where `free`.

    New cloth goes where the outline grew and where `redrawn` (H, W) says so, under `shading`.
    """
    size, gaps = scene.size, _enclosed(mask, 0.01 * scene.size**2) & ~_enclosed(scene.mask, np.inf)
    mask, free = mask | gaps, free | gaps
    near = ramp(rough_distance(free), -0.025 * size, -0.008 * size)
    soft = blur(mask.astype(np.float32), 0.002 * size + 0.5)
    mask = main_parts(np.where(near > 0, soft > 0.5, mask))
    if not mask.any():
        return scene
    depth, new_depth = scene.depth, signed_distance(mask)
    alpha = ramp(blur(new_depth, 0.002 * size + 0.6), -0.8, 0.8)
    rim = near * ramp(depth, 0.015 * size + 1, 0.008 * size)  # the old edge, and all beyond it
    redrawn = np.maximum(redrawn, rim)
    touched = np.maximum(near, np.maximum(redrawn, ramp(np.abs(shading), 0, 0.02)) * (depth > 0))

    with ThreadPoolExecutor(1) as helper:  # each of the two keeps about one core busy
        floor = helper.submit(backdrop, scene, new_depth, near)
        flat = fabric(scene, (redrawn > 0) & (new_depth > -3))
    rounding = 0.1 * near * ramp(new_depth, 0.012 * size + 1, 0)
    box = box_around((redrawn > 0) | (shading != 0) | (near > 0))
    garment, shading = scene.picture.copy(), _in_its_light(scene, shading[box]) - rounding[box]
    garment[box] = dye(mix(garment[box], flat[box], redrawn[box]), shading)
    behind, filled = floor.result()
    picture = mix(
        mix(behind, garment, alpha), scene.picture, (1 - touched) * ramp(np.abs(new_depth), 5, 2)
    )
    grain = 1 - blur(cv2.dilate(np.where(mask, redrawn, filled), np.ones((7, 7))), 2)
    return replace(scene, picture=picture.clip(0, 1), mask=mask, detail=scene.detail * grain)


def _enclosed(mask: np.ndarray, area: float) -> np.ndarray:
    """The holes in a boolean `mask` that are smaller than `area`."""
    outside = np.pad(~mask, 1, constant_values=True).astype(np.uint8)
    cv2.floodFill(outside, None, (0, 0), 0)
    holes = Pieces(outside[1:-1, 1:-1] > 0, connectivity=4)
    return holes.chosen(holes.areas() < area)


def _in_its_light(scene: Scene, shading: np.ndarray) -> np.ndarray:
    """Drawn shading, as strong as the garment's own folds and little darker than their darkest."""
    own = scene.folds[scene.depth > min(0.01 * scene.size, 1)][::5]
    gain = np.clip(np.sqrt(own.std() / 0.09), 0.75, 1.25)
    gain *= np.interp(luma(scene.cloth.ground), [0.05, 0.2, 0.5, 0.85], [1.6, 1.2, 1, 0.85])
    deepest = max(-1.3 * np.quantile(own, 0.002), 0.4)
    shading = np.minimum(shading, 0.7 * shading) * np.float32(gain)
    return np.maximum(shading, np.float32(deepest) * np.tanh(shading / np.float32(deepest)))
