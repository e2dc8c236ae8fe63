"""The attribute encoder: five projections z, their classifiers, and the presence values w."""

from typing import Any

import torch
import torch.nn.functional as F
from diffusers.configuration_utils import register_to_config
from torch import nn

from faezip.checkpoints import Model
from faezip.faenet.attributes import ATTRIBUTES, LABELS, TARGETS
from faezip.faenet.features import PARTS

Features = dict[str, torch.Tensor]  # (B, length) for each of PARTS

#: The parts that each projection reads.
READS = {
    "color": ("whole", "palette"),
    "sleeve": ("whole", "sleeves", "sleeve_shape"),
    "pattern": ("whole", "swatch", "texture"),
    "neckline": ("whole", "neck", "neck_shape"),
    "category": ("whole",),
}

#: What each projection must rebuild, so that it holds one particular shade, cut or print and not
#: its class alone.
REBUILDS = {"color": "ground", "sleeve": "sleeve_shape", "pattern": "texture", "neckline": "neck_shape"}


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
    def __init__(self, parts: tuple[str, ...], width: int, size: int) -> None:
        super().__init__()
        self.parts = nn.ModuleDict({part: nn.Linear(PARTS[part], width) for part in parts})
        self.head = perceptron(width, width, size)

    def forward(self, features: Features) -> torch.Tensor:
        # The long DINOv2 parts overfit a few thousand photos; the short measured ones do not.
        h = sum(
            layer(F.dropout(features[part], 0.6 if PARTS[part] > 200 else 0.0, self.training))
            for part, layer in self.parts.items()
        )
        z = self.head(F.gelu(h)).float()
        return F.rms_norm(z, z.shape[-1:])


class AttributeEncoder(Model):
    @register_to_config
    def __init__(self, size: int = 8, width: int = 96, reversal: float = 1.0) -> None:
        super().__init__()
        for part, length in PARTS.items():
            self.register_buffer(f"{part}_mean", torch.zeros(length))
            self.register_buffer(f"{part}_deviation", torch.ones(length))
        self.projections = nn.ModuleList(_Projection(READS[a], width, size) for a in ATTRIBUTES)
        self.direct = nn.ModuleList(perceptron(size, 48, len(LABELS[a])) for a in ATTRIBUTES)
        self.reverse = nn.ModuleDict(
            {
                f"{name}_{other}": perceptron(size, 48, len(LABELS[other]))
                for name in ATTRIBUTES
                for other in ATTRIBUTES
                if other != name
            }
        )
        self.presence = perceptron(PARTS["whole"], 64, len(TARGETS))
        self.decoders = nn.ModuleDict(
            {name: perceptron(size, 64, PARTS[part]) for name, part in REBUILDS.items()}
        )

    def standardised(self, features: Features) -> Features:
        return {
            part: (values - self.get_buffer(f"{part}_mean")) / self.get_buffer(f"{part}_deviation")
            for part, values in features.items()
        }

    def forward(self, features: Features) -> tuple[torch.Tensor, torch.Tensor]:
        """z, (B, 5, size), each of unit mean square; and the logits of w, (B, 4)."""
        features = self.standardised(features)
        z = torch.stack([projection(features) for projection in self.projections], 1)
        return z, self.presence(F.dropout(features["whole"], 0.5, self.training))

    def classify(self, z: torch.Tensor) -> dict[str, torch.Tensor]:
        """Each direct classifier's logits."""
        return {name: self.direct[i](z[:, i]) for i, name in enumerate(ATTRIBUTES)}

    def classify_reversed(self, z: torch.Tensor) -> dict[tuple[str, str], torch.Tensor]:
        """For each (projection, other attribute), the reverse classifier's logits."""
        z = reverse_gradient(z, self.config["reversal"])
        return {
            (name, other): self.reverse[f"{name}_{other}"](z[:, i])
            for i, name in enumerate(ATTRIBUTES)
            for other in ATTRIBUTES
            if other != name
        }
