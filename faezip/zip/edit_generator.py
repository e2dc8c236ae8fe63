"""The Edit Generator: a frozen U-Net in three parts, so that Δh can enter at its middle layer."""

from typing import NamedTuple, Protocol

import numpy as np
import torch

from faezip.diffusion.schedule import Estimate, from_noise


class Features(NamedTuple):
    """A batch on its way through the U-Net."""

    x: torch.Tensor  # (B, C, S, S): x_t
    t: torch.Tensor  # (B,), on the shared schedule
    h: torch.Tensor  # (B, D, M, M): the middle layer
    skips: tuple[torch.Tensor, ...]
    time: torch.Tensor  # (B, E): the U-Net's embedding of t

    def shifted(self, delta_h: torch.Tensor) -> "Features":
        return self._replace(h=self.h + delta_h)

    def part(self, rows: slice | torch.Tensor) -> "Features":
        skips = tuple(skip[rows] for skip in self.skips)
        return Features(self.x[rows], self.t[rows], self.h[rows], skips, self.time[rows])


class EditGenerator(Protocol):
    """Its samples are (B, C, S, S) latents or pixels; pictures are (B, 3, size, size) in [0, 1]."""

    size: int
    shape: tuple[int, int, int]  # C, S, S
    fingerprint: str  # of the U-Net's weights
    device: torch.device  # of its samples

    def on(self, device: torch.device | str) -> "EditGenerator":
        """The same generator on another device."""
        ...

    def encode(self, pictures: torch.Tensor) -> torch.Tensor: ...

    def decode(self, samples: torch.Tensor) -> torch.Tensor: ...

    def time(self, fraction: float) -> float:
        """The shared schedule's t for a `fraction` of the generator's own T."""
        ...

    def down(self, x: torch.Tensor, t: torch.Tensor) -> Features: ...

    def middle(self, features: Features) -> Features: ...

    def up(self, features: Features) -> torch.Tensor:
        """ε, in float32."""
        ...


def to_tensor(picture: np.ndarray) -> torch.Tensor:
    """An (H, W, 3) picture as a batch of one."""
    return torch.from_numpy(picture).movedim(-1, 0)[None]


def from_tensor(pictures: torch.Tensor) -> np.ndarray:
    """The first picture of a batch, as (H, W, 3)."""
    return pictures[0].clamp(0, 1).movedim(0, -1).contiguous().cpu().numpy()


def seeded_noise(generator: EditGenerator, count: int, seed: int) -> torch.Tensor:
    """The same on every device."""
    noise = torch.randn(count, *generator.shape, generator=torch.Generator().manual_seed(seed))
    return noise.to(generator.device)


def predict_noise(generator: EditGenerator, features: Features) -> torch.Tensor:
    return generator.up(generator.middle(features))


def plain_estimate(generator: EditGenerator, x: torch.Tensor, t: float) -> Estimate:
    features = generator.down(x, x.new_full((len(x),), t))
    return from_noise(x, predict_noise(generator, features), t)


def asymmetric(features: Features, plain: torch.Tensor, shifted: torch.Tensor) -> Estimate:
    """P_t of the `shifted` ε beside D_t of the `plain` one. Shifting both would nearly cancel."""
    return Estimate(from_noise(features.x, shifted, features.t).clean, plain)
