"""The critic of one attribute's realism, and how it is shown a face."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.utils.parametrizations import spectral_norm

from faezip.backbones.dino import PATCH, WIDTH, Dino
from faezip.zip.face_autoencoder import SIZE

GRID = SIZE // PATCH
_LAYERS, _INNER = (2, 5, 8), 192

Look = list[torch.Tensor]  # (B, 3, 224, 224) pictures, then (B, 384, 16, 16) for each of the layers


def look(dino: Dino, pictures: torch.Tensor) -> Look:
    moved = jittered(pictures)
    return [moved, *dino.layers(moved, _LAYERS)]


def jittered(pictures: torch.Tensor) -> torch.Tensor:
    """Relit, and moved by whole pixels, so that no photo is memorised and none is blurred."""
    chance = torch.randn(8, len(pictures), 1, 1, 1, device=pictures.device)
    right, down, mirror, gain, richness, *tint = chance
    steps = (torch.arange(SIZE, device=pictures.device)[:, None] * 2 + 1) / SIZE - 1
    across, along = steps * mirror.sign() + 0.03 * right, steps[:, None] + 0.03 * down
    places = torch.cat(torch.broadcast_tensors(across, along), -1)
    pictures = F.grid_sample(pictures, places, "nearest", "reflection", align_corners=False)
    pictures = pictures.mean(1, keepdim=True).lerp(pictures, (0.2 * richness).exp())
    return pictures * (0.15 * gain + 0.03 * torch.cat(tint, 1)).exp()


def _convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    layer = nn.Conv2d(inputs, outputs, 2 + stride, stride, 1)
    return nn.Sequential(spectral_norm(layer), nn.LeakyReLU(0.2))


class _Verdicts(nn.Module):
    """Scores each patch of one part of a look."""

    def __init__(self, stem: nn.Module, grid: int) -> None:
        super().__init__()
        self.stem, self.position = stem, nn.Parameter(0.05 * torch.randn(_INNER, grid, grid))
        self.body = _convolution(_INNER, _INNER)
        self.score = nn.Parameter(0.1 * torch.randn(1, _INNER, 1, 1))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        h = self.stem(features)
        return F.interpolate(F.conv2d(h + self.body(h + self.position), self.score).float(), GRID)


class Critic(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        widths = (3, 48, 96, _INNER, _INNER)
        pixels = nn.Sequential(*(_convolution(*pair, 2) for pair in pairwise(widths)))
        layers = (_Verdicts(_convolution(WIDTH, _INNER), GRID) for _ in _LAYERS)
        self.parts = nn.ModuleList([_Verdicts(pixels, SIZE // 16), *layers])

    def forward(self, pictures: torch.Tensor, *layers: torch.Tensor) -> torch.Tensor:
        """(B, 4, 16, 16) scores of a look: above 0 for a real face that has the attribute."""
        seen = [24 * (pictures - 0.5), *(F.dropout(layer, 0.1) for layer in layers)]
        return torch.cat([part(x) for part, x in zip(self.parts, seen, strict=True)], 1)
