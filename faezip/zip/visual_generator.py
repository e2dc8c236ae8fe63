"""The Visual Generator: draws the reference image from the target prompt."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import torch
from PIL import Image

from faezip.backbones.text_to_image import load_text_to_image
from faezip.diffusion import ddim
from faezip.diffusion.layers import broad
from faezip.diffusion.schedule import Estimate, from_velocity, times
from faezip.errors import FaezipError
from faezip.precision import autocast
from faezip.zip.edit_generator import seeded_noise
from faezip.zip.face_generator import FaceGenerator
from faezip.zip.prompt import UnknownWords
from faezip.zip.text_encoder import read_prompt
from faezip.zip.vocabulary import caption

#: What a reference is, unless the prompt says otherwise.
_PLAIN = {"view": "frontal", "eyewear": "none", "eyes": "open", "focus": "sharp"}
#: The noise that the default seed gets, picked by eye for bold frames and for glossy lenses.
_FIRST, _FIRST_FOR_SUNGLASSES = 9, 2
_TRIES = 4  # drawings allowed for each usable one


class VisualGenerator(Hashable, Protocol):
    def draw(self, prompt: str, seed: int, count: int = 1) -> torch.Tensor | None:
        """`count` of the Edit Generator's samples, or None for a prompt that it cannot draw."""
        ...


@dataclass(eq=False)
class FacePainter:
    """The bundled face generator, told the prompt."""

    generator: FaceGenerator

    def draw(self, prompt: str, seed: int, count: int = 1) -> torch.Tensor | None:
        try:
            asked = read_prompt(prompt, _PLAIN)
        except UnknownWords:
            return None
        first = _FIRST_FOR_SUNGLASSES if asked @ caption({"eyewear": "sunglasses"}) else _FIRST
        return draw_latents(self.generator, asked.expand(count, -1), seed ^ first)


@dataclass(eq=False)
class TextToImage:
    """Any diffusers text-to-image pipeline, or its hub id or folder to load at first use."""

    source: Any
    to_sample: Callable[[Image.Image], torch.Tensor]  # frames and encodes a drawing

    @cached_property
    def pipeline(self) -> Any:
        return self.source if callable(self.source) else load_text_to_image(self.source)

    def draw(self, prompt: str, seed: int, count: int = 1) -> torch.Tensor:
        generator, samples = torch.Generator().manual_seed(seed), []
        for _ in range(_TRIES * count):
            picture = self.pipeline(prompt=prompt, generator=generator).images[0]
            try:
                samples.append(self.to_sample(picture))
            except FaezipError as error:  # such as a drawing with no face
                problem = error
            if len(samples) == count:
                return torch.cat(samples)
        raise FaezipError(
            f"The Visual Generator's pictures of “{prompt}” cannot be used, so supply a reference."
            f" {problem}"
        )


@torch.no_grad()
def draw_latents(
    generator: FaceGenerator,
    captions: torch.Tensor,
    seed: int,
    guidance: float = 2.5,
    steps: int = 7,
) -> torch.Tensor:
    """(B, 8, 28, 28) faces that fit (B, terms) captions."""
    unet, device, count = generator.fast, generator.device, len(captions)
    told = unet.told(torch.cat([torch.zeros_like(captions), captions]))
    twice = torch.arange(2 * count, device=device) % count

    def predict(x: torch.Tensor, t: float) -> Estimate:
        with autocast(device):
            features = unet.down(x, x.new_full((count,), t)).part(twice).shifted(told)
            plain, asked = unet.velocity(unet.middle(features)).chunk(2)
        return from_velocity(x, ddim.guide(plain, asked, guidance), t)

    noise = seeded_noise(generator, count, seed)
    # Few steps wash a picture out. More broad noise restores contrast, and less mean avoids a tint.
    noise = noise + 0.25 * broad(noise) - 0.7 * noise.mean((2, 3), keepdim=True)
    *_, latents = ddim.sample(predict, noise, list(map(generator.time, times(steps))))
    return latents
