"""Run the latent diffusion model on views: guided DDIM, from noise or from an inversion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
import torch.nn.functional as F

from faezip.diffusion import ddim
from faezip.diffusion.autoencoder import Autoencoder
from faezip.diffusion.schedule import Estimate, from_velocity, times
from faezip.faenet.denoiser import LATENT_SIZE, Denoiser
from faezip.faenet.views import View, from_batch, to_batch

#: The guidance scale γ. Guiding a dyed view would push its colour past the one that z names.
GUIDANCE = dict.fromkeys(View, 1.0) | {View.SLEEVE: 1.5, View.NECK: 1.5}
STEPS = 10


@dataclass(frozen=True)
class Drawing:
    picture: np.ndarray  # (128, 128, 4)
    attention: np.ndarray  # (5, 8, 8): to each projection, over all steps

    def attention_in(self, place: Callable[..., np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
        """The five maps, (5, H, W), set in a picture of `shape` by a frame's `paste` or `tile`."""
        return np.stack([place(weights, shape) for weights in self.attention])


@dataclass
class _Predictor:
    """The denoiser under one condition, as DDIM calls it."""

    denoiser: Denoiser
    view: View
    z: torch.Tensor
    context: np.ndarray
    maps: list[torch.Tensor] = field(default_factory=list)

    def __call__(self, x: torch.Tensor, t: float) -> Estimate:
        guidance = GUIDANCE[self.view]
        given = torch.tensor([True] if guidance == 1 else [False, True])
        count = len(given)
        velocity, maps = self.denoiser(
            x.expand(count, -1, -1, -1),
            torch.full((count,), t),
            self.z.expand(count, -1, -1),
            given,
            torch.full((count,), self.view),
            to_batch([self.context] * count),
        )
        self.maps.append(maps[-1])
        return from_velocity(x, ddim.guide(velocity[:1], velocity[-1:], guidance), t)


@dataclass(frozen=True)
class Painter:
    vae: Autoencoder
    denoiser: Denoiser
    seed: int

    @torch.no_grad()
    def draw(self, view: View, z: torch.Tensor, context: np.ndarray) -> Drawing:
        """Sample a view from seeded noise."""
        shape = (1, self.denoiser.config["latent_channels"], LATENT_SIZE, LATENT_SIZE)
        noise = np.random.default_rng([self.seed, view]).standard_normal(shape, np.float32)
        return self._sample(view, z, context, torch.from_numpy(noise), ())

    @torch.no_grad()
    def redraw(
        self,
        view: View,
        picture: np.ndarray,
        context: np.ndarray,
        z_before: torch.Tensor,
        z_after: torch.Tensor,
    ) -> Drawing:
        """The paper's edit: invert `picture` under its own z, and sample under the new one."""
        predict = _Predictor(self.denoiser, view, z_before, context)
        start = ddim.invert(predict, self.vae.encode(to_batch([picture])), times(STEPS))
        noise, corrections = start.noise, start.corrections
        if view == View.GARMENT:  # the broad part of an inversion holds on to the old colour
            noise, corrections = _fine(noise), [_fine(x) for x in corrections]
        return self._sample(view, z_after, context, noise, corrections)

    def _sample(
        self,
        view: View,
        z: torch.Tensor,
        context: np.ndarray,
        noise: torch.Tensor,
        corrections: Sequence[torch.Tensor],
    ) -> Drawing:
        predict = _Predictor(self.denoiser, view, z, context)
        *_, latents = ddim.sample(predict, noise, times(STEPS), corrections)
        [picture] = from_batch(self.vae.decode(latents))
        return Drawing(picture, torch.stack(predict.maps).mean(0).numpy())


def _fine(latents: torch.Tensor) -> torch.Tensor:
    return latents - F.avg_pool2d(latents, 5, stride=1, padding=2, count_include_pad=False)
