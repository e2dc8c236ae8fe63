"""The attribute encoder: five projections z, their classifiers, and the presence values w."""

from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from diffusers.configuration_utils import register_to_config
from torch import nn

from faezip.checkpoints import Model
from faezip.faenet.attributes import ATTRIBUTES, COLOR, LABELS, TARGETS
from faezip.faenet.features import PARTS

Features = dict[str, torch.Tensor]  # (B, length) for each of PARTS

#: The parts from which each projection reads its kind.
READS = {
    "color": ("whole", "palette"),
    "sleeve": ("whole", "sleeves", "sleeve_shape"),
    "pattern": ("whole", "swatch", "texture"),
    "neckline": ("whole", "neck", "neck_shape"),
    "category": ("whole",),
}

#: The part that a projection's details come from and must rebuild, and how many they are. They let
#: z name one particular shade, cut or print, and not its class alone.
DETAILS = {
    "color": ("ground", 3),
    "sleeve": ("sleeve_shape", 2),
    "pattern": ("texture", 5),
    "neckline": ("neck_shape", 3),
}
_KIND = 7
Z_SIZE = _KIND + max(size for _, size in DETAILS.values())


class _Reversal(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, f: torch.Tensor, weight: float) -> torch.Tensor:
        ctx.weight = weight
        return f.view_as(f)

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None]:
        return -ctx.weight * gradients[0], None


def reverse_gradient(f: torch.Tensor, weight: float = 1.0) -> torch.Tensor:
    """GRL_λ: the identity going forward, and -λ times the gradient going back."""
    return _Reversal.apply(f, weight)


def perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


