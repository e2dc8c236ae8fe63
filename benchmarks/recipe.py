"""The ZIP paper's generator by stock diffusers and by faezip: python -m benchmarks.recipe --help"""

from dataclasses import replace
from time import perf_counter
from typing import Any

import torch
import typer
from diffusers import DDIMInverseScheduler, DDIMScheduler, DDPMScheduler, UNet2DModel
from PIL import Image

from benchmarks.avx2 import hide_newer_instructions
from faezip import ZipPipeline
from faezip.zip.domains import DOMAINS
from faezip.zip.editor import Editor
from faezip.zip.pixel_generator import PixelGenerator
from faezip.zip.regions import WHOLE

STEPS = 40


def main(avx2: bool = False, steps: int = 6, edit_steps: int = STEPS) -> None:
    """Time it with random weights. --avx2 hides newer instructions.

    Of the 40 steps, the recipe runs --steps and the edit --edit-steps, and fewer are scaled up.
    """
    if avx2:
        hide_newer_instructions()
    unet = paper_unet()
    stock, ours = stock_seconds(unet, steps), faezip_seconds(unet, edit_steps)
    print(
        f"The recipe takes {stock:.1f} s and an edit {ours:.1f} s: {stock / ours:.2f} times faster."
    )


def paper_unet(
    size: int = 256, widths: tuple[int, ...] = (128, 128, 256, 256, 512, 512), groups: int = 32
) -> Any:
    """The layout of google/ddpm-celebahq-256, and by default its 113.7M parameters."""
    return UNet2DModel(
        sample_size=size,
        block_out_channels=widths,
        down_block_types=("DownBlock2D",) * 4 + ("AttnDownBlock2D", "DownBlock2D"),
        up_block_types=("UpBlock2D", "AttnUpBlock2D") + ("UpBlock2D",) * 4,
        freq_shift=1,
        flip_sin_to_cos=False,
        downsample_padding=0,
        attention_head_dim=None,
        norm_eps=1e-6,
        norm_num_groups=groups,
    )


@torch.no_grad()
def stock_seconds(unet: Any, steps: int) -> float:
    """Inversion and sampling in float32, with no edit. Fewer `steps` are scaled up to 40."""
    x = torch.rand(1, 3, 256, 256)
    unet(x, 1)  # the first call prepares the kernels
    start = perf_counter()
    for kind in (DDIMInverseScheduler, DDIMScheduler):
        scheduler: Any = kind(clip_sample=False)
        scheduler.set_timesteps(steps)
        for t in scheduler.timesteps:
            x = scheduler.step(unet(x, t).sample, t, x).prev_sample
    return (perf_counter() - start) * STEPS / steps


def faezip_seconds(unet: Any, steps: int) -> float:
    """A whole edit with a reference, at the face domain's settings, scaled likewise."""
    domain = replace(DOMAINS["celebahq"], crop=None, steps=steps)
    generator = PixelGenerator(unet, DDPMScheduler())
    editor = Editor("hat", generator.fingerprint, WHOLE, channels=512, size=8)
    pipeline = ZipPipeline(domain, generator, None, None, {"hat": editor})
    photo = Image.effect_noise((256, 256), 40).convert("RGB")
    replace(pipeline, domain=replace(domain, steps=1)).edit(photo, "hat", reference=photo)
    start = perf_counter()
    pipeline.edit(photo, "hat", reference=photo)
    return (perf_counter() - start) * STEPS / steps


if __name__ == "__main__":
    typer.run(main)
