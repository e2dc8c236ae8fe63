"""What the polish answers to: a critic of each attribute's realism, and a reader of traits."""

from collections.abc import Sequence
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.utils.parametrizations import spectral_norm

from faezip.backbones.dino import PATCH, WIDTH
from faezip.zip.face_autoencoder import SIZE
from faezip.zip.vocabulary import TERMS, TRAITS

GRID = SIZE // PATCH
LAYERS = (2, 5, 8, 10)  # of DINOv2. The critic sees the first three, and the reader the last three.
_INNER = 192


def _convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    layer = nn.Conv2d(inputs, outputs, 2 + stride, stride, 1)
    return nn.Sequential(spectral_norm(layer), nn.LeakyReLU(0.2))


class _Verdicts(nn.Module):
    """Scores each patch of one kind of features, for each attribute: real above 0."""

    def __init__(self, stem: nn.Module, grid: int, attributes: int) -> None:
        super().__init__()
        self.stem, self.position = stem, nn.Parameter(0.05 * torch.randn(_INNER, grid, grid))
        self.body = _convolution(_INNER, _INNER)
        self.shared = nn.Parameter(torch.zeros(_INNER))
        self.own = nn.Parameter(0.1 * torch.randn(attributes, _INNER))

    def forward(self, features: torch.Tensor, asked: torch.Tensor) -> torch.Tensor:
        h = self.stem(features)
        h = h + self.body(h + self.position)
        scores = torch.einsum("bchw,bc->bhw", h, self.shared + asked @ self.own)
        return F.interpolate(scores[:, None].float(), GRID)[:, 0]


class Critic(nn.Module):
    def __init__(self, attributes: int) -> None:
        super().__init__()
        widths = (3, 48, 96, _INNER, _INNER)
        pixels = nn.Sequential(*(_convolution(*pair, 2) for pair in pairwise(widths)))
        self.parts = nn.ModuleList(
            [
                _Verdicts(pixels, SIZE // 16, attributes),
                *(_Verdicts(_convolution(WIDTH, _INNER), GRID, attributes) for _ in LAYERS[:3]),
            ]
        )

    def forward(
        self, pictures: torch.Tensor, layers: Sequence[torch.Tensor], asked: torch.Tensor
    ) -> torch.Tensor:
        """(B, 4, 16, 16) scores, for the attributes that are 1 in (B, attributes) `asked`."""
        seen = [24 * (pictures - 0.5), *(F.dropout(layer, 0.1) for layer in layers[:3])]
        return torch.stack([part(x, asked) for part, x in zip(self.parts, seen, strict=True)], 1)


class Reader(nn.Module):
    """Each term looks where it learns to."""

    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Sequential(
            nn.Dropout(0.3), nn.Conv2d(3 * WIDTH, 128, 1), nn.GELU(), nn.Conv2d(128, len(TERMS), 1)
        )
        self.places = nn.Parameter(torch.zeros(len(TERMS), GRID**2))

    def forward(self, layers: Sequence[torch.Tensor]) -> torch.Tensor:
        """(B, terms): the log of each label's probability within its trait."""
        votes = self.patches(torch.cat(list(layers[1:]), 1)).flatten(2).float()
        logits = 4 * (votes * (10 * self.places).softmax(1)).sum(2)
        parts = logits.split([len(labels) for labels in TRAITS.values()], 1)
        return torch.cat([part.log_softmax(1) for part in parts], 1)


def jittered(pictures: torch.Tensor, chance: torch.Tensor) -> torch.Tensor:
    """Moved by whole pixels and relit by (B, 8) normal `chance`, so that no photo is memorised."""
    right, down, mirror, gain, richness, *tint = chance[..., None, None, None].unbind(1)
    steps = (torch.arange(SIZE, device=pictures.device)[:, None] * 2 + 1) / SIZE - 1
    across, along = steps * mirror.sign() + 0.03 * right, steps[:, None] + 0.03 * down
    places = torch.cat(torch.broadcast_tensors(across, along), -1)
    pictures = F.grid_sample(pictures, places, "nearest", "reflection", align_corners=False)
    pictures = pictures.mean(1, keepdim=True).lerp(pictures, (0.2 * richness).exp())
    return pictures * (0.15 * gain + 0.03 * torch.cat(tint, 1)).exp()
