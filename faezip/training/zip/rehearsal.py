"""The edits that the polish practises: for each, a face, a real example and a reference."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from faezip.training.loop import Batch
from faezip.training.zip.faces import Faces
from faezip.zip.domains import DOMAINS
from faezip.zip.face_generator import FaceGenerator
from faezip.zip.mouth import find_mouths
from faezip.zip.visual_generator import FacePainter
from faezip.zip.vocabulary import ATTRIBUTES, TERMS, caption, phrase, terms_of


class Aim(NamedTuple):
    slots: int = 1  # its share of a batch
    restraint: float = 0.8  # the cost of any change
    likeness: float = 0.0  # the weight of looking like the reference
    loose: tuple[str, ...] = ()  # other traits that may change
    bends: tuple[str, ...] = ()  # others that it cannot help seeming to change
    shown_by: tuple[str, ...] = ()  # other labels whose faces are examples of it


AIMS = {
    "glasses": Aim(2, 0.6, likeness=1),
    "sunglasses": Aim(2, 0.2, likeness=1, loose=("eyes",)),
    "no glasses": Aim(loose=("eyes",)),
    "makeup": Aim(2, 0.4, bends=("gender",)),
    "beard": Aim(2, 0.0, bends=("gender", "age")),
    "moustache": Aim(2, 0.2, bends=("gender", "age")),
    "clean-shaven": Aim(1, 0.5, bends=("age",)),
    "man": Aim(loose=("beard", "makeup")),
    "woman": Aim(1, 0.6, loose=("beard", "makeup")),
    "old": Aim(1, 0.6, shown_by=("old",)),
}
_ALIKE = 2.5  # the log of how much likelier a face is for each trait that it shares
_UNMATCHED, _DRAWN, _NO_REFERENCE = 0.25, 0.5, 0.15  # shares of the edits
_DRAWINGS = 32  # of each attribute


class Rehearsal:
    """Each of a batch's slots has `rows` edits by one editor."""

    def __init__(
        self,
        attributes: Sequence[str],
        faces: Faces,
        latents: torch.Tensor,
        readings: torch.Tensor,
        rows: int,
    ) -> None:
        """`latents` are those of `Faces.latents`, and `readings` their (N, terms) log p."""
        self.faces, self.latents, self.names, self.readings = faces, latents, attributes, readings
        aims = [AIMS.get(name, Aim()) for name in attributes]
        self.slots = [index for index, aim in enumerate(aims) for _ in range(aim.slots)]
        self.editor = torch.tensor(self.slots, device=latents.device).repeat_interleave(rows)
        facts = [self._facts(name, aim) for name, aim in zip(attributes, aims, strict=True)]
        #: What is the same in every batch, row by row.
        self.fixed = {
            key: torch.stack([fact[key] for fact in facts]).to(latents.device).float()[self.editor]
            for key in facts[0]
        }

    def _facts(self, name: str, aim: Aim) -> Batch:
        known = ATTRIBUTES[name]
        examples = self.faces.having(known.trait, known.label, *aim.shown_by)
        plainness = self.readings[:, TERMS.index((known.trait, known.label))]
        ranks = (plainness[:, None] >= plainness[examples]).sum(1) / examples.sum().clamp(min=1)
        return {
            "examples": examples * (0.2 + ranks),  # the plainer an example, the oftener
            "sources": self.faces.having(known.trait, *known.sources),
            "target": caption({known.trait: known.label}),
            "kept": ~terms_of(known.trait, *aim.loose),
            "held": ~terms_of(known.trait, *aim.loose, *aim.bends, "focus"),
            "restraint": torch.tensor(aim.restraint),
            "likeness": torch.tensor(aim.likeness),
        }

    def draw_references(self, generator: FaceGenerator, seed: int) -> None:
        """Those that visitors get by default are among them."""
        painter, prompts = FacePainter(generator), DOMAINS["faces"].prompts
        drawn = []
        for _, prompt in (prompts(phrase(name)) for name in self.names):
            default, others = painter.draw(prompt, 0), painter.draw(prompt, seed, _DRAWINGS - 4)
            assert default is not None and others is not None  # it knows every shipped attribute
            drawn.append(torch.cat([*[default] * 4, others]))
        self.drawn = torch.stack(drawn)

    def batch(self, generator: FaceGenerator) -> Batch:
        """Most faces share their example's other traits, which so tell the critic nothing."""
        faces, fixed = self.faces, self.fixed
        matched, drawn, given = torch.rand(3, len(self.editor), device=self.editor.device)
        matched = matched > _UNMATCHED
        example = _pick(faces.weights * (fixed["examples"] + 1e-9))
        shared = (faces.captions[example] * fixed["kept"]) @ faces.captions.T
        likelier = (_ALIKE * matched[:, None] * shared).exp()
        source = _pick(faces.weights * (fixed["sources"] + 1e-20) * likelier)
        drawing = self.drawn[self.editor, torch.randint_like(example, _DRAWINGS)]
        sources = self._variant(source)
        return {
            "sources": sources,
            "mouths": find_mouths(generator, sources),
            "examples": self._variant(example),
            "shown": drawing.where(drawn.view(-1, 1, 1, 1) < _DRAWN, self._variant(example)),
            "labels": faces.captions[torch.cat([source, example])],
            "given": (given > _NO_REFERENCE).float(),
            "matched": matched.float(),
        }

    def _variant(self, chosen: torch.Tensor) -> torch.Tensor:
        return self.latents[chosen, torch.randint_like(chosen, self.latents.shape[1])].float()


def _pick(weights: torch.Tensor) -> torch.Tensor:
    """A column of each row. Unlike `torch.multinomial`, this does not make a GPU wait."""
    return (weights / torch.empty_like(weights).exponential_()).argmax(1)
