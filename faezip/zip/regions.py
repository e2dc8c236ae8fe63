"""The parts of an aligned face that an editor may change, and reads from its reference."""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch

from faezip.photo.arrays import ramp


class Box(NamedTuple):
    """A rounded box on the face's axis, or a pair that lie `aside` from it, in frame sides."""

    top: float
    bottom: float
    half_width: float
    aside: float = 0.0
    softness: float = 0.07

    def grown(self, by: float) -> "Box":
        top, bottom, half_width, *rest = self
        return Box(top - by, bottom + by, half_width + by, *rest)

    def mask(self, size: int) -> np.ndarray:
        """(size, size): 1 inside, falling softly to 0 around it."""
        places = (np.arange(size) + 0.5) / size
        half_height = (self.bottom - self.top) / 2
        across = abs(abs(places - 0.5) - self.aside) / self.half_width
        down = abs(places - self.top - half_height) / half_height
        radius = (across[None] ** 3 + down[:, None] ** 3) ** (1 / 3)
        return ramp(radius, 1 + self.softness / min(self.half_width, half_height), 0.95)


class Region(NamedTuple):
    boxes: tuple[Box, ...]
    spares: tuple[Box, ...] = ()  # parts of them that stay the person's own
    keeps_tone: bool = True  # of the forehead and cheeks
    overhangs: bool = False  # the close-up's edge, as a beard that is shaved off may
    keeps_mouth: bool = False  # wherever `find_mouths` sees it
    features: tuple[Box, ...] | None = None  # if given, only skin may change beyond them
    overlays: bool = False  # the edit is only hair, which lies over the face's own shapes
    hair: tuple[Box, ...] = ()  # where darkened skin is hair


EYES = Box(0.29, 0.345, 0.06, aside=0.175, softness=0.02)
SKIN = Box(-0.4, 0.58, 0.7)  # the face above the mouth
_IRISES = Box(0.305, 0.335, 0.03, aside=0.175, softness=0.02)
_BROWS = Box(0.0, 0.2, 0.4, softness=0.04)
_NOSE = Box(0.47, 0.7, 0.09, softness=0.04)
_CHEEKS, _FOREHEAD = Box(0.47, 0.56, 0.07, 0.21, 0.04), Box(0.02, 0.15, 0.16, softness=0.05)
_BAND, _MOUTH, _FACE = Box(0.16, 0.51, 0.43), Box(0.52, 0.95, 0.30), Box(0.0, 0.97, 0.40)
_JAW, _TEMPLES = Box(0.50, 1.06, 0.40), Box(0.2, 0.42, 0.55)
_LIP, _CHIN = Box(0.54, 0.77, 0.24), Box(0.62, 1.06, 0.40)
_FEATURES = Box(0.16, 0.45, 0.33), Box(0.4, 1.0, 0.24)
_MARGIN = 0.04  # around a region, in which the generator may join the edit to the photo

WHOLE = "whole"
#: Editors' files hold these names, so none can be dropped.
REGIONS = {
    "eyes": Region((_BAND, _TEMPLES), (_NOSE,), keeps_tone=False),
    "frames": Region((_BAND, _TEMPLES), (EYES, _BROWS, _NOSE)),
    "mouth": Region((_MOUTH,)),
    "lids and lips": Region((Box(0.24, 0.38, 0.1, 0.18), Box(0.63, 0.85, 0.19)), (_IRISES,)),
    "lip": Region((_LIP,), keeps_mouth=True, features=(), overlays=True, hair=(_LIP,)),
    "chin": Region((Box(0.55, 0.85, 0.33), Box(0.7, 0.96, 0.24)), keeps_mouth=True),
    "beard": Region((_JAW,), keeps_mouth=True, features=(), overlays=True, hair=(_JAW,)),
    "jaw": Region((_JAW,), overhangs=True),
    "inner face": Region((Box(0.0, 0.7, 0.37), Box(0.4, 0.97, 0.27)), (EYES,), keeps_mouth=True),
    "face": Region((_FACE, _JAW), (EYES,), keeps_mouth=True),
    "face and stubble": Region(
        (_FACE, _JAW), (EYES,), keeps_mouth=True, features=_FEATURES,
        hair=(_CHIN, Box(0.17, 0.26, 0.13, 0.18, 0.02)),
    ),
    "face and lids": Region((_FACE, _JAW), (_IRISES,), overhangs=True, keeps_mouth=True),
    "face and lips": Region((_FACE, _JAW), (_IRISES,), overhangs=True),
    WHOLE: Region((Box(-1, 2, 1.5),), keeps_tone=False, overhangs=True),
}  # fmt: skip


@cache
def union(boxes: tuple[Box, ...], size: int) -> np.ndarray:
    """(size, size): 1 inside any of the `boxes`."""
    return np.max([np.zeros((size, size), np.float32), *(box.mask(size) for box in boxes)], 0)


@cache
def region_mask(region: str, size: int, device: torch.device | str = "cpu") -> torch.Tensor:
    """(size, size): where Δh acts."""
    return torch.from_numpy(union(REGIONS[region].boxes, size)).to(device)


@cache
def free_mask(region: str, size: int, device: torch.device | str = "cpu") -> torch.Tensor:
    """(size, size): where the picture may change."""
    mask = np.max([box.grown(_MARGIN).mask(size) for box in REGIONS[region].boxes], 0)
    for box in REGIONS[region].spares:
        mask *= 1 - box.mask(size)
    if not REGIONS[region].overhangs:
        mask *= _inner_mask(size)
    return torch.from_numpy(mask).to(device)


@cache
def skin_masks(size: int, device: torch.device | str = "cpu") -> torch.Tensor:
    """(3, size, size): the forehead and each cheek."""
    left, cheeks = np.arange(size) < size / 2, _CHEEKS.mask(size)
    masks = np.stack([_FOREHEAD.mask(size), cheeks * left, cheeks * ~left])
    return torch.from_numpy(masks).to(device)


def _inner_mask(size: int) -> np.ndarray:
    """(size, size): 0 along the edge, where a close-up meets the rest of its photo."""
    inward = np.minimum(np.arange(size), np.arange(size)[::-1]) / size
    return ramp(np.minimum.outer(inward, inward), 0, 0.03)


def excerpt(references: torch.Tensor, region: str) -> torch.Tensor:
    """What (B, C, S, S) samples show in `region`, less its mean: the frames, but not the skin."""
    if region == WHOLE:
        return references
    mask = region_mask(region, references.shape[-1], references.device)
    mean = (references * mask).sum((2, 3), keepdim=True) / mask.sum()
    return (references - mean) * mask
