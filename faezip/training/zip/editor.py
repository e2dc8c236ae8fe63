"""An editor's recipe: follow edits step by step, and update the head at each, x_t detached."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from faezip.diffusion.schedule import Estimate, levels, noised
from faezip.training.loop import Batch, Recipe, descend
from faezip.training.optimisers import Optimiser, Sgd
from faezip.training.zip.guidance import Guidance
from faezip.zip import editing
from faezip.zip.attribute_encoder import read_reference
from faezip.zip.domains import Domain
from faezip.zip.edit_generator import EditGenerator, asymmetric, predict_noise
from faezip.zip.editor import Editor
from faezip.zip.text_encoder import TextImageModel, directional_loss
from faezip.zip.vocabulary import phrase

_REFERENCE_DROPOUT = 0.15  # so that the same weights also work with no reference


@dataclass(frozen=True)
class Lesson:
    """Unpaired samples of the Edit Generator, and what judges an edit of them."""

    sources: torch.Tensor  # (N, C, S, S), to be edited
    references: torch.Tensor | None  # (M, C, S, S), which show the attribute
    text_encoder: TextImageModel
    guidance: Guidance | None


class _Edits:
    """A batch of edits under way, each at its own step. A finished one gives way to a new one."""

    def __init__(
        self, generator: EditGenerator, domain: Domain, lesson: Lesson, region: str
    ) -> None:
        self.generator = generator
        self.times = torch.tensor(editing.timeline(generator, domain))
        self.length = int((self.times[:-1] >= generator.time(domain.t_edit)).sum())
        paths = [self._unedited(domain, part) for part in lesson.sources.split(4 * domain.batch)]
        self.noise, self.corrections, self.plain = map(torch.cat, zip(*paths, strict=True))
        self.seen = None
        if lesson.references is not None:
            parts = lesson.references.split(4 * domain.batch)
            self.seen = torch.cat([read_reference(generator, part, region) for part in parts])
        self.x = torch.zeros(domain.batch, *generator.shape)
        self.source, self.reference = torch.zeros(2, domain.batch, dtype=torch.long)
        self.step = torch.full((domain.batch,), self.length)
        self.given = torch.ones(domain.batch)
        self.end = torch.arange(domain.batch) % self.length + 1  # staggers the first edits
        self.started = False

    def _unedited(self, domain: Domain, samples: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """x_T, and at each edited step the correction and the plain P_t, with the batch first."""
        inversion = editing.invert(self.generator, domain, samples)
        parts = (inversion.corrections[: self.length], inversion.predictions[: self.length])
        return inversion.noise, *(torch.stack(list(part), 1) for part in parts)

    def batch(self, _: np.random.Generator) -> Batch:
        new = self.step >= self.end
        count = int(new.sum())
        if self.started:
            self.end[new] = self.length
        self.started = True
        self.source[new], self.step[new] = torch.randint(len(self.noise), (count,)), 0
        self.x[new] = self.noise[self.source[new]]
        self.given[new] = (torch.rand(count) > _REFERENCE_DROPOUT).float()
        batch = {
            "x": self.x.clone(),
            "t": self.times[self.step],
            "plain": self.plain[self.source, self.step],
            "source": self.source.clone(),
            "given": self.given.view(-1, 1, 1, 1).clone(),
        }
        if self.seen is not None:
            self.reference[new] = torch.randint(len(self.seen), (count,))
            batch["reference"] = self.seen[self.reference]
        return batch

    def advance(self, estimate: Estimate) -> None:
        x = noised(estimate, self.times[self.step + 1]).detach()
        self.x = x + self.corrections[self.source, self.step]
        self.step += 1


def train_editor(
    editor: Editor,
    generator: EditGenerator,
    domain: Domain,
    lesson: Lesson,
    steps: int,
    seed: int = 0,
    go_on: Callable[[float], bool] = lambda fraction: True,
) -> list[float]:
    edits = _Edits(generator, domain, lesson, editor.region)
    with torch.no_grad():
        texts = lesson.text_encoder.embed_texts(domain.prompts(phrase(editor.attribute)))
    text_change = (texts[1] - texts[0])[None]

    def loss(editor: Editor, batch: Batch) -> torch.Tensor:
        reference, given = batch.get("reference"), batch["given"]
        with torch.no_grad():
            features = generator.down(batch["x"], batch["t"])
            plain = predict_noise(generator, features)
            before = lesson.text_encoder.embed_images(batch["plain"])
        delta_h = domain.reference_weight * editor.head(features, reference, given)
        shift = editor.noise_shift(generator, features, plain, delta_h)
        estimate = asymmetric(features, plain, plain + shift)
        edits.advance(estimate)

        image_change = lesson.text_encoder.embed_images(estimate.clean) - before
        total = domain.clip_weight * directional_loss(image_change, text_change)
        total = total + domain.recon_weight * (estimate.clean - batch["plain"]).abs().mean()
        if lesson.guidance:
            wanted = lesson.guidance.shift(features, batch["source"], reference, given)
            signal, _ = levels(batch["t"])  # ε over this is the velocity, which weighs steps evenly
            error = ((shift - wanted) / signal).square().mean() / (wanted / signal).square().mean()
            total = total + domain.guidance_weight * error
        return total

    optimiser = Sgd if domain.sgd else Optimiser
    recipe = Recipe(
        editor.attribute,
        edits.batch,
        loss,
        steps,
        domain.learning_rate,
        0,
        optimiser=optimiser,
        device="cpu",
    )
    return descend(editor, recipe, seed, go_on=go_on)
