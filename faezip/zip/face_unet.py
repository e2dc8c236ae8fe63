"""The bundled face generator's U-Net, on 24×24 latents.

Words and references reach it only as shifts of its middle layer. So one set of weights is both
the Visual Generator and, unshifted, the Edit Generator, and its up path has learnt to obey Δh.
"""

import torch
import torch.nn.functional as F
from diffusers.configuration_utils import register_to_config
from torch import nn

from faezip.checkpoints import Model
from faezip.diffusion.layers import Residual, attend, normalised
from faezip.diffusion.schedule import from_velocity, time_waves
from faezip.zip.attribute_encoder import ReferenceBlock
from faezip.zip.edit_generator import Features
from faezip.zip.vocabulary import TERMS

LATENT_SIZE = 24
MIDDLE_SIZE = LATENT_SIZE // 4


class _Transformer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.project, self.gather = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.widen, self.narrow = nn.Linear(width, 3 * width), nn.Linear(3 * width, width)
        nn.init.zeros_(self.gather.weight)
        nn.init.zeros_(self.narrow.weight)

    def forward(self, h: torch.Tensor) -> torch.Tensor:
        x = h.flatten(2).mT
        x = x + self.gather(attend(*self.project(normalised(x)).chunk(3, -1))[0])
        x = x + self.narrow(F.silu(self.widen(normalised(x))))
        return x.mT.unflatten(2, h.shape[2:])


class FaceUNet(Model):
    @register_to_config
    def __init__(self, widths: tuple[int, int, int] = (64, 128, 256), condition: int = 192) -> None:
        super().__init__()
        fine, medium, coarse = widths
        self.time = nn.Sequential(nn.Linear(32, condition), nn.SiLU())
        self.positions = nn.ParameterList(
            0.2 * torch.randn(width, LATENT_SIZE >> level, LATENT_SIZE >> level)
            for level, width in enumerate(widths)
        )
        self.inward = nn.Conv2d(4, fine, 3, padding=1)
        self.down_blocks = nn.ModuleList(Residual(width, condition) for width in widths)
        self.shrink = nn.ModuleList(
            [nn.Conv2d(fine, medium, 2, 2), nn.Conv2d(medium, coarse, 2, 2)]
        )

        self.words = nn.Parameter(0.02 * torch.randn(len(TERMS), coarse * MIDDLE_SIZE**2))
        self.reference = ReferenceBlock(coarse, MIDDLE_SIZE)
        self.reference.mix.requires_grad_(False).zero_()  # a plain mix would bring the whole face
        self.middle_time = nn.Linear(condition, coarse)
        self.middle_blocks = nn.Sequential(*(_Transformer(coarse) for _ in range(3)))

        self.summary = nn.Linear(coarse, condition)
        self.up_blocks = nn.ModuleList(
            Residual(width, condition) for width in (coarse, medium, medium, fine, fine)
        )
        self.up_attention = _Transformer(medium)
        self.grow = nn.ModuleList(
            nn.Sequential(nn.Conv2d(wide, 4 * narrow, 1), nn.PixelShuffle(2))
            for wide, narrow in ((coarse, medium), (medium, fine))
        )
        self.outward = nn.Conv2d(fine, 4, 3, padding=1)
        nn.init.zeros_(self.outward.weight)

    def told(self, captions: torch.Tensor) -> torch.Tensor:
        """The shift of the middle layer that (B, terms) captions ask for."""
        shifts = 3 * captions @ self.words
        return shifts.view(len(captions), MIDDLE_SIZE, MIDDLE_SIZE, -1).movedim(-1, 1)

    def down(self, x: torch.Tensor, t: torch.Tensor) -> Features:
        time = self.time(time_waves(t))
        h, levels = x.contiguous(memory_format=torch.channels_last), []
        for enter, position, block in zip(
            (self.inward, *self.shrink), self.positions, self.down_blocks, strict=True
        ):
            h = enter(h)
            h = block(h + position.to(h.dtype), time)
            levels.append(h)
        return Features(x, t, normalised(h.movedim(1, -1)).movedim(-1, 1), tuple(levels[:2]), time)

    def middle(self, features: Features) -> Features:
        time = self.middle_time(features.time)[..., None, None]
        return features._replace(h=self.middle_blocks(features.h.to(time.dtype) + time))

    def up(self, features: Features) -> torch.Tensor:
        return from_velocity(features.x, self.velocity(features), features.t).noise

    def velocity(self, features: Features) -> torch.Tensor:
        fine, medium = features.skips
        c = features.time + F.silu(self.summary(normalised(features.h.mean((2, 3)))))
        h = self.grow[0](self.up_blocks[0](features.h, c)) + medium
        h = self.up_blocks[2](self.up_attention(self.up_blocks[1](h, c)), c)
        h = self.up_blocks[3](self.grow[1](h) + fine, c)
        return self.outward(self.up_blocks[4](h, c)).float()
