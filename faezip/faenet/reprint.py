"""The pattern edit: the model draws a swatch, which is tiled over the photo's own folds."""

from dataclasses import replace

import cv2
import numpy as np
import torch

from faezip.faenet import views
from faezip.faenet.cloth import dye
from faezip.faenet.drape import drape
from faezip.faenet.features import swatch_frame
from faezip.faenet.light import relit
from faezip.faenet.painter import Painter
from faezip.faenet.scene import Edit, Scene
from faezip.faenet.seams import creases
from faezip.faenet.swatches import TILE, Swatch
from faezip.faenet.unprint import uncrushed, unprinted
from faezip.photo.arrays import blur, length, mix, ramp, resized
from faezip.photo.frame import Frame, tiled


def tile_frame(scene: Scene) -> Frame:
    return Frame.square(np.zeros(2), TILE * scene.size)


def reprint(scene: Scene, swatch: Swatch, label: str, painter: Painter, z: torch.Tensor) -> Edit:
    """Lay a `swatch`, whose pattern is `label`, over the garment."""
    if scene.shoes and label != "solid" and scene.pattern in ("graphic", "other"):
        scene = replace(scene, pattern="solid")  # its other colours are soles, straps and laces
    matte, detail, plain = scene.dye_matte, scene.detail, scene.pattern == "solid"
    shading = (uncrushed if plain or scene.shoes else unprinted)(scene, painter, z)
    lines = creases(shading, scene.mask)
    places, printed, seams = drape(scene, shading, lines)
    flat = _on_chest(scene, swatch) if label == "graphic" else _all_over(scene, swatch, places)
    if label in ("solid", "graphic"):  # no print drowns them
        seams *= 0 if plain else 0.4
    shading = relit(scene, shading, lines, np.quantile(swatch.tile[::4, ::4], 0.8, (0, 1)))
    if label != "solid":  # dark cloth's sheen, or the fading of denim, would make an ink glow
        shading = np.minimum(shading, 0.25 * np.tanh(shading.clip(0) / 0.25))
    front = dye(mix(swatch.ground, flat, printed), shading + seams)
    if plain:  # buttons, zips and tags stay
        front = mix(matte.front, front, scene.cloth.cover)
    else:
        detail = detail * (1 - blur(cv2.dilate(matte.alpha, np.ones((5, 5))), 1.2))
    attention = swatch.drawing.attention_over(tile_frame(scene), matte.alpha)
    return replace(scene, picture=matte.composite(front), detail=detail, pattern=label), attention


def _on_chest(scene: Scene, swatch: Swatch) -> np.ndarray:
    frame, shape, tile = swatch_frame(scene.mask), scene.mask.shape, swatch.tile
    inked = ramp(length(tile - swatch.ground), 0.08, 0.2) * resized(views.VIGNETTE, tile.shape)
    return mix(swatch.ground, frame.paste(tile, shape), frame.paste(inked, shape).clip(0, 1))


def _all_over(scene: Scene, swatch: Swatch, places: np.ndarray) -> np.ndarray:
    side = scene.size / np.abs(np.linalg.det(swatch.repeats)) ** 0.5
    tile = _sharpened(swatch.tile, round(1.3 * min(side, scene.size)))
    return blur(tiled(tile, cv2.transform(places, swatch.repeats), 1.3 * side), 0.45)


def _sharpened(tile: np.ndarray, side: int) -> np.ndarray:
    """Enlarged to `side` pixels if it has fewer, with edges that stay crisp and do not ring."""
    if (scale := side / len(tile)) < 1.2:
        return tile
    wrapped, edge = np.pad(tile, ((4, 4), (4, 4), (0, 0)), "wrap"), round(4 * scale)
    large = cv2.resize(wrapped, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    return _crisp(large[edge : edge + side, edge : edge + side], scale)


def _crisp(tile: np.ndarray, scale: float) -> np.ndarray:
    """A repeating tile whose edges, blurred over `scale` pixels, are steepened without ringing."""
    edge = 3 * (reach := max(round(scale), 1))
    tile, near = (
        np.pad(tile, ((edge,) * 2, (edge,) * 2, (0, 0)), "wrap"),
        np.ones((2 * reach + 1,) * 2),
    )
    sharp = tile + 2 * (tile - blur(tile, 0.7 * scale))
    return sharp.clip(cv2.erode(tile, near), cv2.dilate(tile, near))[edge:-edge, edge:-edge]
