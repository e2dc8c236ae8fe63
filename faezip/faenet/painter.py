"""Run the latent diffusion model on views: guided DDIM, from noise or from an inversion."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import torch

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
    context: torch.Tensor
    guidance: float
    maps: list[torch.Tensor] = field(default_factory=list)

    def __call__(self, x: torch.Tensor, t: float) -> Estimate:
        copies = 1 if self.guidance == 1 else 2
        count = copies * len(x)
        velocity, maps = self.denoiser(
            x.repeat(copies, 1, 1, 1),
            torch.full((count,), t),
            self.z.expand(count, -1, -1),
            torch.arange(count) < len(x),
            torch.full((count,), self.view),
            self.context.repeat(copies, 1, 1, 1),
        )
        self.maps.append(maps[: len(x)])
        guided = ddim.guide(velocity[-len(x) :], velocity[: len(x)], self.guidance)
        return from_velocity(x, guided, t)


@dataclass(frozen=True)
class Painter:
    vae: Autoencoder
    denoiser: Denoiser
    seed: int
    steps: int = STEPS

    @torch.no_grad()
    def draw(self, view: View, z: torch.Tensor, contexts: list[np.ndarray]) -> list[Drawing]:
        """One view for each context. They start from the same noise, so that sleeves pair."""
        shape = (1, self.denoiser.config["latent_channels"], LATENT_SIZE, LATENT_SIZE)
        noise = np.random.default_rng([self.seed, view]).standard_normal(shape, np.float32)
        start = ddim.Inversion(torch.from_numpy(noise).expand(len(contexts), -1, -1, -1), ())
        return self._sample(view, z, to_batch(contexts), start)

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
        contexts = to_batch([context])
        predict = _Predictor(self.denoiser, view, z_before, contexts, GUIDANCE[view])
        start = ddim.invert(predict, self.vae.encode(to_batch([picture])), times(self.steps))
        return self._sample(view, z_after, contexts, start)[0]

    def _sample(
        self, view: View, z: torch.Tensor, contexts: torch.Tensor, start: ddim.Inversion
    ) -> list[Drawing]:
        predict = _Predictor(self.denoiser, view, z, contexts, GUIDANCE[view])
        path = ddim.sample(predict, start.noise, times(self.steps), start.corrections)
        pictures = from_batch(self.vae.decode(deque(path, maxlen=1).pop()))
        maps = torch.stack(predict.maps).mean(0).numpy()
        return [Drawing(*pair) for pair in zip(pictures, maps, strict=True)]
