"""The five kinds of picture that the denoiser draws, and how each is laid out for it.

A view is (128, 128, 4): colour, then outline. The sleeve, neck and folds views are undyed, so
that one drawn collar serves every cloth: their grey holds the shading. A neck's tint tells its
parts: 0 is the body, 1 the band, collar or hood, and 2 the cloth's reverse.
"""

from enum import IntEnum

import numpy as np
import torch

from faezip.faenet.attributes import CATEGORY, COLOR, NECKLINE, PATTERN, SLEEVE
from faezip.photo.arrays import blur, mix, ramp, resized
from faezip.photo.frame import Frame

#: Rises when a view is laid out anew. `necks.py` converts what earlier weights draw.
LAYOUT = 2
SIZE = 128
CONTEXT_SIZE = 64
GARMENT_MARGIN = 0.04

_EDGE = ramp(np.minimum(np.arange(SIZE), np.arange(SIZE)[::-1]), 0, 8)
VIGNETTE = np.outer(_EDGE, _EDGE)  # fades a view out before its frame ends
_TINT = np.array([0.06, 0, -0.06], np.float32)

# Necks and sleeves are drawn on an average top, in the coordinates of `Body`.
NECK_PINS = np.array(
    [[-0.2, 0.04], [0.2, 0.04]]
)  # where a band, collar or hood meets the shoulders
_SHOULDER = np.array([[0.13, 0.045], NECK_PINS[1], [0.7, 0.19], [0.56, 0.6]])
SHOULDERS = np.array([*_SHOULDER[::-1] * [-1, 1], [0, 0.075], *_SHOULDER])  # the polygon under it
SLEEVE_PINS = np.array([[0.47, 0.08], [0.52, 0.55]])  # the shoulder tip and the armpit
SLEEVE_FRAME = Frame.of(np.array([0.25, -0.08]), np.array([1.05, 0]), np.array([0, 1.75]))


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


def undyed(shading: np.ndarray, alpha: np.ndarray, parts: np.ndarray | float = 0) -> np.ndarray:
    grey = 0.5 + 0.5 * np.tanh(1.5 * shading)
    return with_outline((grey[..., None] + np.multiply.outer(parts, _TINT)).clip(0, 1), alpha)


def drawn_shading(view: np.ndarray) -> np.ndarray:
    """The inverse of `undyed`, sharpened, since it will be enlarged."""
    grey = (2 * view[..., :3].mean(-1) - 1) / np.maximum(view[..., 3], 0.6)
    shading = np.arctanh(grey.clip(-0.93, 0.93)) / 1.5
    return shading + 0.45 * (shading - blur(shading, 1.2))


def drawn_parts(view: np.ndarray) -> np.ndarray:
    return view[..., :3] @ _TINT / (_TINT @ _TINT) / np.maximum(view[..., 3], 0.3)


def neck_frame(hood: bool) -> Frame:
    return Frame.square(np.array([0, -0.105 if hood else 0.1]), 0.9 if hood else 0.64)


def context(alpha: np.ndarray) -> np.ndarray:
    """What must stay, (64, 64, 2): where the outline is given, and that outline, `alpha`."""
    outline = resized(alpha, (CONTEXT_SIZE, CONTEXT_SIZE))
    return np.dstack([np.ones_like(outline), outline])


def no_context() -> np.ndarray:
    return np.zeros((CONTEXT_SIZE, CONTEXT_SIZE, 2), np.float32)


def to_batch(pictures: list[np.ndarray]) -> torch.Tensor:
    """(H, W, C) pictures to (B, C, H, W)."""
    return torch.from_numpy(np.stack(pictures)).float().permute(0, 3, 1, 2)


def from_batch(batch: torch.Tensor) -> list[np.ndarray]:
    return list(batch.permute(0, 2, 3, 1).contiguous().numpy())