class _Projection(nn.Module):
    """z_i in two parts: a kind, which the direct classifier reads, and this garment's details."""

    def __init__(self, name: str, width: int) -> None:
        super().__init__()
        self.name = name
        self.parts = nn.ModuleDict({part: nn.Linear(PARTS[part], width) for part in READS[name]})
        self.gains = {"whole": 0.4} if name == "color" else {}  # DINOv2 is half colour-blind
        self.kind = perceptron(width, width, _KIND)
        self.prototypes = nn.Parameter(torch.randn(len(LABELS[name]), _KIND))
        if name in DETAILS:
            part, size = DETAILS[name]
            self.details = perceptron(_KIND + PARTS[part], width, size)
            self.decoder = perceptron(Z_SIZE, width, PARTS[part])

    def forward(
        self, features: Features, counts: list[int] | None
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """z_i, (B, Z_SIZE), and the direct classifier's logits.

        The kind is snapped to the nearest prototype, with a weak straight-through gradient: how
        sure the classifier is would tell a probe much about the other attributes. With the
        labels' `counts` in training, its leaning towards the common ones is taken out.
        """
        parts = [self.gains.get(p, 1) * layer(features[p]) for p, layer in self.parts.items()]
        h = F.gelu(torch.stack(parts).sum(0))
        kind, prototypes = (F.rms_norm(k.float(), [_KIND]) for k in (self.kind(h), self.prototypes))
        logits = -(kind[:, None] - prototypes).square().sum(-1) / 2
        if counts:
            logits = logits - (logits.new_tensor(counts) + 10).log()
        z = prototypes[logits.argmax(1)].detach() + 0.02 * (kind - kind.detach())
        return self.detailed(z, logits.argmax(1), features), logits

    def detailed(self, z: torch.Tensor, labels: torch.Tensor, features: Features) -> torch.Tensor:
        """z_i from its (B, 7) kind, whose (B,) `labels` are indices."""
        if self.name in DETAILS:
            details = self.details(torch.cat([z, features[DETAILS[self.name][0]]], 1))
            if self.name == "pattern":  # plain cloth has none
                details = details * (labels[:, None] != LABELS["pattern"].index("solid"))
            z = torch.cat([z, 2 * details.float().tanh()], 1)
        return F.pad(z, (0, Z_SIZE - z.shape[1]))


class Encoding(NamedTuple):
    z: torch.Tensor  # (B, 5, Z_SIZE)
    logits: dict[str, torch.Tensor]  # of each direct classifier
    presence: torch.Tensor  # (B, 4) logits of w


class AttributeEncoder(Model):
    @register_to_config
    def __init__(
        self, width: int = 96, reversal: float = 1.0, counts: dict[str, list[int]] | None = None
    ) -> None:
        super().__init__()
        for part, length in PARTS.items():
            self.register_buffer(f"{part}_mean", torch.zeros(length))
            self.register_buffer(f"{part}_deviation", torch.ones(length))
        self.projections = nn.ModuleList(_Projection(name, width) for name in ATTRIBUTES)
        # A projection's four reverse classifiers share their hidden layer.
        self.reverse = nn.ModuleList(
            perceptron(Z_SIZE + len(labels), 128, sum(_others(name).values()))
            for name, labels in LABELS.items()
        )
        self.presence = perceptron(PARTS["whole"], 64, len(TARGETS))

    def standardised(self, features: Features) -> Features:
        return {
            part: (values - self.get_buffer(f"{part}_mean")) / self.get_buffer(f"{part}_deviation")
            for part, values in features.items()
        }

    def forward(self, features: Features, balanced: bool = False) -> Encoding:
        """`balanced` takes every label to be as likely as any other."""
        features, counts = (
            self.standardised(features),
            (self.config["counts"] or {}) if balanced else {},
        )
        z, logits = zip(
            *(
                p(features, counts.get(name))
                for name, p in zip(ATTRIBUTES, self.projections, strict=True)
            ),
            strict=True,
        )
        named = dict(zip(ATTRIBUTES, logits, strict=True))
        return Encoding(torch.stack(z, 1), named, self.presence(features["whole"]))

    def rebuild(self, name: str, z: torch.Tensor) -> torch.Tensor:
        """The standardised part that one projection's details stand for."""
        index = ATTRIBUTES.index(name)
        return self.get_submodule(f"projections.{index}.decoder")(z[:, index]).float()

    @torch.no_grad()
    def ground(self, z_color: torch.Tensor) -> np.ndarray:
        """The (3,) colour that one (Z_SIZE,) z_color names."""
        z = z_color.to(self.device).expand(1, len(ATTRIBUTES), -1)
        standardised = self.rebuild("color", z)[0]
        colour = standardised * self.get_buffer("ground_deviation") + self.get_buffer("ground_mean")
        return colour.clamp(0, 1).cpu().numpy()

    @torch.no_grad()
    def z_of_colour(self, colour: np.ndarray, label: str) -> torch.Tensor:
        """The z_color of a garment whose colour is called `label` and is exactly (3,) `colour`."""
        projection: Any = self.projections[COLOR]
        index = torch.tensor([LABELS["color"].index(label)], device=self.device)
        kind = F.rms_norm(projection.prototypes[index], [_KIND])
        ground = self.standardised({"ground": kind.new_tensor(colour[None])})
        return projection.detailed(kind, index, ground)[0].cpu()

    def classify_reversed(
        self, z: torch.Tensor, labels: torch.Tensor
    ) -> dict[tuple[str, str], torch.Tensor]:
        """For each (projection, other attribute), the reverse classifier's logits.

        Each is also told its projection's true label from `labels` (B, 5). Hoods do come with long
        sleeves, and a projection could hide that only by hiding the hood.
        """
        z = reverse_gradient(z, self.config["reversal"])
        logits: dict[tuple[str, str], torch.Tensor] = {}
        for i, name in enumerate(ATTRIBUTES):
            others, own = _others(name), F.one_hot(labels[:, i].clamp_min(0), len(LABELS[name]))
            # Scaled up, so that the adversary learns fast enough to keep up with the projection.
            every = self.reverse[i](torch.cat([2 * z[:, i], 8 * own], 1))
            parts = every.split(list(others.values()), 1)
            logits |= {(name, other): part for other, part in zip(others, parts, strict=True)}
        return logits


def _others(name: str) -> dict[str, int]:
    """The other attributes, and how many labels each has."""
    return {other: len(labels) for other, labels in LABELS.items() if other != name}
