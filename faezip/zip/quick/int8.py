"""Convolutions in 8-bit integers, which x86 multiplies twice as fast as its quickest float.

The scales follow from the values themselves, so nothing is calibrated and nothing is clipped.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch

from faezip.precision import int8_weights
from faezip.zip.quick.memory import recycled

_LEVELS = 253  # of a map; two are left for rounding
_INTEGERS = {torch.bfloat16: torch.int16, torch.float32: torch.int32}


class Bytes(NamedTuple):
    """A map, as scale · (values - zero)."""

    values: torch.Tensor
    scale: float
    zero: int


def quantised(maps: Sequence[torch.Tensor], least: float) -> Bytes:
    """(1, C, H, W) maps with nothing below a negative `least`, joined. They are overwritten."""
    bits = [x.view(_INTEGERS[x.dtype]) for x in maps]  # positive floats sort as their bits do
    most = max(1, *(x.amax().view(maps[0].dtype).item() for x in bits))
    scale = (most - least) / _LEVELS
    zero, channels = math.ceil(-least / scale), [x.shape[1] for x in maps]
    values = recycled((1, sum(channels), *maps[0].shape[2:]), torch.uint8)
    for x, whole, place in zip(maps, bits, values.split(channels, 1), strict=True):
        torch.add(x.new_tensor(zero + 0.5), x, alpha=1 / scale, out=x)
        place.copy_(whole.copy_(x))  # three times as quick as one cast
    return Bytes(values, scale, zero)


class Int8Convolution:
    """With a padding of 1, a scale for each output channel's weights, and a result in `dtype`."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor, dtype: torch.dtype) -> None:
        whole, scales, zeros = int8_weights(weight, dtype)
        geometry = [1, 1], [1, 1], [1, 1], 1  # stride, padding, dilation and groups
        packed = torch.ops.onednn.qconv_prepack(whole, scales, 1.0, 1, *geometry, None)
        weights = packed, scales, zeros, bias.float()
        self._arguments: tuple[object, ...] = *weights, *geometry, 1.0, 0, dtype, "none", [], ""

    def __call__(self, x: Bytes) -> torch.Tensor:
        return torch.ops.onednn.qconv2d_pointwise(*x, *self._arguments)
