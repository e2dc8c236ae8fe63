"""Colour and pattern edits: the model draws the cloth, and the photo supplies its folds."""

from dataclasses import replace

import cv2
import numpy as np
import torch

from faezip.faenet import views
from faezip.faenet.attributes import COLOR
from faezip.faenet.body import LEFT, RIGHT, filled
from faezip.faenet.cloth import dye, folds, ground_colour, shading_of
from faezip.faenet.features import swatch_frame
from faezip.faenet.finder import ARMPIT, SHOULDER, bounds
from faezip.faenet.painter import Drawing, Painter
from faezip.faenet.scene import Scene
from faezip.faenet.views import SIZE, View
from faezip.photo.arrays import blur, luma, mix, ramp, resized, signed_distance, spread
from faezip.photo.frame import Frame

Edit = tuple[Scene, np.ndarray]  # the new scene, and the (H, W) cross-attention to each projection
_TILE = 0.36  # of the garment's size


def recolour(scene: Scene, painter: Painter, z_before: torch.Tensor, z: torch.Tensor) -> Edit:
    """Invert the bare garment, redraw it under `z`, and carry its colour to the photo's cloth."""
    cloth = scene.cloth
    frame, alpha = _garment_frame(scene)
    bare = views.with_outline(
        dye(cloth.ground, frame.cut(folds(cloth.shading, scene.mask), SIZE)), alpha
    )
    drawing = painter.redraw(View.GARMENT, bare, views.context(alpha, frame), z_before, z)
    colour = _drawn_colour(drawing, alpha)

    shading = _relit(scene, cloth.shading, colour)
    picture = scene.picture + (scene.alpha * cloth.cover)[..., None] * (
        dye(colour, shading) - cloth.bare
    )
    # Where no one colour holds the garment, its prints take on the new one too.
    crowded = 0.75 * ramp(cloth.cover[scene.mask].mean(), 0.62, 0.35)
    if crowded and scene.printed_all_over:
        tinted = dye(colour, 0.6 * shading_of(scene.picture, cloth.ground))
        picture = mix(picture, tinted, crowded * scene.alpha * (1 - cloth.cover))
    grain = np.minimum((luma(colour) + 0.2) / (luma(cloth.ground) + 0.2), 1.4)
    detail = scene.detail * mix(np.float32(1), grain, scene.alpha * cloth.cover)
    attention = drawing.attention_in(frame, scene.mask.shape)
    return replace(scene, picture=picture.clip(0, 1), detail=detail), attention


def new_swatch(painter: Painter, z: torch.Tensor) -> Drawing:
    return painter.draw(View.CLOTH, z, [views.no_context()])[0]


def borrowed_swatch(
    source: Scene, painter: Painter, z_source: torch.Tensor, z: torch.Tensor
) -> Drawing:
    """A print too singular for z to name: invert the source's own, and redraw it under `z`."""
    swatch = views.swatch(swatch_frame(source.mask).cut(source.picture, SIZE))
    return painter.redraw(View.CLOTH, swatch, views.no_context(), z_source, z)


def reprint(
    scene: Scene,
    swatch: Drawing,
    label: str,
    painter: Painter,
    z: torch.Tensor,
    greys: torch.Tensor,
) -> Edit:
    """Lay a `swatch` over the garment. `greys` is the pool of z_color for grey."""
    cloth, tile = scene.cloth, swatch.picture[..., :3]
    if scene.printed_all_over:
        shading = _hidden_shading(scene, painter, z, greys[0])
    elif scene.pattern == "graphic":
        shading = _shading_around_prints(scene)
    else:
        shading = cloth.shading
    printed = dye(_draped(scene, tile, shading), _relit(scene, shading, tile.mean((0, 1))))

    inner = ramp(signed_distance(scene.mask), 1, 0.012 * scene.size + 2)
    old = mix(spread(scene.picture, inner, 1.5), scene.picture, np.maximum(inner, scene.alpha**8))
    cover = scene.alpha * (cloth.cover if scene.pattern == "solid" else 1)
    picture = scene.picture + cover[..., None] * (printed - old)
    detail = scene.detail * (1 if scene.pattern == "solid" else 1 - scene.alpha)
    frame = Frame.square(np.zeros(2), _TILE * scene.size)
    attention = swatch.attention_in(frame, scene.mask.shape, tile=True) * scene.alpha
    return replace(scene, picture=picture.clip(0, 1), detail=detail), attention


