"""The polish: train the generator and its editors together, through whole edits, before a critic.

An editor that is fitted to the generator's direction draws the average beard, which looks painted.
The critic compares finished edits with real faces that have the attribute.
"""

from collections.abc import Sequence
from copy import copy
from itertools import count
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import nn
from torch.func import functional_call

from faezip.backbones.dino import Dino
from faezip.photo.arrays import to_image
from faezip.photo.sheet import contact_sheet
from faezip.precision import autocast
from faezip.training.loop import Batch, Recipe, Run, fit
from faezip.training.optimisers import Contest
from faezip.training.zip import generator as denoising
from faezip.training.zip.critic import GRID, LAYERS, Critic, Reader, jittered
from faezip.training.zip.faces import Faces
from faezip.training.zip.rehearsal import Rehearsal
from faezip.training.zip.troupe import Troupe, edit_together
from faezip.zip.face_autoencoder import SIZE
from faezip.zip.face_generator import FaceGenerator
from faezip.zip.pipeline import ZipPipeline
from faezip.zip.regions import REGIONS, free_mask, skin_masks
from faezip.zip.text_encoder import FaceTextImage
from faezip.zip.vocabulary import ATTRIBUTES

NAME, STEPS = "polish", 3000
_ROWS, _DENOISED = 4, 96  # on a GPU: edits in a slot, and faces that keep the generator's own craft
_REDRAW = 500  # steps between drawings of the references
_UNEDITED = 0.3  # the share of unedited faces among what the critic learns to reject
_DOUBT, _TONE, _LIKE = 0.1, 0.015, 0.3  # what is good enough: -log p, a change of RGB, a cosine
_WEIGHTS = {
    "critic": 1.0,
    "reader": 1.0,
    "realism": 3.0,
    "attribute": 0.3,
    "traits": 0.4,
    "change": 1.0,
    "tone": 10.0,
    "likeness": 2.0,
    "denoising": 15.0,
}


def polish(faces: Faces, latents: torch.Tensor, run: Run) -> list[float]:
    """Carry on from the generator and editors in `run.output`, and write over them."""
    work = Polish(ZipPipeline.from_pretrained(run.output).to(latents.device), faces, latents)
    recipe = Recipe(
        NAME, work.batch, work.loss, STEPS, 3e-4, sheet=work.sheet, save_every=1000,
        optimiser=Contest, critic=work.judges, replay=True, write=Troupe.write,
    )  # fmt: skip
    return fit(work.troupe, recipe, run)


class _Look(NamedTuple):
    """Faces as the judges get them. All are decoded, so the decoder's marks give no edit away."""

    latents: torch.Tensor
    pictures: torch.Tensor
    jittered: torch.Tensor
    layers: Sequence[torch.Tensor]


