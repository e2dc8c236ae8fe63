"""The bundled Edit Generator: the face U-Net, in the latent space of Stable Diffusion's VAE."""

import torch

from faezip.backbones.sd_vae import SdVae
from faezip.checkpoints import fingerprint
from faezip.precision import autocast
from faezip.zip.edit_generator import Features
from faezip.zip.face_unet import LATENT_SIZE, FaceUNet


class FaceGenerator:
    size = 8 * LATENT_SIZE
    shape = (4, LATENT_SIZE, LATENT_SIZE)

    def __init__(self, unet: FaceUNet, vae: SdVae) -> None:
        self.unet = unet.to(memory_format=torch.channels_last).requires_grad_(False)
        self.vae, self.fingerprint = vae, fingerprint(unet)

    def encode(self, pictures: torch.Tensor) -> torch.Tensor:
        return self.vae.encode(pictures)

    def decode(self, samples: torch.Tensor) -> torch.Tensor:
        return self.vae.decode(samples)

    def time(self, fraction: float) -> float:
        return min(fraction, 0.99)  # at t = 1, ε says nothing of the picture

    def down(self, x: torch.Tensor, t: torch.Tensor) -> Features:
        with autocast():
            return self.unet.down(x, t)

    def middle(self, features: Features) -> Features:
        with autocast():
            return self.unet.middle(features)

    def up(self, features: Features) -> torch.Tensor:
        with autocast():
            return self.unet.up(features)
