"""Muon for a model's inner matrices and convolutions, AdamW for the rest."""

from typing import Any

import torch
from torch import nn

from faezip.errors import FaezipError


class Optimiser:
    def __init__(self, model: nn.Module, weight_decay: float) -> None:
        if not hasattr(torch.optim, "Muon"):
            raise FaezipError("Training needs torch 2.9 or later. Upgrade torch.")
        self.model = model
        layers = [layer for layer in model.modules() if isinstance(layer, nn.Linear | nn.Conv2d)]
        inner = [layer.weight for layer in layers if min(layer.weight.shape[:2]) >= 32]
        rest = [p for p in model.parameters() if not any(p is weight for weight in inner)]
        # torch's Muon takes only matrices, so it gets views that share the weights' memory.
        self.views = [(weight, _as_matrix(weight.detach())) for weight in inner]
        self.parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=0, fused=True),
            torch.optim.Muon(
                [view for _, view in self.views],
                weight_decay=weight_decay,
                adjust_lr_fn="match_rms_adamw",
            ),
        ]

    def step(self, learning_rate: float) -> None:
        nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
        for weight, view in self.views:
            view.grad = None if weight.grad is None else _as_matrix(weight.grad)
        for part in self.parts:
            part.param_groups[0]["lr"] = learning_rate
            part.step()
        self.model.zero_grad()


class Sgd(Optimiser):
    """Plain SGD, as the ZIP paper trains its editors."""

    def __init__(self, model: nn.Module, weight_decay: float) -> None:
        self.model, self.views = model, []
        self.parts = [torch.optim.SGD(model.parameters(), weight_decay=weight_decay)]


class Contest(Optimiser):
    """Adam with little momentum, for a model and its recipe's critic.

    The critic learns alone at first, since one that knows nothing would teach nonsense.
    """

    HEAD_START = 25  # steps

    def __init__(self, objective: Any, weight_decay: float) -> None:
        self.model, self.steps = objective, 0
        self.player = torch.optim.Adam(objective.model.parameters(), betas=(0.5, 0.99))
        self.critic = torch.optim.Adam(objective.critic.parameters(), 6e-4, (0.3, 0.99), fused=True)

    def step(self, learning_rate: float) -> None:
        self.steps += 1
        self.player.param_groups[0]["lr"] = learning_rate * (self.steps > self.HEAD_START)
        for part in self.player, self.critic:
            nn.utils.clip_grad_norm_(part.param_groups[0]["params"], 1.0)
            part.step()
        self.model.zero_grad()


def _as_matrix(weight: torch.Tensor) -> torch.Tensor:
    """A view of a matrix, or of a channels-last kernel, with one row per output."""
    return weight.movedim(1, -1).view(len(weight), -1)
