"""Stand-ins for diffusers' blocks, for one picture at a time on an x86 processor."""

from functools import cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import nn

from faezip.precision import runs_int8
from faezip.zip.quick.activation import LEAST, activated
from faezip.zip.quick.int8 import Int8Convolution, quantised
from faezip.zip.quick.memory import expect_large_blocks, recycled


def quicken(unet: Any) -> None:
    """Replace blocks of a frozen `UNet2DModel`. Its resnets then take a skip as an argument."""
    for block in (*unet.down_blocks, unet.mid_block, *unet.up_blocks):
        block.resnets = nn.ModuleList(map(_Resnet, block.resnets))
    for block in unet.up_blocks[:-1]:
        block.upsamplers = nn.ModuleList(map(_Upsampler, block.upsamplers))
    unet.conv_norm_out, unet.conv_act = _NormAndSilu(unet.conv_norm_out), nn.Identity()
    expect_large_blocks()


def _suits(h: torch.Tensor) -> bool:
    """Teaching's batches and gradients, and other devices, go through the stock blocks."""
    return len(h) == 1 and runs_int8(h)


class _StandIn(nn.Module):
    def __init__(self, stock: Any) -> None:
        super().__init__()
        self.stock = stock


class _NormAndSilu(_StandIn):
    def forward(self, h: torch.Tensor) -> torch.Tensor:
        return activated([h], self.stock)[0] if _suits(h) else F.silu(self.stock(h))


class _Resnet(_StandIn):
    def forward(self, h: torch.Tensor, time: torch.Tensor, *skip: torch.Tensor) -> torch.Tensor:
        stock, maps = self.stock, (h, *skip)
        if not _suits(h):
            return stock(torch.cat(maps, 1) if skip else h, time)
        first, second = self._convolutions
        shift = stock.time_emb_proj(F.silu(time))[0]
        inner = first(quantised(activated(maps, stock.norm1), LEAST))
        inner = second(quantised(activated([inner], stock.norm2, shift), LEAST))
        out = recycled(inner.shape, inner.dtype)
        if stock.conv_shortcut is None:
            return torch.add(inner, h, out=out)
        out.copy_(inner)
        mixes = stock.conv_shortcut.weight.flatten(1).split([x.shape[1] for x in maps], 1)
        for x, mix in zip(maps, mixes, strict=True):  # as (H W, C) matrices
            out[0].flatten(1).T.addmm_(x[0].flatten(1).T, mix.T.contiguous())
        return out

    @cached_property
    def _convolutions(self) -> tuple[Int8Convolution, Int8Convolution]:
        """The second also adds the shortcut's bias."""
        one, two, shortcut = self.stock.conv1, self.stock.conv2, self.stock.conv_shortcut
        bias, dtype = two.bias.float() + (shortcut.bias if shortcut else 0), two.bias.dtype
        return Int8Convolution(one.weight, one.bias, dtype), Int8Convolution(
            two.weight, bias, dtype
        )


class _Upsampler(_StandIn):
    """A 3×3 kernel on doubled pixels is four 2×2 ones on the originals: 4/9 of the work."""

    def forward(self, h: torch.Tensor) -> torch.Tensor:
        if not _suits(h):
            return self.stock(h)
        _, channels, height, width = h.shape
        x = recycled(h.shape, torch.float32).copy_(h)  # bfloat16 would round its zero badly
        corners = self._convolution(quantised([x], min(x.amin().item(), LEAST))).chunk(4, 1)
        out = recycled((1, channels, 2 * height, 2 * width), h.dtype)
        for index, corner in enumerate(corners):
            top, left = divmod(index, 2)
            out[..., top::2, left::2] = corner[..., top : top + height, left : left + width]
        return out

    @cached_property
    def _convolution(self) -> Int8Convolution:
        weight, bias = self.stock.conv.weight, self.stock.conv.bias
        taps = torch.tensor([[[1.0, 0, 0], [0, 1, 1]], [[1, 1, 0], [0, 0, 1]]])
        with torch.autocast("cpu", enabled=False):
            kernels = torch.einsum("ayr,bxc,oirc->aboiyx", taps, taps, weight.float())
        return Int8Convolution(kernels.flatten(0, 2), bias.repeat(4), weight.dtype)
