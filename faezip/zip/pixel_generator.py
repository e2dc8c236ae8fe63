"""The paper's Edit Generators: diffusers' UNet2DModel on pixels, with a linear β schedule."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import torch
from diffusers import DDPMScheduler, UNet2DModel
from huggingface_hub import cached_assets_path

from faezip.backbones.hub import pretrained
from faezip.checkpoints import fingerprint
from faezip.precision import autocast
from faezip.zip.edit_generator import Features


class PixelGenerator:
    def __init__(self, unet: Any, scheduler: Any) -> None:
        """A `UNet2DModel` and its `DDPMScheduler`, of which only the β are used."""
        self.unet = unet.to(memory_format=torch.channels_last).requires_grad_(False).eval()
        self.scheduler, self.fingerprint = scheduler, fingerprint(unet)
        self.size = unet.config["sample_size"]
        self.shape = (3, self.size, self.size)
        # Each timestep's place on the shared schedule: the t with the same ᾱ.
        self._times = (scheduler.alphas_cumprod.double().sqrt().acos() * 2 / torch.pi).float()

    @classmethod
    def from_hub(cls, name: str) -> Self:
        """The hub's .bin weights are read once, weights-only, and kept as safetensors."""
        cache = cached_assets_path("faezip", "generators")
        if not (folder := cache / name.replace("/", "--")).exists():
            unet = pretrained(UNet2DModel, name, None, use_safetensors=False)
            generator = cls(unet, pretrained(DDPMScheduler, name, None))
            with TemporaryDirectory(dir=cache) as draft:
                generator.save(Path(draft, "whole"))
                Path(draft, "whole").replace(folder)
        return cls.load(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        unet = UNet2DModel.from_pretrained(folder, use_safetensors=True)
        return cls(unet, DDPMScheduler.from_pretrained(folder))

    def save(self, folder: Path) -> None:
        self.unet.to(memory_format=torch.contiguous_format).save_pretrained(folder)
        self.unet.to(memory_format=torch.channels_last)
        self.scheduler.save_pretrained(folder)

    def encode(self, pictures: torch.Tensor) -> torch.Tensor:
        return 2 * pictures - 1

    def decode(self, samples: torch.Tensor) -> torch.Tensor:
        return samples / 2 + 0.5

    def time(self, fraction: float) -> float:
        return self._times[min(round(fraction * len(self._times)), len(self._times) - 1)].item()

    def down(self, x: torch.Tensor, t: torch.Tensor) -> Features:
        timesteps = (t[:, None] - self._times).abs().argmin(1)
        with autocast():
            time = self.unet.time_embedding(self.unet.time_proj(timesteps))
            h = self.unet.conv_in(x.contiguous(memory_format=torch.channels_last))
            skips = (h,)
            for block in self.unet.down_blocks:
                h, outputs = block(h, time)
                skips += outputs
        return Features(x, t, h, skips, time)

    def middle(self, features: Features) -> Features:
        with autocast():
            return features._replace(h=self.unet.mid_block(features.h, features.time))

    def up(self, features: Features) -> torch.Tensor:
        h, skips = features.h, features.skips
        with autocast():
            for block in self.unet.up_blocks:
                count = len(block.resnets)
                h, skips = block(h, skips[-count:], features.time), skips[:-count]
            return self.unet.conv_out(self.unet.conv_act(self.unet.conv_norm_out(h))).float()
