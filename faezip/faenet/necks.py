"""Ask the denoiser for a neck, whichever layout of the view its weights were trained on."""

from dataclasses import replace

import numpy as np
import torch

from faezip.faenet import views
from faezip.faenet.body import filled
from faezip.faenet.painter import Drawing, Painter, Watcher
from faezip.faenet.views import CONTEXT_SIZE, SIZE, View
from faezip.photo.arrays import blur, ramp
from faezip.photo.frame import Frame

#: In the first layout, the polygon that was left to the model. The shoulders around it were given.
_OPEN = np.array([[-0.55, -4], [-0.55, 0], [-0.26, 0.04], [-0.26, 0.27], [0, 0.33]])
_OPEN = np.concatenate([_OPEN, _OPEN[-2::-1] * [-1, 1]])


def drawn_neck(
    painter: Painter, z: torch.Tensor, hood: bool, watch: Watcher | None = None
) -> Drawing:
    if painter.denoiser.config["layout"] > 1:
        return painter.draw(View.NECK, z, views.no_context(), watch)
    frame = Frame.square(np.array([0, -0.07 if hood else 0.135]), 0.92 if hood else 0.64)
    left_open, shoulders = (
        filled(frame.to_frame(polygon) * CONTEXT_SIZE, (CONTEXT_SIZE, CONTEXT_SIZE))
        for polygon in (_OPEN, views.SHOULDERS)
    )
    crop = Frame.of(*_within(views.neck_frame(hood), frame))

    def converted(view: np.ndarray) -> np.ndarray:
        """That layout had another frame, and no parts: what is shaded is taken for the piece."""
        view = crop.cut(view, SIZE)
        shading = views.drawn_shading(view)
        shading -= blur(shading.clip(-0.1), 8).clip(0)  # a broad glow is the exemplar's light
        return views.undyed(0.7 * shading, view[..., 3], ramp(blur(np.abs(shading), 2), 0.06, 0.14))

    context = np.dstack([1 - left_open, (1 - left_open) * shoulders])
    drawing = painter.draw(View.NECK, z, context, watch and (lambda view: watch(converted(view))))
    return replace(drawing, picture=converted(drawing.picture))


def _within(inner: Frame, outer: Frame) -> np.ndarray:
    """The corner and the two sides of one frame, in the pixels of another's view."""
    corner, right, _, below = outer.to_frame(inner.corners) * SIZE
    return np.array([corner, right - corner, below - corner])
