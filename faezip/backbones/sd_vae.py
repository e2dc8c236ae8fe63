"""Stable Diffusion's VAE: the latent space of the bundled face generator."""

import torch
from diffusers import AutoencoderKL

from faezip.backbones.hub import pretrained
from faezip.precision import fast_dtype

MODEL = "stabilityai/sd-vae-ft-mse"
REVISION = "31f26fdeee1355a5c34592e401dd41e45d25a493"
_SCALE = 0.18215  # brings the latents to about unit variance


class SdVae:
    """Pictures are (B, 3, H, W) in [0, 1], and latents (B, 4, H / 8, W / 8)."""

    def __init__(self) -> None:
        self.dtype = fast_dtype()
        self.model = pretrained(AutoencoderKL, MODEL, REVISION, dtype=self.dtype)
        self.model.to(memory_format=torch.channels_last).requires_grad_(False)

    def encode(self, pictures: torch.Tensor) -> torch.Tensor:
        pixels = (2 * pictures - 1).to(self.dtype, memory_format=torch.channels_last)
        return self.model.encode(pixels).latent_dist.mean.float() * _SCALE

    def decode(self, latents: torch.Tensor) -> torch.Tensor:
        raw = (latents / _SCALE).to(self.dtype, memory_format=torch.channels_last)
        return self.model.decode(raw).sample.float() / 2 + 0.5
