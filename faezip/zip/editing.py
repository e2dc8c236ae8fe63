"""The edit itself: DDIM inversion, then sampling with Δh and the asymmetric step."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import torch

from faezip.diffusion import ddim
from faezip.zip.attribute_encoder import read_reference
from faezip.zip.domains import Domain
from faezip.zip.edit_generator import (
    EditGenerator,
    asymmetric,
    plain_estimate,
    predict_noise,
    seeded_noise,
)
from faezip.zip.editor import Editor
from faezip.zip.tether import Tether, Waypoint


class Step(NamedTuple):
    """One step at which Δh was applied."""

    t: float
    noise: torch.Tensor  # (B, C, S, S): the plain ε
    shift: torch.Tensor  # what Δh added to it


def timeline(generator: EditGenerator, domain: Domain) -> list[float]:
    """From t_start down to 0."""
    fractions = (domain.t_start * (1 - step / domain.steps) for step in range(domain.steps + 1))
    return [generator.time(fraction) for fraction in fractions]


@torch.no_grad()
def invert(generator: EditGenerator, domain: Domain, samples: torch.Tensor) -> ddim.Inversion:
    return ddim.invert(partial(plain_estimate, generator), samples, timeline(generator, domain))


@torch.no_grad()
def edit(
    generator: EditGenerator,
    domain: Domain,
    inversion: ddim.Inversion,
    tether: Tether,
    editors: Sequence[Editor],
    reference: torch.Tensor | None,
    strength: float = 1.0,
    seed: int = 0,
    watch: Callable[[int, torch.Tensor], object] = lambda step, change: None,
) -> tuple[torch.Tensor, list[Step]]:
    """The edited samples, and the steps that made them. The editors' shifts of ε add up.

    `watch` is told each edited step's number, and how far its P_t lies from the unedited one.
    """
    seen = [
        None if reference is None else read_reference(generator, reference, editor.region)
        for editor in editors
    ]
    x, noise = inversion.noise, seeded_noise(generator, 1, seed)
    steps: list[Step] = []
    for (t, t_next), unedited, own_noise in zip(
        pairwise(timeline(generator, domain)), waypoints(inversion), inversion.noises, strict=True
    ):
        active = [
            (editor, h_reference)
            for editor, h_reference in zip(editors, seen, strict=True)
            if generator.time(domain.t_edit) <= t <= generator.time(editor.onset)
        ]
        if not active and not steps:  # until the first shift, sampling retraces the inversion
            x = unedited.end
            continue
        features = generator.down(x, x.new_full((len(x),), t))
        plain = predict_noise(generator, features) if steps else own_noise
        shift = torch.zeros_like(x)
        for editor, h_reference in active:
            delta_h = domain.reference_weight * editor.head(features, h_reference)
            shift += (
                strength * editor.gain * editor.noise_shift(generator, features, plain, delta_h)
            )
        estimate = asymmetric(features, plain, plain + shift)
        if active:
            watch(len(steps), tether.free * (estimate.clean - unedited.clean))
            steps.append(Step(t, plain.cpu(), shift.cpu()))
        x = tether.step(estimate, unedited, features.t, x.new_full((len(x),), t_next), noise)
    return x, steps


def waypoints(inversion: ddim.Inversion) -> list[Waypoint]:
    return list(map(Waypoint, inversion.predictions, inversion.corrections, inversion.path))
