"""The denoising U-Net, with self-attention and cross-attention over the five projections."""

import torch
import torch.nn.functional as F
from diffusers.configuration_utils import register_to_config
from torch import nn

from faezip.checkpoints import Model
from faezip.diffusion.autoencoder import SCALE
from faezip.diffusion.layers import Residual, attend, normalised
from faezip.diffusion.schedule import levels, time_waves
from faezip.faenet.attributes import ATTRIBUTES
from faezip.faenet.encoder import Z_SIZE
from faezip.faenet.views import ATTENDS, CONTEXT_SIZE, SIZE, View

LATENT_SIZE = SIZE // SCALE
_FOLD = CONTEXT_SIZE // LATENT_SIZE


class _Attention(nn.Module):
    """Self-attention, then cross-attention with queries from the picture and keys from z."""

    def __init__(self, width: int, condition: int) -> None:
        super().__init__()
        self.own, self.own_out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.query, self.cross_out = nn.Linear(width, width), nn.Linear(width, width)
        self.key_value = nn.Linear(condition, 2 * width)
        nn.init.zeros_(self.own_out.weight)
        nn.init.zeros_(self.cross_out.weight)

    def forward(self, h: torch.Tensor, tokens: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Also returns each place's attention to each token, (B, 5, H, W)."""
        x = h.flatten(2).transpose(1, 2)
        x = x + self.own_out(attend(*self.own(normalised(x)).chunk(3, -1))[0])
        read, weights = attend(self.query(normalised(x)), *self.key_value(tokens).chunk(2, -1))
        x = x + self.cross_out(read)
        maps = weights.mean(1)
        return x.transpose(1, 2).unflatten(2, h.shape[2:]), maps.mT.unflatten(2, h.shape[2:])


class Denoiser(Model):
    attends: torch.Tensor

    @register_to_config
    def __init__(
        self,
        latent_channels: int = 12,
        widths: tuple[int, int, int] = (96, 160, 256),
        condition: int = 256,
        layout: int = 1,
    ) -> None:
        """`layout` is that of the views on which it was trained: see `views.LAYOUT`."""
        super().__init__()
        fine, middle, coarse = widths
        self.tokens = nn.ModuleList(
            nn.Sequential(nn.Linear(5 * Z_SIZE, 256), nn.SiLU(), nn.Linear(256, condition))
            for _ in ATTRIBUTES
        )
        self.null_tokens = nn.Parameter(0.3 * torch.randn(len(ATTRIBUTES), condition))
        self.views = nn.Parameter(0.3 * torch.randn(len(View), condition))
        self.time = nn.Linear(32, condition)
        self.summary = nn.Sequential(nn.SiLU(), nn.Linear(condition, condition), nn.SiLU())
        self.positions = nn.Parameter(0.3 * torch.randn(len(View), fine * LATENT_SIZE**2))
        attends = [[i in ATTENDS[view] for i in range(len(ATTRIBUTES))] for view in View]
        self.register_buffer("attends", torch.tensor(attends))

        self.inward = nn.Conv2d(latent_channels + 2 * _FOLD**2, fine, 1)
        self.blocks = nn.ModuleList(
            Residual(width, condition)
            for width in (fine, middle, coarse, coarse, middle, middle, fine, fine)
        )
        self.attention = nn.ModuleList(_Attention(w, condition) for w in (coarse, middle))
        self.down = nn.ModuleList([nn.Conv2d(fine, middle, 2, 2), nn.Conv2d(middle, coarse, 2, 2)])
        self.up = nn.ModuleList(
            nn.Sequential(nn.Conv2d(wide, 4 * narrow, 1), nn.PixelShuffle(2))
            for wide, narrow in ((coarse, middle), (middle, fine))
        )
        self.outward = nn.Conv2d(fine, latent_channels, 3, padding=1)
        self.bypass = nn.Linear(condition, latent_channels)
        for layer in (self.outward, self.bypass):
            nn.init.zeros_(layer.weight)

    def forward(
        self,
        x: torch.Tensor,
        t: torch.Tensor,
        z: torch.Tensor,
        given: torch.Tensor,
        view: torch.Tensor,
        context: torch.Tensor,
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The velocity of `x` (B, C, 16, 16), and the cross-attention maps (B, 5, 8, 8).

        `t` and `view` are (B,), `z` is (B, 5, size) and `context` (B, 2, 64, 64). Where the boolean
        `given` (B,) is false, z is dropped: that is the unconditional model.
        """
        # Waves of z, so that near neighbours can name quite different collars.
        z = torch.cat([z, (2 * z).sin(), (2 * z).cos(), (6 * z).sin(), (6 * z).cos()], -1)
        tokens = torch.stack([embed(z[:, i]) for i, embed in enumerate(self.tokens)], 1)
        live = (self.attends[view] & given[:, None])[..., None]
        tokens = torch.where(live, tokens, self.null_tokens)
        time = self.time(time_waves(t))
        c = self.summary(time + F.embedding(view, self.views) + tokens.sum(1))

        h = self.inward(torch.cat([x, F.pixel_unshuffle(2 * context - 1, _FOLD)], 1))
        positions = F.embedding(view, self.positions).view(len(x), LATENT_SIZE, LATENT_SIZE, -1)
        h = (h + positions.movedim(-1, 1).to(h.dtype)).contiguous(memory_format=torch.channels_last)
        fine = self.blocks[0](h, c)
        middle = self.blocks[1](self.down[0](fine), c)
        h, coarse_maps = self.attention[0](self.blocks[2](self.down[1](middle), c), tokens)
        h = self.up[0](self.blocks[3](h, c)) + middle
        h, maps = self.attention[1](self.blocks[4](h, c), tokens)
        h = self.up[1](self.blocks[5](h, c)) + fine
        h = self.blocks[7](self.blocks[6](h, c), c)
        # The layers predict x_0, which is far simpler than the noise that they would have to copy.
        signal, noise = levels(t)
        clean = self.outward(h).float() + signal * x * self.bypass(c).float()[..., None, None]
        velocity = (signal * x - clean) / noise.clamp_min(0.1)
        return velocity, (maps + F.interpolate(coarse_maps, scale_factor=2.0)).float() / 2
