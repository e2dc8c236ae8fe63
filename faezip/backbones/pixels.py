"""The input convention that the outside vision models share."""

from collections.abc import Sequence

import numpy as np
import torch

_MEAN = torch.tensor([0.485, 0.456, 0.406])
_STD = torch.tensor([0.229, 0.224, 0.225])


def imagenet_pixels(images: Sequence[np.ndarray]) -> torch.Tensor:
    """(H, W, 3) images in [0, 1] to a normalised (B, 3, H, W) batch."""
    return ((torch.from_numpy(np.stack(images)) - _MEAN) / _STD).permute(0, 3, 1, 2)
