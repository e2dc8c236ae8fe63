"""The five kinds of picture that the denoiser draws, and how each is laid out for it.

A view is (128, 128, 4): colour, then outline. The sleeve, neck and folds views are undyed, so
that one drawn collar serves every cloth: their grey holds the shading.
"""

from enum import IntEnum

import numpy as np
import torch

from faezip.faenet.attributes import CATEGORY, COLOR, NECKLINE, PATTERN, SLEEVE
from faezip.faenet.body import Body, filled
from faezip.photo.arrays import blur, mix, ramp, resized
from faezip.photo.frame import Frame

SIZE = 128
CONTEXT_SIZE = 64
GARMENT_MARGIN = 0.04

_EDGE = ramp(np.minimum(np.arange(SIZE), np.arange(SIZE)[::-1]), 0, 8)
VIGNETTE = np.outer(_EDGE, _EDGE)  # fades a view out before its frame ends


class View(IntEnum):
    GARMENT = 0  # all of it, in its ground colour
    SLEEVE = 1
    NECK = 2
    CLOTH = 3  # a flat swatch that tiles
    FOLDS = 4  # an undyed stretch of creased cloth


#: The projections that a view attends to. The others are replaced by their null tokens.
ATTENDS = {
    View.GARMENT: [COLOR, SLEEVE, PATTERN, NECKLINE, CATEGORY],
    View.SLEEVE: [SLEEVE],
    View.NECK: [NECKLINE],
    View.CLOTH: [COLOR, PATTERN],
    View.FOLDS: [],
}


def with_outline(colour: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """A view from (128, 128, 3) colour and its outline, on grey."""
    alpha = blur(alpha.clip(0, 1), 0.7)
    return np.dstack([mix(0.5, colour, alpha), alpha])


def swatch(colour: np.ndarray) -> np.ndarray:
    """A cloth view, which has no edge."""
    return np.dstack([colour, np.ones(colour.shape[:2], np.float32)])


def undyed(shading: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return with_outline(np.dstack([0.5 + 0.5 * np.tanh(1.5 * shading)] * 3), alpha)


def drawn_shading(view: np.ndarray) -> np.ndarray:
    """The inverse of `undyed`, sharpened, since it will be enlarged."""
    grey = (2 * view[..., :3].mean(-1) - 1) / np.maximum(view[..., 3], 0.6)
    shading = np.arctanh(grey.clip(-0.93, 0.93)) / 1.5
    return shading + 0.6 * (shading - blur(shading, 1.2))


def neck_zone(body: Body) -> np.ndarray:
    """The polygon whose outline a neckline edit redraws."""
    return body.above_shoulders(reach=0.1)


def context(alpha: np.ndarray, frame: Frame, zone: np.ndarray | None = None) -> np.ndarray:
    """What must stay, (64, 64, 2): where the outline is given, and the outline there.

    `alpha` is the outline within `frame`, and `zone` the polygon left to the model.
    """
    shape = (CONTEXT_SIZE, CONTEXT_SIZE)
    known = np.ones(shape, np.float32)
    if zone is not None:
        known -= filled(frame.to_frame(zone) * CONTEXT_SIZE, shape)
    return np.dstack([known, known * resized(alpha, shape)])


def no_context() -> np.ndarray:
    return np.zeros((CONTEXT_SIZE, CONTEXT_SIZE, 2), np.float32)


def to_batch(pictures: list[np.ndarray]) -> torch.Tensor:
    """(H, W, C) pictures to (B, C, H, W)."""
    return torch.from_numpy(np.stack(pictures)).float().permute(0, 3, 1, 2)


def from_batch(batch: torch.Tensor) -> list[np.ndarray]:
    return list(batch.permute(0, 2, 3, 1).contiguous().numpy())
