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
    Features,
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
    steps: list[Step] = []

    def shift(features: Features, plain: torch.Tensor, t: float) -> torch.Tensor:
        total = torch.zeros_like(plain)
        for editor, h_reference in zip(editors, seen, strict=True):
            if t <= generator.time(editor.onset):
                delta_h = domain.reference_weight * editor.head(features, h_reference)
                own = editor.noise_shift(generator, features, plain, delta_h)
                total += strength * editor.gain * own
        steps.append(Step(t, plain.cpu(), total.cpu()))
        return total

    def watch_step(change: torch.Tensor) -> None:
        watch(len(steps) - 1, change)

    onset, noise = max(editor.onset for editor in editors), seeded_noise(generator, 1, seed)
    return follow(generator, domain, inversion, tether, shift, onset, noise, watch_step), steps


def follow(
    generator: EditGenerator,
    domain: Domain,
    inversion: ddim.Inversion,
    tether: Tether,
    shift: Callable[[Features, torch.Tensor, float], torch.Tensor],
    onset: float,
    noise: torch.Tensor,
    watch: Callable[[torch.Tensor], object] = lambda change: None,
) -> torch.Tensor:
    """Sample from the inversion. From `onset` to t_edit, `shift` says what to add to a plain ε."""
    x, begun = inversion.noise, False
    for (t, t_next), unedited, own_noise in zip(
        pairwise(timeline(generator, domain)), waypoints(inversion), inversion.noises, strict=True
    ):
        if t > generator.time(onset):  # until the first shift, sampling retraces the inversion
            x = unedited.end
            continue
        features = generator.down(x, x.new_full((len(x),), t))
        plain, begun = predict_noise(generator, features) if begun else own_noise, True
        active = t >= generator.time(domain.t_edit)
        shifted = plain + shift(features, plain, t) if active else plain
        estimate = asymmetric(features, plain, shifted)
        if active:
            watch(tether.free * (estimate.clean - unedited.clean))
        x = tether.step(estimate, unedited, features.t, x.new_full((len(x),), t_next), noise)
    return x


def waypoints(inversion: ddim.Inversion) -> list[Waypoint]:
    return list(map(Waypoint, inversion.predictions, inversion.corrections, inversion.path))
