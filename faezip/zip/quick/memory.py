"""Large tensors whose memory is used again.

malloc hands large blocks back to the system, and faulting them in anew can take a third of a call.
"""

import math
import weakref
from collections import defaultdict
from collections.abc import Sequence

import torch

_spare: defaultdict[int, list[torch.Tensor]] = defaultdict(list)  # by their bytes


def recycled(shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
    """An unfilled, channels-last (B, C, H, W) tensor, which is spare once no view of it is left."""
    spare = _spare[size := math.prod(shape) * dtype.itemsize]
    try:
        block = spare.pop()
    except IndexError:
        block = torch.empty(size, dtype=torch.uint8)
    weakref.finalize(lease := block.numpy(), spare.append, block)
    _, channels, height, width = shape
    strides = height * width * channels, 1, width * channels, channels
    return torch.frombuffer(lease, dtype=dtype).as_strided(shape, strides)


def expect_large_blocks() -> None:
    """For what torch allocates itself. glibc keeps up to twice the largest block ever freed."""
    torch.empty(31 * 2**20, dtype=torch.uint8)  # it does not count those of 32 MiB or more
