"""The colour edit: the model redraws the garment, the photo supplies folds, weave and prints."""

from dataclasses import replace

import cv2
import numpy as np
import torch

from faezip.faenet import views
from faezip.faenet.cloth import dye, ground_colour, shading_of
from faezip.faenet.colourway import colourway
from faezip.faenet.decision import Reading
from faezip.faenet.finder import bounds
from faezip.faenet.light import as_photographed, bleaching, relit
from faezip.faenet.painter import Painter
from faezip.faenet.scene import Edit, Scene
from faezip.faenet.seams import creases
from faezip.faenet.shade import trimmed
from faezip.faenet.sketchpad import Sketchpad
from faezip.faenet.unprint import uncrushed
from faezip.faenet.views import SIZE, View
from faezip.photo.arrays import blur, luma, mix, per_channel, per_column, ramp
from faezip.photo.frame import Frame
from faezip.photo.fringe import despilled


def recolour(
    scene: Scene,
    painter: Painter,
    pad: Sketchpad,
    before: Reading,
    z: torch.Tensor,
    exact: np.ndarray | None,
) -> Edit:
    """Invert the bare garment, redraw it under `z`, and carry its colour to the photo's cloth.

    The drawn colour is trimmed to the `exact` one if there is one, or else to the photo's light.
    """
    cloth, matte = scene.cloth, scene.dye_matte
    frame = Frame.around(bounds(scene.mask), views.GARMENT_MARGIN)
    alpha = frame.cut(scene.mask.astype(np.float32), SIZE)
    bare = dye(before.ground, frame.cut(scene.folds, SIZE))
    view, context = views.with_outline(bare, alpha), views.context(alpha)
    drawing = painter.redraw(View.GARMENT, view, context, before.z, z, pad.dyeing(scene, frame))
    inside = blur(alpha, 1.5)
    colour = ground_colour(drawing.picture[..., :3], inside >= 0.97 * inside.max())
    wanted = as_photographed(colour, scene.picture) if exact is None else exact
    colour = trimmed(before.ground, colour, wanted)

    shading = uncrushed(scene, painter, z)
    shading = relit(scene, shading, creases(shading, scene.mask), colour)
    white = bleaching(luma(cloth.ground), colour)
    if scene.pattern == "solid":
        dyed = _with_trimmings(scene, dye(colour, shading))
        front = matte.front + per_channel(cloth.cover) * (dyed - cloth.bare)
        front = mix(front, dyed, cv2.pow(cloth.cover, 6))
    else:
        inks = np.minimum(shading_of(matte.front, cloth.bare), 0)
        inks *= 1 - white * ramp(inks, -0.6, -0.1)  # faint ones would grey a white ground
        front = colourway(matte.front, scene.mask, cloth.lit, dye(colour, shading + inks), colour)
    grain = np.minimum((luma(colour) + 0.2) / (luma(cloth.ground) + 0.2), 1.4) * (1 - 0.6 * white)
    detail = scene.detail * mix(1, grain, matte.alpha * cloth.cover)
    if scene.alone:
        matte = despilled(matte, scene.depth, cloth.ground, colour)
    edited = replace(scene, picture=matte.composite(front), detail=detail)
    return edited, drawing.attention_in(frame, scene.mask.shape)


def _with_trimmings(scene: Scene, dyed: np.ndarray) -> np.ndarray:
    """What is small and pale, such as a stitch, a stud or a glint, takes little of the dye."""
    cloth, side = scene.cloth, 2 * round(0.035 * scene.size) + 1
    neutral = float(ramp(np.ptp(cloth.ground), 0.3, 0.15))  # else its own colour would show
    if not neutral:
        return dyed
    paler = cv2.morphologyEx(cloth.shading, cv2.MORPH_TOPHAT, np.ones((side, side)))
    paler = np.minimum(paler, cloth.shading)
    undyed = cloth.bare - per_column(0.8 * (cloth.ground - luma(cloth.ground)), dyed.shape[1])
    undyed += per_channel((luma(dyed) - luma(cloth.bare)).clip(0))
    tints = blur(cloth.bare, 0.8) - dye(cloth.ground, blur(cloth.shading, 0.8))
    dyed = dyed + 0.35 * neutral * (tints - per_channel(luma(tints)))
    return mix(dyed, undyed, neutral * ramp(paler, 0.2, 0.95) * ramp(scene.depth, 1, 4))
