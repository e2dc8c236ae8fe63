"""The edit itself: DDIM inversion, then sampling with Δh and the asymmetric step."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple, Self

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
from faezip.zip.face_generator import FaceGenerator
from faezip.zip.regions import region_mask
from faezip.zip.tether import Tether, Waypoint


class Step(NamedTuple):
    """One step at which Δh was applied."""

    t: float
    noise: torch.Tensor  # (B, C, S, S): the plain ε
    shift: torch.Tensor  # what Δh added to it


class Nudge(NamedTuple):
    """What one editor asks for at one step."""

    delta_h: torch.Tensor
    weight: torch.Tensor  # (S, S): of the shift that it gives ε

    @classmethod
    def of(
        cls,
        editor: Editor,
        domain: Domain,
        features: Features,
        h_reference: torch.Tensor | None,
        strength: float = 1.0,
        given: torch.Tensor | float = 1,
    ) -> Self:
        delta_h = domain.reference_weight * editor.head(features, h_reference, given)
        where = region_mask(editor.region, features.x.shape[-1], features.x.device)
        return cls(delta_h, strength * editor.gain * where)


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

    def nudges(features: Features, t: float) -> list[Nudge]:
        return [
            Nudge.of(editor, domain, features, h_reference, strength)
            for editor, h_reference in zip(editors, seen, strict=True)
            if t <= generator.time(editor.onset)
        ]

    def watch_step(step: Step, change: torch.Tensor) -> None:
        steps.append(Step(step.t, step.noise.cpu(), step.shift.cpu()))
        watch(len(steps) - 1, change)

    onset, noise = max(editor.onset for editor in editors), seeded_noise(generator, 1, seed)
    return follow(generator, domain, inversion, tether, nudges, onset, noise, watch_step), steps


def follow(
    generator: EditGenerator,
    domain: Domain,
    inversion: ddim.Inversion,
    tether: Tether,
    nudges: Callable[[Features, float], Sequence[Nudge]],
    onset: float,
    noise: torch.Tensor,
    watch: Callable[[Step, torch.Tensor], object] = lambda step, change: None,
) -> torch.Tensor:
    """Sample from the inversion, under the `nudges` from `onset` to t_edit."""
    x, begun = inversion.noise, False
    for (t, t_next), unedited, own_noise in zip(
        pairwise(timeline(generator, domain)), waypoints(inversion), inversion.noises, strict=True
    ):
        if t > generator.time(onset):  # until the first shift, sampling retraces the inversion
            x = unedited.end
            continue
        features = generator.down(x, x.new_full((len(x),), t))
        active = nudges(features, t) if t >= generator.time(domain.t_edit) else ()
        variants = [features.shifted(nudge.delta_h) for nudge in active]
        if begun:
            plain, *others = _noises(generator, [features, *variants])
        else:
            plain, others, begun = own_noise, list(_noises(generator, variants)), True
        shifts = (n.weight * (other - plain) for n, other in zip(active, others, strict=True))
        shift = sum(shifts, torch.zeros_like(plain))
        estimate = asymmetric(features, plain, plain + shift)
        if active:
            watch(Step(t, plain, shift), tether.free * (estimate.clean - unedited.clean))
        x = tether.step(estimate, unedited, features.t, x.new_full((len(x),), t_next), noise)
    return x


def _noises(generator: EditGenerator, variants: Sequence[Features]) -> Sequence[torch.Tensor]:
    """The ε of features that differ only in h. The small U-Net takes three in the time of two."""
    if len(variants) < 2 or not isinstance(generator, FaceGenerator):
        return [predict_noise(generator, features) for features in variants]
    rows = torch.arange(len(variants[0].x), device=generator.device).repeat(len(variants))
    batch = variants[0].part(rows)._replace(h=torch.cat([features.h for features in variants]))
    return predict_noise(generator, batch).chunk(len(variants))


def waypoints(inversion: ddim.Inversion) -> list[Waypoint]:
    return list(map(Waypoint, inversion.predictions, inversion.corrections, inversion.path))
