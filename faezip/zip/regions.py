"""The parts of an aligned face that an editor may change, and reads from its reference."""

from functools import cache

import numpy as np
import torch

from faezip.photo.arrays import ramp

WHOLE = "whole"
#: Rounded boxes about the face's axis: the top, the bottom and the half-width, in frame sides.
_BOXES = {
    "eyes": (0.16, 0.51, 0.43),
    "mouth": (0.55, 0.89, 0.25),
    "lip": (0.54, 0.77, 0.22),
    "jaw": (0.50, 1.02, 0.40),
    "face": (0.00, 0.97, 0.40),
}
REGIONS = (*_BOXES, WHOLE)


@cache
def region_mask(region: str, size: int) -> torch.Tensor:
    """(size, size): 1 inside the region, falling softly to 0 around it."""
    if region == WHOLE:
        return torch.ones(size, size)
    top, bottom, half_width = _BOXES[region]
    places = (np.arange(size) + 0.5) / size
    half_height = (bottom - top) / 2
    across, down = abs(places - 0.5) / half_width, abs(places - top - half_height) / half_height
    radius = (across[None] ** 3 + down[:, None] ** 3) ** (1 / 3)
    return torch.from_numpy(ramp(radius, 1 + 0.07 / min(half_width, half_height), 0.95))


def excerpt(references: torch.Tensor, region: str) -> torch.Tensor:
    """What (B, C, S, S) samples show in `region`, less its mean: the frames, but not the skin."""
    if region == WHOLE:
        return references
    mask = region_mask(region, references.shape[-1])
    mean = (references * mask).sum((2, 3), keepdim=True) / mask.sum()
    return (references - mean) * mask
