"""Run the latent diffusion model on views: guided DDIM, from noise or from an inversion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
import torch.nn.functional as F

from faezip.diffusion import ddim
from faezip.diffusion.autoencoder import Autoencoder
from faezip.diffusion.schedule import Estimate, from_velocity, times
from faezip.faenet.attributes import TARGETS
from faezip.faenet.denoiser import LATENT_SIZE, Denoiser
from faezip.faenet.views import View, from_batch, no_context, to_batch
from faezip.photo.frame import Frame

#: The guidance scale γ. Guiding a dyed view would push its colour past the one that z names.
GUIDANCE = dict.fromkeys(View, 1.0) | {View.SLEEVE: 1.5, View.NECK: 1.5}
STEPS = 5
_COARSE = 4  # attention is 8 cells a side, so it needs no finer picture
_WATCHED = (1, 2, 4)  # the steps after which a watcher is shown the clean view that they expect

Watcher = Callable[[np.ndarray], None]  # of a (128, 128, 4) view


@dataclass(frozen=True)
class Drawing:
    picture: np.ndarray  # (128, 128, 4)
    attention: np.ndarray  # (8, 8, 4): to each projection that can be edited, over all steps

    def attention_in(self, frame: Frame, shape: tuple[int, ...]) -> np.ndarray:
        """The maps, (H / 4, W / 4, 4), set by `frame` in a picture of `shape`."""
        small = tuple(-(-side // _COARSE) for side in shape[:2])
        return frame.scaled(1 / _COARSE).paste(self.attention, small)

    def attention_over(self, frame: Frame, alpha: np.ndarray) -> np.ndarray:
        """The same for a swatch, which repeats from `frame` over an (H, W) `alpha`."""
        small = alpha[::_COARSE, ::_COARSE, None]
        return small * frame.scaled(1 / _COARSE).tile(self.attention, small.shape)


@dataclass
class Predictor:
    """The denoiser under one condition, as DDIM calls it."""

    denoiser: Denoiser
    view: View
    z: torch.Tensor
    context: np.ndarray
    maps: list[torch.Tensor] = field(default_factory=list)
    clean: list[torch.Tensor] = field(default_factory=list)

    def __call__(self, x: torch.Tensor, t: float) -> Estimate:
        guidance = GUIDANCE[self.view]
        given = torch.tensor([True] if guidance == 1 else [False, True])
        velocity, maps = self.velocities(x, t, given)
        estimate = from_velocity(x, ddim.guide(velocity[:1], velocity[-1:], guidance), t)
        self.maps.append(maps[-1])
        self.clean.append(estimate.clean)
        return estimate

    def velocities(
        self, x: torch.Tensor, t: float, given: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """And the maps, of one `x` for each of the (B,) `given`. `z` is one for all, or B."""
        count = len(given)
        condition = (
            torch.full((count,), t),
            self.z.expand(count, -1, -1),
            given,
            torch.full((count,), self.view),
            to_batch([self.context] * count),
        )
        return self.denoiser(x.expand(count, -1, -1, -1), *(c.to(x.device) for c in condition))

    @property
    def attention(self) -> np.ndarray:
        """(8, 8, 4): the mean of its calls so far."""
        return from_batch(torch.stack(self.maps)[:, : len(TARGETS)].mean(0, keepdim=True).cpu())[0]


@dataclass(frozen=True)
class Painter:
    """Takes and gives CPU data, wherever its models are."""

    vae: Autoencoder
    denoiser: Denoiser
    seed: int

    @torch.no_grad()
    def draw(
        self, view: View, z: torch.Tensor, context: np.ndarray, watch: Watcher | None = None
    ) -> Drawing:
        """Sample a view from seeded noise."""
        return self._sample(view, z, context, self._noise(view), (), watch)

    @torch.no_grad()
    def sketches(self, view: View, z: torch.Tensor) -> list[np.ndarray]:
        """The clean views that the first step expects, for each of a (B, 5, size) batch of z."""
        x, t = self._noise(view).to(self.vae.device), times(STEPS)[0]
        predict = Predictor(self.denoiser, view, z, no_context())
        velocity, _ = predict.velocities(x, t, torch.ones(len(z), dtype=torch.bool))
        return from_batch(self.vae.decode(from_velocity(x, velocity, t).clean).cpu())

    @torch.no_grad()
    def redraw(
        self,
        view: View,
        picture: np.ndarray,
        context: np.ndarray,
        z_before: torch.Tensor,
        z_after: torch.Tensor,
        watch: Watcher | None = None,
    ) -> Drawing:
        """The paper's edit: invert `picture` under its own z, and sample under the new one."""
        predict = Predictor(self.denoiser, view, z_before, context)
        latents = self.vae.encode(to_batch([picture]).to(self.vae.device))
        start = ddim.invert(predict, latents, times(STEPS))
        noise, corrections = start.noise, start.corrections
        if view == View.GARMENT:  # the broad part of an inversion holds on to the old colour
            noise, corrections = _fine(noise), [_fine(x) for x in corrections]
        return self._sample(view, z_after, context, noise, corrections, watch)

    def _noise(self, view: View) -> torch.Tensor:
        shape = (1, self.denoiser.config["latent_channels"], LATENT_SIZE, LATENT_SIZE)
        rng = np.random.default_rng([self.seed, view])
        return torch.from_numpy(rng.standard_normal(shape, np.float32))

    def _sample(
        self,
        view: View,
        z: torch.Tensor,
        context: np.ndarray,
        noise: torch.Tensor,
        corrections: Sequence[torch.Tensor],
        watch: Watcher | None,
    ) -> Drawing:
        predict = Predictor(self.denoiser, view, z, context)
        path = []
        for latents in ddim.sample(predict, noise.to(self.vae.device), times(STEPS), corrections):
            path.append(latents)
            if watch and len(path) in _WATCHED:
                watch(self._decoded(predict.clean[-1]))
        return Drawing(self._decoded(path[-1]), predict.attention)

    def _decoded(self, latents: torch.Tensor) -> np.ndarray:
        return from_batch(self.vae.decode(latents).cpu())[0]


def _fine(latents: torch.Tensor) -> torch.Tensor:
    return latents - F.avg_pool2d(latents, 5, stride=1, padding=2, count_include_pad=False)
