"""SiLU after GroupNorm, of maps whose channels need not be joined first."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch.utils.weak import WeakIdKeyDictionary

from faezip.zip.quick.memory import recycled

LEAST = -0.28  # of SiLU
_known_moments = WeakIdKeyDictionary()  # a skip is normalised on the way down and on each way up


def activated(
    maps: Sequence[torch.Tensor], norm: torch.nn.GroupNorm, shift: torch.Tensor | int = 0
) -> list[torch.Tensor]:
    """Each (1, C, H, W) map's part of SiLU(norm(cat(maps) + shift)), for a (C,) `shift`."""
    means, variances = (torch.cat(part) for part in zip(*map(_moments, maps), strict=True))
    means = (means + shift).view(norm.num_groups, -1)
    pooled = means.mean(1), variances.view_as(means).mean(1) + means.var(1, correction=0)
    mean, variance = (part.repeat_interleave(means.shape[1]) for part in pooled)
    settings = torch.stack([norm.weight.float(), norm.bias.float(), mean - shift, variance])
    parts = []
    for x, own in zip(maps, settings.split([x.shape[1] for x in maps], 1), strict=True):
        out = recycled(x.shape, x.dtype), torch.empty(0), torch.empty(0)
        torch.native_batch_norm(x, own[0], own[1], own[2], own[3], False, 0, norm.eps, out=out)
        parts.append(F.silu(out[0], inplace=True))
    return parts


def _moments(x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Each channel's mean and variance. Passing running ones makes them float32."""
    if x not in _known_moments:
        mean, variance = torch.zeros(2, x.shape[1])
        _known_moments[x] = torch.batch_norm_update_stats(x, mean, variance, 0)
    return _known_moments[x]
