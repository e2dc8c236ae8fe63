"""The paper's Edit Generators: diffusers' UNet2DModel on pixels, with a linear β schedule."""

from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import diffusers  # its classes are named late, since they bring in transformers
import torch
from huggingface_hub import cached_assets_path

from faezip.backbones.hub import pretrained
from faezip.checkpoints import fingerprint
from faezip.precision import autocast, fast_copy
from faezip.zip.edit_generator import Features
from faezip.zip.quick.blocks import quicken


class PixelGenerator:
    def __init__(self, unet: Any, scheduler: Any, device: torch.device | str = "cpu") -> None:
        """A `UNet2DModel` and its `DDPMScheduler`, of which only the β are used."""
        self.unet, self.scheduler = unet, scheduler  # as they are saved
        self.device, self.fingerprint = torch.device(device), fingerprint(unet)
        self.fast = fast_copy(unet, device)
        quicken(self.fast)
        self.size = unet.config["sample_size"]
        self.shape = (3, self.size, self.size)
        # Each timestep's place on the shared schedule: the t with the same ᾱ.
        times = scheduler.alphas_cumprod.double().sqrt().acos() * 2 / torch.pi
        self._times = times.float().to(device)

    @classmethod
    def from_hub(cls, name: str) -> Self:
        """The hub's .bin weights are read once, weights-only, and kept as safetensors."""
        cache = cached_assets_path("faezip", "generators")
        if not (folder := cache / name.replace("/", "--")).exists():
            unet = pretrained(diffusers.UNet2DModel, name, None, use_safetensors=False)
            generator = cls(unet, pretrained(diffusers.DDPMScheduler, name, None))
            with TemporaryDirectory(dir=cache) as draft:
                generator.save(Path(draft, "whole"))
                Path(draft, "whole").replace(folder)
        return cls.load(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        unet = diffusers.UNet2DModel.from_pretrained(folder, use_safetensors=True)
        return cls(unet, diffusers.DDPMScheduler.from_pretrained(folder))

    def save(self, folder: Path) -> None:
        self.unet.save_pretrained(folder)
        self.scheduler.save_pretrained(folder)

    def on(self, device: torch.device | str) -> "PixelGenerator":
        return PixelGenerator(self.unet, self.scheduler, device)

    def encode(self, pictures: torch.Tensor) -> torch.Tensor:
        return 2 * pictures.to(self.device) - 1

    def decode(self, samples: torch.Tensor) -> torch.Tensor:
        return samples / 2 + 0.5

    def time(self, fraction: float) -> float:
        return self._times[min(round(fraction * len(self._times)), len(self._times) - 1)].item()

    def down(self, x: torch.Tensor, t: torch.Tensor) -> Features:
        timesteps = (t[:, None] - self._times).abs().argmin(1)
        with autocast(self.device):
            time = self.fast.time_embedding(self.fast.time_proj(timesteps))
            h = self.fast.conv_in(x.contiguous(memory_format=torch.channels_last))
            skips = (h,)
            for block in self.fast.down_blocks:
                h, outputs = block(h, time)
                skips += outputs
        return Features(x, t, h, skips, time)

    def middle(self, features: Features) -> Features:
        with autocast(self.device):
            h = features.h.to(features.time.dtype)  # Δh has made it float32
            return features._replace(h=self.fast.mid_block(h, features.time))

    def up(self, features: Features) -> torch.Tensor:
        h, skips = features.h, list(features.skips)
        with autocast(self.device):
            for block in self.fast.up_blocks:
                for resnet, attend in zip_longest(block.resnets, getattr(block, "attentions", ())):
                    h = resnet(h, features.time, skips.pop())
                    h = attend(h) if attend else h
                for upsampler in block.upsamplers or ():
                    h = upsampler(h)
            return self.fast.conv_out(self.fast.conv_act(self.fast.conv_norm_out(h))).float()
