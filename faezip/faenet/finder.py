"""Find the garment: a rough outline and nine landmarks, from DINOv2 patches."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from diffusers.configuration_utils import register_to_config
from torch import nn

from faezip.backbones import dino
from faezip.checkpoints import Model
from faezip.photo.frame import Frame
from faezip.photo.pieces import Pieces

SIZE = 252
GRID = SIZE // dino.PATCH
MASK_SIZE = 4 * GRID
_SURE = 3.0  # a mask logit: 95%

#: Left and right as the picture shows them. The throat is the lowest point of the neckline.
LANDMARKS = (
    *("neck_left", "neck_right", "shoulder_left", "shoulder_right"),
    *("armpit_left", "armpit_right", "hem_left", "hem_right", "throat"),
)
NECK, SHOULDER, ARMPIT, HEM, THROAT = slice(0, 2), slice(2, 4), slice(4, 6), slice(6, 8), 8
MIRRORED = [1, 0, 3, 2, 5, 4, 7, 6, 8]


@dataclass(frozen=True)
class Sighting:
    """What the finder saw in one picture."""

    frame: Frame  # the part of the picture that it looked at
    tokens: torch.Tensor  # (1 + 18², 384) DINOv2 tokens of that frame
    mask: np.ndarray  # (H, W) boolean, rough
    sure: np.ndarray  # (H, W) boolean: the part of `mask` that is beyond doubt
    landmarks: np.ndarray  # (9, 2) in the picture; meaningless for trousers, skirts and shoes
    likeness: float  # cosine to the nearest kind of garment photo seen in training


class Finder(Model):
    kinds: torch.Tensor

    @register_to_config
    def __init__(self, width: int = 96, kind_count: int = 128) -> None:
        super().__init__()
        self.inward = nn.Sequential(nn.Dropout(0.15), nn.Conv2d(dino.WIDTH + 2, width, 1))
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.GroupNorm(8, width),
                nn.Conv2d(width, width, 3, padding=reach, dilation=reach),
                nn.GELU(),
                nn.Conv2d(width, width, 1),
            )
            for reach in (1, 2, 4, 1)
        )
        self.mask = nn.Sequential(nn.Conv2d(width, 16, 3, padding=1), nn.PixelShuffle(4))
        self.votes = nn.Conv2d(width, 3 * len(LANDMARKS), 3, padding=1)
        self.register_buffer("kinds", torch.zeros(kind_count, dino.WIDTH))

    def forward(self, tokens: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Mask logits (B, 72, 72), and each patch's vote for each landmark.

        A vote is a weight (B, 9, 18²), which sums to 1, and a place (B, 9, 18², 2) in the frame.
        """
        steps = (torch.arange(GRID, device=tokens.device) + 0.5) / GRID
        places = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1).flatten(0, 1)
        patches = torch.cat([tokens[:, 1:], (8 * places - 4).expand(len(tokens), -1, -1)], -1)
        h = self.inward(patches.unflatten(1, (GRID, GRID)).permute(0, 3, 1, 2))
        for block in self.blocks:
            h = h + block(h)
        votes = self.votes(h).float().flatten(2).unflatten(1, (-1, 3)).transpose(2, 3)
        return self.mask(h)[:, 0].float(), votes[..., 0].softmax(-1), places + votes[..., 1:] / GRID

    @torch.no_grad()
    def sight(self, tokens: torch.Tensor, frame: Frame, shape: tuple[int, ...]) -> Sighting:
        """Read the `tokens` of a `frame` in a picture of `shape`."""
        logits, weights, places = (part[0].cpu() for part in self(tokens[None].to(self.device)))
        weights, nearest = weights.topk(6)
        places = places.take_along_dim(nearest[..., None], 1)
        landmarks = (places * weights[..., None]).sum(1) / weights.sum(1, keepdim=True)
        odds = frame.paste_logits(logits.numpy(), shape)
        mask = main_parts(odds > 0)
        return Sighting(
            frame,
            tokens,
            mask,
            mask & (odds > _SURE),
            frame.to_picture(landmarks.numpy()),
            float(F.cosine_similarity(self.kinds.cpu(), tokens[:1]).max()),
        )


def look(backbone: dino.Dino, picture: np.ndarray, frame: Frame) -> torch.Tensor:
    """The tokens that the finder reads."""
    return backbone([frame.cut(picture, SIZE, outside=0.5)])[0]


def main_parts(mask: np.ndarray, least: float = 0.4) -> np.ndarray:
    """`mask` without pieces under `least` of the largest. The second shoe of a pair stays."""
    if (pieces := Pieces(mask)).count < 2:
        return mask
    areas = pieces.areas()
    return pieces.chosen(areas >= least * areas.max())


def bounds(mask: np.ndarray) -> np.ndarray:
    """The (2, 2) corners of the box around a boolean mask."""
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return np.array([[x, y], [x + width, y + height]], float)
