"""The judge's trained part: one attention-pooling classifier per attribute."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from diffusers.configuration_utils import register_to_config
from torch import nn

from faezip.checkpoints import Model
from faezip.evaluation.vit import GRID
from faezip.faenet.attributes import LABELS, TARGETS

_GARMENT_CLASSES = tuple((name, len(LABELS[name])) for name in TARGETS)


class Heads(Model):
    mean: torch.Tensor  # of each channel of the training tokens
    deviation: torch.Tensor

    @register_to_config
    def __init__(
        self,
        channels: int,
        classes: Sequence[tuple[str, int]] = _GARMENT_CLASSES,  # pairs: a saved dict is reordered
        width: int = 192,
        queries: int = 2,
        dropout: float = 0.3,
    ) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("deviation", torch.ones(channels))
        self.drop = nn.Dropout(dropout)
        self.embed = nn.Linear(channels, width)
        self.position = nn.Parameter(torch.zeros(GRID**2, width))
        colors = dict(classes).get("color")
        if colors:
            self.tint = nn.Sequential(nn.Linear(6, 64), nn.GELU(), nn.Linear(64, 64), nn.GELU())
        self.attend = nn.Linear(width, len(classes) * queries)
        self.classify = nn.ModuleDict(
            {name: nn.Linear(queries * width, count) for name, count in classes}
        )
        if colors:
            self.classify_tint = nn.Linear(queries * 64, colors)

    def forward(
        self, tokens: torch.Tensor, colors: torch.Tensor | None = None
    ) -> dict[str, torch.Tensor]:
        """(B, 196, C) tokens, of any precision, to each attribute's (B, labels) logits.

        The attribute "color" also reads the patches' (B, 196, 6) Lab `colors`.
        """
        scale = self.drop(self.deviation.reciprocal().expand(len(tokens), 1, -1))
        tokens = (tokens - self.mean).mul_(scale)
        patches = F.gelu(self.embed(tokens) + self.position)
        attention = self.attend(patches).softmax(1).mT.chunk(len(self.classify), 1)
        where = dict(zip(self.classify, attention, strict=True))
        logits = {
            name: self.classify[name](self.drop((where[name] @ patches).flatten(1)))
            for name in self.classify
        }
        if colors is not None:
            lab = (colors - colors.new_tensor([50, 0, 0, 0, 0, 0])) / 12
            logits["color"] = logits["color"] + self.classify_tint(
                (where["color"] @ self.tint(lab)).flatten(1)
            )
        return logits
