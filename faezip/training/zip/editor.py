"""An editor's recipe: follow edits step by step, and update the head at each, x_t detached."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch

from faezip.diffusion.schedule import Estimate, levels
from faezip.training.loop import Batch, Recipe, descend
from faezip.training.optimisers import Optimiser, Sgd
from faezip.training.zip.guidance import Guidance
from faezip.zip import editing
from faezip.zip.attribute_encoder import read_reference
from faezip.zip.domains import Domain
from faezip.zip.edit_generator import EditGenerator, asymmetric, predict_noise
from faezip.zip.editor import Editor
from faezip.zip.mouth import find_mouths
from faezip.zip.regions import region_mask
from faezip.zip.tether import Tether, Waypoint
from faezip.zip.text_encoder import TextImageModel, directional_loss
from faezip.zip.vocabulary import phrase

_CLEAR = 0.8  # the t below which P_t shows a face clearly enough to be read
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
        self, generator: EditGenerator, domain: Domain, lesson: Lesson, editor: Editor
    ) -> None:
        self.generator, self.editor, device = generator, editor, generator.device
        self.times = torch.tensor(editing.timeline(generator, domain), device=device)
        self.length = int((self.times[:-1] >= generator.time(domain.t_edit)).sum())
        parts = [self._unedited(domain, part) for part in lesson.sources.split(4 * domain.batch)]
        self.noise, self.mouths, *self.paths = map(torch.cat, zip(*parts, strict=True))
        self.seen = None
        if lesson.references is not None:
            shown = lesson.references.split(4 * domain.batch)
            self.seen = torch.cat([read_reference(generator, x, editor.region) for x in shown])
        self.x = self.noise.new_zeros(domain.batch, *generator.shape)
        self.own = torch.ones_like(self.x[:, :1])
        slots = torch.arange(domain.batch, device=device)
        self.source, self.reference, self.given = 0 * slots, 0 * slots, slots >= 0
        self.step, self.end = 0 * slots + self.length, slots % self.length + 1  # staggered at first
        self.started = False

    def _unedited(self, domain: Domain, samples: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """x_T, the mouths, and each part of the edited steps' waypoints, with the batch first."""
        inversion = editing.invert(self.generator, domain, samples)
        parts = zip(*editing.waypoints(inversion)[: self.length], strict=True)
        mouths = find_mouths(self.generator, samples)
        return inversion.noise, mouths, *(torch.stack(part, 1) for part in parts)

    def batch(self, _: np.random.Generator) -> Batch:
        new = self.step >= self.end
        if self.started:
            self.end = self.end.masked_fill(new, self.length)
        self.started, self.step = True, self.step.masked_fill(new, 0)
        self.source = self.source.where(~new, torch.randint_like(self.source, len(self.noise)))
        self.x = self.x.where(~new.view(-1, 1, 1, 1), self.noise[self.source])
        self.given = self.given.where(~new, torch.rand_like(new.float()) > _REFERENCE_DROPOUT)
        self.unedited = Waypoint(*(part[self.source, self.step] for part in self.paths))
        self.tether = Tether.of([self.editor], self.mouths[self.source])
        self.tether.own = self.own.masked_fill(new.view(-1, 1, 1, 1), 1)
        batch = {
            "x": self.x,
            "t": self.times[self.step],
            "plain": self.unedited.clean,
            "free": self.tether.free,
            "source": self.source,
            "given": self.given.view(-1, 1, 1, 1).float(),
        }
        if self.seen is not None:
            others = torch.randint_like(self.reference, len(self.seen))
            self.reference = self.reference.where(~new, others)
            batch["reference"] = self.seen[self.reference]
        return batch

    @torch.no_grad()
    def advance(self, estimate: Estimate) -> None:
        times = self.times[self.step], self.times[self.step + 1]
        self.x = self.tether.step(estimate, self.unedited, *times, torch.randn_like(self.x))
        self.own, self.step = self.tether.own, self.step + 1


def train_editor(
    editor: Editor,
    generator: EditGenerator,
    domain: Domain,
    lesson: Lesson,
    steps: int,
    seed: int = 0,
    go_on: Callable[[float], bool] = lambda fraction: True,
) -> list[float]:
    below = int(min(editor.onset / domain.t_start, 1) * domain.steps)  # steps from the onset on
    domain = replace(domain, t_start=domain.t_start * below / domain.steps, steps=below)
    edits = _Edits(generator, domain, lesson, editor)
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
        shift = predict_noise(generator, features.shifted(delta_h)) - plain
        shift = shift * region_mask(editor.region, plain.shape[-1], plain.device)
        edits.advance(asymmetric(features, plain, plain + shift))
        shift = shift * batch["free"]  # the rest is undone
        estimate = asymmetric(features, plain, plain + shift)

        image_change = lesson.text_encoder.embed_images(estimate.clean) - before
        total = domain.clip_weight * directional_loss(image_change, text_change)
        total = total + domain.recon_weight * (estimate.clean - batch["plain"]).abs().mean()
        if lesson.guidance:
            wanted = lesson.guidance.shift(features, batch["source"], reference, given)
            wanted = wanted * batch["free"]
            signal, _ = levels(batch["t"])  # ε over this is the velocity, which weighs steps evenly
            error = ((shift - wanted) / signal).square().mean() / (wanted / signal).square().mean()
            short = lesson.guidance.shortfall(batch["plain"], estimate.clean)
            total = total + domain.guidance_weight * error + (short * (batch["t"] < _CLEAR)).mean()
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
        device=generator.device,
    )
    return descend(editor, recipe, seed, go_on=go_on)
