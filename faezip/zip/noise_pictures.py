"""The per-step noise pictures of the paper's Figure 16."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image

from faezip.photo.arrays import luma, mix, resized, to_image
from faezip.photo.sheet import contact_sheet
from faezip.zip.editing import Step

_COLUMNS = 8
_CELL = 128


def noise_sheet(steps: Sequence[Step], close_up: np.ndarray) -> Image.Image:
    """A column a step. Above: the shifted ε's first three channels. Below: where Δh moved it."""
    shown = steps[:: -(-len(steps) // _COLUMNS)]
    shape = (_CELL, _CELL)
    grey = np.dstack([luma(resized(close_up, shape))] * 3)
    noises, moves = [], []
    for step in shown:
        noise = (step.noise + step.shift)[0, :3].movedim(0, -1).numpy() / 5 + 0.5
        noises.append(to_image(noise).resize(shape, Image.Resampling.NEAREST))
        size = resized(step.shift[0].norm(dim=0).numpy(), shape)
        heat = np.asarray(to_image(size / (size.max() + 1e-6)))
        colours = cv2.applyColorMap(heat, cv2.COLORMAP_INFERNO)[..., ::-1] / 255
        moves.append(to_image(mix(grey, colours, np.full(shape, 0.7))))
    return contact_sheet(noises + moves, len(shown), _CELL, [f"t = {s.t:.2f}" for s in shown])
