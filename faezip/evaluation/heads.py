"""The judge's trained part: one attention-pooling classifier per attribute."""

import torch
import torch.nn.functional as F
from diffusers.configuration_utils import register_to_config
from torch import nn

from faezip.checkpoints import Model
from faezip.evaluation.vit import GRID
from faezip.faenet.attributes import LABELS, TARGETS


class Heads(Model):
    mean: torch.Tensor  # of each channel of the training tokens
    deviation: torch.Tensor

    @register_to_config
    def __init__(
        self, channels: int, width: int = 192, queries: int = 2, dropout: float = 0.3
    ) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("deviation", torch.ones(channels))
        self.drop = nn.Dropout(dropout)
        self.embed = nn.Linear(channels, width)
        self.position = nn.Parameter(torch.zeros(GRID**2, width))
        self.tint = nn.Sequential(nn.Linear(6, 64), nn.GELU(), nn.Linear(64, 64), nn.GELU())
        self.attend = nn.Linear(width, len(TARGETS) * queries)
        self.classify = nn.ModuleDict(
            {name: nn.Linear(queries * width, len(LABELS[name])) for name in TARGETS}
        )
        self.classify_tint = nn.Linear(queries * 64, len(LABELS["color"]))

    def forward(self, tokens: torch.Tensor, colors: torch.Tensor) -> dict[str, torch.Tensor]:
        """(B, 196, C) tokens and (B, 196, 6) Lab colours to each attribute's (B, labels) logits."""
        scale = self.drop(self.deviation.reciprocal().expand(len(tokens), 1, -1))
        tokens = (tokens - self.mean.to(tokens.dtype)).mul_(scale.to(tokens.dtype))
        patches = F.gelu(self.embed(tokens) + self.position)
        attention = self.attend(patches).softmax(1).mT.chunk(len(TARGETS), 1)
        where = dict(zip(TARGETS, attention, strict=True))
        logits = {
            name: self.classify[name](self.drop((where[name] @ patches).flatten(1)))
            for name in TARGETS
        }
        lab = (colors - colors.new_tensor([50, 0, 0, 0, 0, 0])) / 12
        logits["color"] = logits["color"] + self.classify_tint(
            (where["color"] @ self.tint(lab)).flatten(1)
        )
        return logits
