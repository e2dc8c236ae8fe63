"""What ties an edit to its photo while it is sampled, and where it lets go.

Outside the editors' regions x_t is held to the inversion's own, so the generator fits the edit to
what will really surround it. Where something new has appeared, the inversion's noise still
describes the old lips or skin, so it is replaced, once, by new noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import torch
import torch.nn.functional as F

from faezip.diffusion.layers import broad
from faezip.diffusion.schedule import Estimate, noised
from faezip.zip.editor import Editor
from faezip.zip.regions import REGIONS, free_mask, skin_masks

_OLD, _NEW = 0.2, 0.5  # changes of P_t, in latents of unit size


class Waypoint(NamedTuple):
    """One step of the unedited picture, as the inversion recorded it."""

    clean: torch.Tensor  # its P_t
    correction: torch.Tensor
    end: torch.Tensor  # x after the step


@dataclass
class Tether:
    """Each part is (B, 1, S, S)."""

    free: torch.Tensor  # 1 where x_t may differ from the inversion's
    renewed: torch.Tensor  # 1 where there may be new noise
    grain: torch.Tensor  # its size
    renewal: torch.Tensor  # the t at which it comes
    own: torch.Tensor  # how much of the inversion's noise is left
    keeps_tone: bool

    @classmethod
    def of(cls, editors: Sequence[Editor], mouths: torch.Tensor) -> Self:
        """Where regions overlap, the stronger noise wins, since teeth and wrinkles need it."""
        free = renewed = grain = renewal = torch.zeros_like(mouths)
        for editor in sorted(editors, key=lambda editor: (editor.grain, editor.renewal)):
            area = free_mask(editor.region, mouths.shape[-1], mouths.device)
            area = area * (1 - REGIONS[editor.region].keeps_mouth * mouths)
            free, leads = free.maximum(area), editor.grain * area > grain * renewed
            renewed = area.where(leads, renewed)
            grain = grain.masked_fill(leads, editor.grain)
            renewal = renewal.masked_fill(leads, editor.renewal)
        keeps_tone = all(REGIONS[editor.region].keeps_tone for editor in editors)
        return cls(free, renewed, grain, renewal, torch.ones_like(mouths), keeps_tone)

    def step(
        self,
        estimate: Estimate,
        unedited: Waypoint,
        t: torch.Tensor,
        t_next: torch.Tensor,
        noise: torch.Tensor,
    ) -> torch.Tensor:
        """x after a DDIM step between (B,) times. `noise` is used only at the renewal."""
        moved = (estimate.clean.detach() - unedited.clean).square().mean(1, keepdim=True).sqrt()
        moved = (moved + F.avg_pool2d(moved, 3, 1, 1)) / 2
        due = (t.view(-1, 1, 1, 1) > self.renewal) & (t_next.view(-1, 1, 1, 1) <= self.renewal)
        new = due * self.renewed * ((moved - _OLD) / (_NEW - _OLD)).clamp(0, 1)
        left = (1 - (new * self.grain.clamp(min=1)).clamp(max=1) ** 2).sqrt()
        self.own = self.own * left
        noise = left * estimate.noise + new * self.grain * noise
        x = noised(Estimate(estimate.clean, noise), t_next)
        change = self.free * (x + self.own * unedited.correction - unedited.end)
        if self.keeps_tone:
            change = change - self.free * _drift(change)
        return unedited.end + change


def _drift(change: torch.Tensor) -> torch.Tensor:
    """How the forehead and each cheek have moved as a whole, fading out around them."""
    patches = skin_masks(change.shape[-1], change.device)
    means = torch.einsum("bchw,phw->bcp", change, patches) / patches.sum((1, 2))
    around = broad(broad(patches[None]))[0]
    return torch.einsum("bcp,phw->bchw", means, around / around.amax((1, 2), keepdim=True))
