"""A small VAE for pictures with an outline channel, an eighth of their size in each direction."""

import torch
from diffusers.configuration_utils import register_to_config
from torch import nn

from faezip.checkpoints import Model

SCALE = 8


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(width, width, 3, padding=1),
            nn.SiLU(),
            nn.Conv2d(width, width, 1),
        )

    def forward(self, h: torch.Tensor) -> torch.Tensor:
        return h + self.body(h)


class Autoencoder(Model):
    """Pictures are (B, 4, H, W) RGBA in [0, 1]; latents have zero mean and unit variance."""

    mean: torch.Tensor
    deviation: torch.Tensor

    @register_to_config
    def __init__(self, latent_channels: int = 12, width: int = 64) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            nn.Conv2d(4, width, 4, stride=4),
            nn.SiLU(),
            nn.Conv2d(width, 3 * width // 2, 4, stride=2, padding=1),
            _Residual(3 * width // 2),
            nn.Conv2d(3 * width // 2, 2 * latent_channels, 1),
        )
        self.decoder = nn.Sequential(
            nn.Conv2d(latent_channels, 2 * width, 3, padding=1),
            _Residual(2 * width),
            _Residual(2 * width),
            nn.Conv2d(2 * width, 4 * width, 1),
            nn.PixelShuffle(2),
            _Residual(width),
            _Residual(width),
            nn.Conv2d(width, 4 * 16, 1),
            nn.PixelShuffle(4),
        )
        self.register_buffer("mean", torch.zeros(latent_channels, 1, 1))
        self.register_buffer("deviation", torch.ones(latent_channels, 1, 1))

    def posterior(self, pictures: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The mean and log-variance of q(latent | picture), before standardising."""
        mean, log_variance = self.encoder(4 * pictures - 2).float().chunk(2, 1)
        return mean, log_variance - 4

    def reconstruct(self, raw_latents: torch.Tensor) -> torch.Tensor:
        return self.decoder(raw_latents).float() / 4 + 0.5

    def encode(self, pictures: torch.Tensor) -> torch.Tensor:
        return (self.posterior(pictures)[0] - self.mean) / self.deviation

    def decode(self, latents: torch.Tensor) -> torch.Tensor:
        return self.reconstruct(latents * self.deviation + self.mean).clamp(0, 1)
