"""A small student of the VAE's encoder, quick enough to encode many variants of every face."""

import torch
import torch.nn.functional as F
from diffusers.configuration_utils import register_to_config
from torch import nn

from faezip.checkpoints import Model


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.spread = nn.Conv2d(width, width, 3, padding=1)
        self.gate = nn.Linear(width, width)  # the teacher's norms see the whole picture too
        self.mix = nn.Conv2d(width, width, 1)

    def forward(self, h: torch.Tensor) -> torch.Tensor:
        inner = F.silu(self.spread(h))
        return h + self.mix(inner * 2 * self.gate(inner.mean((2, 3))).sigmoid()[..., None, None])


class LatentEncoder(Model):
    @register_to_config
    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(3, width, 8, stride=4, padding=2),
            _Residual(width),
            _Residual(width),
            nn.Conv2d(width, 3 * width // 2, 4, stride=2, padding=1),
            *(_Residual(3 * width // 2) for _ in range(3)),
            nn.Conv2d(3 * width // 2, 4, 3, padding=1),
        )

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        """(B, 3, H, W) pictures in [0, 1] to (B, 4, H / 8, W / 8) latents."""
        return self.layers(6 * pictures - 3).float()