def _garment_frame(scene: Scene) -> tuple[Frame, np.ndarray]:
    """The frame of the garment view, and the outline within it."""
    frame = Frame.around(bounds(scene.mask), views.GARMENT_MARGIN)
    return frame, frame.cut(scene.mask.astype(np.float32), SIZE)


def _drawn_colour(drawing: Drawing, alpha: np.ndarray) -> np.ndarray:
    inside = blur(alpha, 1.5)
    return ground_colour(drawing.picture[..., :3], inside >= 0.97 * inside.max())


def _relit(scene: Scene, shading: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """`shading` as cloth of `colour` would show it: sheen and noise on black look dirty on white."""
    lifted = float(ramp(luma(colour) - luma(scene.cloth.ground), 0.1, 0.6))
    if not lifted:
        return shading
    smooth = cv2.bilateralFilter(shading, 7, 0.12, 2)
    gain = min(1.0, 0.1 / (float(shading[scene.mask].std()) + 1e-6))
    return mix(shading, gain * smooth, np.float32(0.85 * lifted))


def _shading_around_prints(scene: Scene) -> np.ndarray:
    """The cloth's shading, with a wide berth around prints so that they leave no ghost."""
    printed = blur(1 - scene.cloth.cover, 0.012 * scene.size) * scene.mask
    clear = ramp(printed, 0.1, 0.02)
    shading = scene.cloth.shading
    return mix(spread(shading, clear * scene.mask, 0.03 * scene.size), shading, clear)


def _hidden_shading(
    scene: Scene, painter: Painter, z: torch.Tensor, grey: torch.Tensor
) -> np.ndarray:
    """A print hides the folds, so the model draws them, and the neckline, in the same outline."""
    z, shape = z.clone(), scene.mask.shape
    z[COLOR] = grey
    frame, alpha = _garment_frame(scene)
    whole = painter.draw(View.GARMENT, z, [views.context(alpha, frame)])[0]
    inside = ramp(blur(alpha, 1), 0.9, 0.99)
    drawn = shading_of(whole.picture[..., :3], _drawn_colour(whole, alpha))
    shading = frame.paste(mix(spread(drawn, inside + 1e-6, 1), drawn, inside), shape)
    if scene.neckline:
        frame = scene.body.neck_frame(hood=scene.neckline == "hood")
        context = views.context(frame.cut(scene.mask.astype(np.float32), SIZE), frame)
        neck = views.drawn_shading(painter.draw(View.NECK, z, [context])[0].picture)
        near = blur(filled(scene.body.neckline(0.1), shape), 0.03 * scene.body.width)
        shading = shading * (1 - near) + frame.paste(neck, shape)
    lighting = spread(scene.cloth.shading, scene.cloth.cover * scene.mask + 1e-6, 0.07 * scene.size)
    return shading + 0.6 * (lighting - np.median(lighting[scene.mask])).clip(-0.4, 0.25)


def _draped(scene: Scene, tile: np.ndarray, shading: np.ndarray) -> np.ndarray:
    """`tile` repeated over the garment: turned along each sleeve, and shifted by every fold."""
    shape, side = scene.mask.shape, _TILE * scene.size
    places = np.stack(np.meshgrid(np.arange(shape[1]), np.arange(shape[0])), -1) @ [1, 1j]
    turned = places.copy()
    if scene.neckline:
        turned /= complex(*scene.body.axes.matrix[:, 0]) / scene.body.width
        for arm in (LEFT, RIGHT):
            beyond = filled(scene.body.beyond_torso(arm, seam=-0.02), shape) > 0
            sleeve = scene.body.sleeve(arm, scene.mask)
            if sleeve.sum() > 0.02 * scene.size**2:
                armhole = (
                    scene.body.landmarks[SHOULDER][arm] + scene.body.landmarks[ARMPIT][arm]
                ) / 2
                along = places[sleeve].mean() - complex(*armhole)
                beyond &= signed_distance(sleeve) > -4
                turned[beyond] = places[beyond] * 1j / (along / abs(along))
    relief = spread(shading, scene.mask.astype(np.float32), 0.01 * scene.size).clip(-0.4, 0.3)
    bulge = np.sqrt(blur(signed_distance(scene.mask).clip(0), 0.02 * scene.size) / scene.size)
    turned += scene.size * ((0.035 + 0.05j) * relief - 0.035j * bulge)
    if side < SIZE:
        tile = resized(tile, (max(round(side), 4),) * 2)
    turned *= len(tile) / side
    x, y = (part.astype(np.float32) for part in (turned.real, turned.imag))
    return cv2.remap(np.ascontiguousarray(tile), x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
