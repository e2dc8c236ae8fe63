"""The cosine noise schedule, in continuous time: t = 0 is clean and t = 1 is pure noise."""

from typing import NamedTuple

import torch


class Estimate(NamedTuple):
    """A denoiser's split of x_t into the clean sample and the noise ε."""

    clean: torch.Tensor
    noise: torch.Tensor


def levels(t: torch.Tensor | float) -> tuple[torch.Tensor, torch.Tensor]:
    """√ᾱ_t and √(1 - ᾱ_t), shaped to scale a (B, C, H, W) batch."""
    angle = torch.as_tensor(t) * torch.pi / 2
    angle = angle.view(-1, 1, 1, 1) if angle.ndim else angle
    return angle.cos(), angle.sin()


def noised(estimate: Estimate, t: torch.Tensor | float) -> torch.Tensor:
    """x_t = √ᾱ_t x_0 + √(1 - ᾱ_t) ε."""
    signal, noise = levels(t)
    return signal * estimate.clean + noise * estimate.noise


def to_velocity(estimate: Estimate, t: torch.Tensor | float) -> torch.Tensor:
    """What the denoisers learn to predict: unlike ε, it still tells of x_0 at t = 1."""
    signal, noise = levels(t)
    return signal * estimate.noise - noise * estimate.clean


def from_velocity(x: torch.Tensor, velocity: torch.Tensor, t: torch.Tensor | float) -> Estimate:
    signal, noise = levels(t)
    return Estimate(signal * x - noise * velocity, noise * x + signal * velocity)


def from_noise(x: torch.Tensor, epsilon: torch.Tensor, t: torch.Tensor | float) -> Estimate:
    """The clean part is P_t(ε). It is undefined at t = 1."""
    signal, noise = levels(t)
    return Estimate((x - noise * epsilon) / signal, epsilon)


def time_waves(t: torch.Tensor) -> torch.Tensor:
    """(B,) times as the (B, 32) input of a network."""
    angles = t[:, None] * torch.logspace(0, 1.7, 16, device=t.device)
    return torch.cat([angles.cos(), angles.sin()], 1)


def times(steps: int) -> list[float]:
    """From 1 down to 0."""
    return [1 - step / steps for step in range(steps + 1)]
