"""The polish: train an editor through whole edits, before a critic.

An editor that is fitted to the generator's direction draws the average beard, which looks painted.
The critic compares finished edits with real faces that have the attribute.
"""

import numpy as np
import torch
import torch.nn.functional as F
from torch.func import functional_call

from faezip.training.loop import Batch, Recipe, descend
from faezip.training.optimisers import Contest
from faezip.training.zip.critic import GRID, Critic, Look, look
from faezip.training.zip.rehearsal import DOMAIN, Rehearsal, Seen, some_of
from faezip.zip import editing
from faezip.zip.attribute_encoder import read_reference
from faezip.zip.edit_generator import Features
from faezip.zip.editor import Editor
from faezip.zip.regions import free_mask
from faezip.zip.tether import Tether
from faezip.zip.text_encoder import FaceTextImage
from faezip.zip.vocabulary import terms_of

NAME, STEPS = "polish", 130
_FRESH = 3  # steps for each batch of new faces
_NO_REFERENCE = 0.12  # the share of edits, so that the same weights also work with none
_UNEDITED = 0.3  # the share of unedited faces among what the critic learns to reject
_LIKE = 0.3  # the cosine at which an edit is like its reference
_WEIGHTS = {
    "critic": 1,
    "realism": 3,
    "attribute": 0.5,
    "traits": 0.4,
    "change": 1,
    "likeness": 1.5,
}


class Polish:
    def __init__(self, editor: Editor, rehearsal: Rehearsal, reader: FaceTextImage) -> None:
        self.editor, self.rehearsal, self.reader = editor, rehearsal, reader
        self.aim, self.critic, self.steps = rehearsal.aim, Critic(), 0
        self.patches = free_mask(editor.region, GRID, device := rehearsal.generator.device)
        self.held = rehearsal.kept & ~terms_of(*self.aim.bends, "focus").to(device)
        self.usual: torch.Tensor | None = None  # the mean look of the edits, and of the references

    def train(self, steps: int, seed: int) -> None:
        """The editor is left halfway to where it went, which keeps the texture and less drift."""
        before = [weight.detach().clone() for weight in self.editor.parameters()]
        recipe = Recipe(
            self.editor.attribute, self.batch, self.loss, steps, 6e-4, optimiser=Contest,
            device=self.rehearsal.generator.device, critic=self.critic,
        )  # fmt: skip
        descend(self.editor, recipe, seed)
        for weight, old in zip(self.editor.parameters(), before, strict=True):
            weight.detach().lerp_(old, 0.5)

    def batch(self, rng: np.random.Generator) -> Batch:
        pools, size = self.rehearsal, self.rehearsal.size
        if fresh := self.steps < Contest.HEAD_START or self.steps % _FRESH == 0:
            pools.add_faces()
        self.steps += 1
        self.sources = pools.sources[-1 if fresh else int(rng.integers(len(pools.sources)))]
        real = size // 2
        self.shown = Seen.joined(
            some_of(pools.examples, real, rng) + some_of(pools.drawn, size - real, rng)
        )
        unedited = 0 if self.aim.follows else max(size // 4, 1)
        self.known = Seen.joined(
            some_of(pools.examples, size, rng) + some_of(pools.unedited, unedited, rng)
        )
        return {"given": (torch.rand(size) > _NO_REFERENCE).float()}

    def loss(self, _: Editor, batch: Batch) -> torch.Tensor:
        losses = self.losses(batch["given"]).items()
        return torch.stack([_WEIGHTS[name] * loss.mean() for name, loss in losses]).sum()

    def losses(self, given: torch.Tensor) -> Batch:
        """The critic learns from the one of its name, and the editor from the rest."""
        before, after = self.sources.latents, self.edit(given)
        seen = look(self.rehearsal.dino, self.rehearsal.generator.decode(after))
        frozen = {name: weight.detach() for name, weight in self.critic.named_parameters()}
        unseen, changed = self.reader.misses(before, after, self.rehearsal.target, self.held)
        change = F.interpolate((after - before).abs(), GRID, mode="bilinear")
        losses = {
            "critic": self._errors(seen),
            "realism": self._within(F.softplus(-functional_call(self.critic, frozen, tuple(seen)))),
            "attribute": unseen,
            "traits": changed,
            "change": self.aim.restraint * self._within(change),
        }
        if self.aim.follows:
            losses["likeness"] = given * F.relu(_LIKE - self._alike(seen))
        return losses

    def edit(self, given: torch.Tensor) -> torch.Tensor:
        """The pipeline's edits of the batch, with gradients."""
        editor, generator = self.editor, self.rehearsal.generator
        reference = read_reference(generator, self.shown.latents, editor.region)

        def nudges(features: Features, t: float) -> list[editing.Nudge]:
            shown = given.view(-1, 1, 1, 1)
            return [editing.Nudge.of(editor, DOMAIN, features, reference, given=shown)]

        start = self.sources.inversion, Tether.of([editor], self.sources.mouths)
        noise = torch.randn_like(self.sources.latents)
        return editing.follow(generator, DOMAIN, *start, nudges, editor.onset, noise)

    def _errors(self, seen: Look) -> torch.Tensor:
        """Rejecting unedited faces too keeps an editor from passing by doing little."""
        size, matched = self.rehearsal.size, self.rehearsal.matched
        parts = zip(seen, self.known.look, strict=True)
        scores = self.critic(*(torch.cat([ours[:matched].detach(), rest]) for ours, rest in parts))
        of_edits, of_real, of_unedited = scores.tensor_split([matched, matched + size])
        accepted = self._within(F.softplus(of_edits)).mean()
        if len(of_unedited):
            accepted = accepted.lerp(self._within(F.softplus(of_unedited)).mean(), _UNEDITED)
        return self._within(F.softplus(-of_real)).mean() + accepted

    def _alike(self, seen: Look) -> torch.Tensor:
        """(B,): how far an edit differs from the usual one as its reference does."""
        both = (torch.stack([seen[2], self.shown.look[2]]) * self.patches).flatten(2)
        mean = both.detach().mean(1, keepdim=True)
        self.usual = mean if self.usual is None else self.usual.lerp(mean, 0.05)
        ours, theirs = both - self.usual
        return F.cosine_similarity(ours, theirs, eps=1e-2)

    def _within(self, maps: torch.Tensor) -> torch.Tensor:
        """(B,): the mean of (B, C, 16, 16) maps over what the editor may change."""
        return (maps * self.patches).mean((1, 2, 3)) / self.patches.mean()