class Polish:
    def __init__(self, pipeline: ZipPipeline, faces: Faces, latents: torch.Tensor) -> None:
        """The pipeline's U-Net and editors are trained in place."""
        assert isinstance(pipeline.generator, FaceGenerator)
        assert isinstance(pipeline.text_encoder, FaceTextImage)
        self.generator, self.text_image = copy(pipeline.generator), pipeline.text_encoder
        self.generator.fast = unet = self.generator.unet
        unet.requires_grad_(True).reference.mix.requires_grad_(False)
        names = [name for name in pipeline.editors if name in ATTRIBUTES]
        self.troupe = Troupe(unet, [pipeline.editors[name] for name in names])
        self.judges = nn.ModuleDict({"critic": Critic(len(names)), "reader": Reader()})
        self.dino, self.steps = Dino(), count()
        self.dino.to(latents.device)

        readings = torch.cat([self._read(part.float()) for part in latents[:, 0].split(256)])
        self.rehearsal = Rehearsal(names, faces, latents, readings, max(faces.batch_size(_ROWS), 1))
        self.denoising = denoising.batches(faces, latents, faces.batch_size(_DENOISED))
        self.slots = [self.troupe.editors[slot] for slot in self.rehearsal.slots]
        self.asked = F.one_hot(self.rehearsal.editor).float()
        regions = [self.troupe.editors[row].region for row in self.rehearsal.editor.tolist()]
        self.patches = torch.stack([free_mask(r, GRID, latents.device)[None] for r in regions])
        self.keeps_tone = self.asked.new_tensor([REGIONS[name].keeps_tone for name in regions])

    def batch(self, rng: np.random.Generator) -> Batch:
        self.troupe.eval()
        if next(self.steps) % _REDRAW == 0:
            self.rehearsal.draw_references(self.generator, int(rng.integers(2**62)))
        return self.rehearsal.batch(self.generator) | self.denoising(rng)

    def loss(self, _: Troupe, batch: Batch) -> torch.Tensor:
        losses = self.losses(batch).items()
        return torch.stack([_WEIGHTS[name] * loss.mean() for name, loss in losses]).sum()

    def losses(self, batch: Batch) -> Batch:
        """The critic and the reader learn from the two of their names, the troupe from the rest."""
        with autocast(self.generator.device):
            craft = denoising.loss(self.troupe.unet.train(), batch)
        self.troupe.eval()
        chance, other = torch.randn(2, len(self.asked), 8, device=self.asked.device)
        with torch.no_grad():
            old, shown = self._look(batch["sources"], chance), self._look(batch["shown"], chance)
            real = self._look(batch["examples"], other)
        new = self._look(edit_together(self.generator, self.slots, batch), chance)
        alike = self._alike(new.layers[1] - old.layers[1], shown.layers[1])
        return {
            **self._criticism(old, new, real, batch["matched"]),
            **self._reading(old, new, real, batch["labels"]),
            **self._restraint(old, new),
            "likeness": self.rehearsal.fixed["likeness"] * batch["given"] * F.relu(_LIKE - alike),
            "denoising": craft,
        }

    def sheet(self, _: Troupe) -> Image.Image:
        edited = edit_together(self.generator, self.slots, self.batch(np.random.default_rng(0)))
        pictures = self.generator.decode(edited).movedim(1, -1).cpu().numpy()
        return contact_sheet([to_image(picture) for picture in pictures], 8, SIZE)

    def _look(self, latents: torch.Tensor, chance: torch.Tensor) -> _Look:
        moved = jittered(pictures := self.generator.decode(latents), chance)
        return _Look(latents, pictures, moved, self.dino.layers(moved, LAYERS))

    def _criticism(self, old: _Look, new: _Look, real: _Look, matched: torch.Tensor) -> Batch:
        critic = self.judges["critic"]
        seen = zip(*((look.jittered, *look.layers) for look in (old, new, real)), strict=True)
        pictures, *layers = (torch.cat(parts).detach() for parts in seen)
        of_old, of_new, of_real = critic(pictures, layers, self.asked.repeat(3, 1)).chunk(3)
        errors = F.softplus(-of_real) + F.softplus(of_new).lerp(F.softplus(of_old), _UNEDITED)
        doubts = F.softplus(-_frozen(critic, new.jittered, new.layers, self.asked))
        return {"critic": matched * self._within(errors), "realism": self._within(doubts)}

    def _reading(self, old: _Look, new: _Look, real: _Look, labels: torch.Tensor) -> Batch:
        reader, fixed = self.judges["reader"], self.rehearsal.fixed
        read = reader.train()(list(map(torch.cat, zip(old.layers, real.layers, strict=True))))
        was, now = (  # two readers are harder to fool than one
            torch.stack([_frozen(reader.eval(), look.layers), self._read(look.latents)])
            for look in (old, new)
        )
        return {
            "reader": -(read * labels).sum(1),
            "attribute": F.relu(-(now * fixed["target"]).sum(2) - _DOUBT).sum(0),
            "traits": (was.exp() * (was - now) * fixed["held"]).sum((0, 2)),
        }

    def _restraint(self, old: _Look, new: _Look) -> Batch:
        change = F.interpolate((new.latents - old.latents).abs(), GRID, mode="bilinear")
        skin = skin_masks(SIZE, change.device)
        drift = torch.einsum("bchw,phw->bcp", new.pictures - old.pictures, skin) / skin.sum((1, 2))
        return {
            "change": self.rehearsal.fixed["restraint"] * self._within(change),
            "tone": self.keeps_tone * F.relu(drift.abs() - _TONE).mean((1, 2)),
        }

    def _read(self, latents: torch.Tensor) -> torch.Tensor:
        """(B, terms): log p, by the text-image model."""
        return torch.cat([logits.log_softmax(1) for logits in self.text_image.matches(latents)], 1)

    def _within(self, maps: torch.Tensor) -> torch.Tensor:
        """(B,): the mean of (B, C, 16, 16) maps over what each editor may change."""
        return (maps * self.patches).mean((1, 2, 3)) / self.patches.mean((1, 2, 3))

    def _alike(self, changes: torch.Tensor, references: torch.Tensor) -> torch.Tensor:
        """(B,): how far an edit differs from its editor's others as its reference does."""
        mean = self.asked @ (self.asked / self.asked.sum(0)).T
        ours, theirs = ((x * self.patches).flatten(1) for x in (changes, references))
        return F.cosine_similarity(ours - mean @ ours, theirs - mean @ theirs, eps=1e-2)


def _frozen(judge: nn.Module, *inputs: object) -> torch.Tensor:
    """Its answer, from which the inputs learn and it does not."""
    return functional_call(judge, {n: w.detach() for n, w in judge.named_parameters()}, inputs)
