"""Deterministic DDIM (σ_t = 0), its inversion, and classifier-free guidance."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import torch

from faezip.diffusion.schedule import Estimate, noised

Predictor = Callable[[torch.Tensor, float], Estimate]  # of x_t and t


class Inversion(NamedTuple):
    """x_T, and what each sampling step must add to retrace the inversion exactly."""

    noise: torch.Tensor
    corrections: Sequence[torch.Tensor]
    predictions: Sequence[torch.Tensor]  # the clean sample P_t, as each of those steps sees it
    noises: Sequence[torch.Tensor]  # and ε
    path: Sequence[torch.Tensor]  # x after each of them


def sample(
    predict: Predictor,
    x: torch.Tensor,
    times: Sequence[float],
    corrections: Sequence[torch.Tensor] = (),
) -> Iterator[torch.Tensor]:
    """Yield x at each of the falling `times` after the first."""
    for step, (t, t_next) in enumerate(pairwise(times)):
        x = noised(predict(x, t), t_next)
        if corrections:
            x = x + corrections[step]
        yield x


def invert(predict: Predictor, x: torch.Tensor, times: Sequence[float]) -> Inversion:
    """Run DDIM from the clean `x` back up the falling `times`.

    With few steps, going up and coming down part ways. Each step's gap costs no extra call to
    measure, and sampling with the gaps returns `x` itself when the condition is unchanged.
    """
    steps = []
    estimate = predict(x, times[-1])
    for t, t_next in pairwise(reversed(times)):
        noisier = noised(estimate, t_next)
        estimate = predict(noisier, t_next)
        steps.append((x - noised(estimate, t), *estimate, x))
        x = noisier
    return Inversion(x, *zip(*steps[::-1], strict=True))


def guide(unconditional: torch.Tensor, conditional: torch.Tensor, scale: float) -> torch.Tensor:
    """Classifier-free guidance, with the paper's γ as `scale`.

    ε and the velocity are affine in one another at a given x_t, so either may be guided.
    """
    return unconditional + scale * (conditional - unconditional)
