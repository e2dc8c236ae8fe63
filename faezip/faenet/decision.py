"""The decision module: the paper's Algorithms 1 and 2, and the first one's pools of z."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import torch
from diffusers.configuration_utils import register_to_config

from faezip.checkpoints import Model
from faezip.errors import FaezipError, InvalidManipulation
from faezip.faenet.attributes import ATTRIBUTES, CUTS, TARGETS
from faezip.faenet.encoder import Z_SIZE

#: Each attribute's random numbers. At seed 0, the pattern's give the bundle's most natural prints.
_STREAMS = {"color": 0, "sleeve": 1, "pattern": 8, "neckline": 3}


@dataclass(frozen=True)
class Reading:
    """What the attribute encoder read from one photo."""

    z: torch.Tensor  # (5, size)
    labels: dict[str, str | None]  # None where w = 0
    ground: np.ndarray  # (3,): the colour that z_color names
    worn: bool = False
    main_colour: str | None = None  # the likeliest target label, even where the colour is `multi`

    @property
    def w(self) -> dict[str, bool]:
        return {name: self.labels[name] is not None for name in TARGETS}


class DecisionModule(Model):
    pools: torch.Tensor

    @register_to_config
    def __init__(self, pool_sizes: dict[str, dict[str, int]]) -> None:
        """The pools lie end to end in the order of TARGETS."""
        super().__init__()
        self.rows: dict[tuple[str, str], slice] = {}
        end = 0
        for name, labels in TARGETS.items():
            for label in labels:
                start, end = end, end + pool_sizes.get(name, {}).get(label, 0)
                self.rows[name, label] = slice(start, end)
        self.register_buffer("pools", torch.zeros(end, Z_SIZE))

    def pool(self, attribute: str, label: str) -> torch.Tensor:
        """The (N, size) latent representations of one label."""
        return self.pools[self.rows[attribute, label]]

    def by_label(self, photo: Reading, targets: Mapping[str, str], seed: int) -> torch.Tensor:
        """Algorithm 1: z_A, with a random z from each target label's pool."""
        z = photo.z.clone()
        for name, label in targets.items():
            _require_editable(photo, name)
            pool = self.pool(name, label)
            if not len(pool):
                raise FaezipError(
                    f"These weights were trained on no plain garment whose {name} is {label}."
                    " Choose another label, or train with some."
                )
            row = np.random.default_rng([seed, _STREAMS[name]]).integers(len(pool))
            z[ATTRIBUTES.index(name)] = pool[row]
        return z

    def by_source(self, photo: Reading, source: Reading, names: Iterable[str]) -> torch.Tensor:
        """Algorithm 2: z_A, with the source's own z for each named attribute."""
        z = photo.z.clone()
        for name in names:
            _require_editable(photo, name)
            _require(source, name, " in the source photo")
            z[ATTRIBUTES.index(name)] = source.z[ATTRIBUTES.index(name)]
        return z

    def nearest(
        self, attribute: str, z: torch.Tensor, own: str = "other"
    ) -> tuple[str, torch.Tensor]:
        """The label and pooled z most like one projection `z`: its `own`, if that has a pool."""
        pooled = [
            (label, row) for label in TARGETS[attribute] for row in self.pool(attribute, label)
        ]
        return min(
            pooled, key=lambda pair: (pair[0] != own, float(pair[1].dist(z))), default=(own, z)
        )


def _require_editable(photo: Reading, attribute: str) -> None:
    if photo.worn and attribute in CUTS:
        raise InvalidManipulation(
            f"someone is wearing this garment, and a new {attribute} would mean drawing their body."
            " Change its color or pattern, or use a photo of it laid flat or on a hanger."
        )
    _require(photo, attribute, "")


def _require(reading: Reading, attribute: str, where: str) -> None:
    if reading.w[attribute]:
        return
    category = reading.labels["category"]
    subject, verb = f"this {category}", "has"
    if category in ("trousers", "shoes"):
        subject, verb = f"these {category}", "have"
    lacking = "sleeves" if attribute == "sleeve" else attribute
    raise InvalidManipulation(f"{subject}{where} {verb} no {lacking}")
