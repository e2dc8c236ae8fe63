"""The colour edit: the model redraws the garment, and the photo supplies folds, weave and prints."""

from dataclasses import replace

import numpy as np
import torch

from faezip.faenet import views
from faezip.faenet.cloth import dye, folds, ground_colour, relit, shading_of
from faezip.faenet.finder import bounds
from faezip.faenet.painter import Painter
from faezip.faenet.scene import Edit, Scene
from faezip.faenet.views import SIZE, View
from faezip.photo.arrays import blur, luma, mix, ramp
from faezip.photo.frame import Frame


def recolour(scene: Scene, painter: Painter, z_before: torch.Tensor, z: torch.Tensor) -> Edit:
    """Invert the bare garment, redraw it under `z`, and carry its colour to the photo's cloth."""
    cloth, matte = scene.cloth, scene.matte
    frame = Frame.around(bounds(scene.mask), views.GARMENT_MARGIN)
    alpha = frame.cut(scene.mask.astype(np.float32), SIZE)
    bare = dye(cloth.ground, frame.cut(folds(cloth.shading, scene.mask), SIZE))
    drawing = painter.redraw(
        View.GARMENT, views.with_outline(bare, alpha), views.context(alpha, frame), z_before, z
    )
    inside = blur(alpha, 1.5)
    colour = ground_colour(drawing.picture[..., :3], inside >= 0.97 * inside.max())

    dyed = dye(colour, relit(cloth.shading, scene.mask, cloth.ground, colour))
    front = matte.front + cloth.cover[..., None] * (dyed - cloth.bare)
    if scene.printed_all_over:
        # Where no one colour holds the garment, its prints take on some of the new one too.
        crowded = 0.8 * ramp(cloth.cover[scene.mask].mean(), 0.7, 0.4)
        tinted = dye(colour, 0.7 * shading_of(matte.front, cloth.ground))
        front = mix(front, tinted, crowded * (1 - cloth.cover))
    grain = np.minimum((luma(colour) + 0.2) / (luma(cloth.ground) + 0.2), 1.4)
    detail = scene.detail * mix(np.ones_like(cloth.cover), grain, matte.alpha * cloth.cover)
    edited = replace(scene, picture=matte.composite(front), detail=detail)
    return edited, drawing.attention_in(frame.paste, scene.mask.shape)
