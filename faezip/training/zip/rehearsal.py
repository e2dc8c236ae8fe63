"""What the polish practises on: faces to edit, real examples, and references.

Inverting a face and looking at one cost as much as a step, so recent ones are kept and used again.
Every picture is decoded from latents, so the decoder's marks give no edit away.
"""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from faezip.backbones.dino import Dino
from faezip.diffusion.ddim import Inversion
from faezip.training.zip.critic import Look, look
from faezip.training.zip.faces import Faces
from faezip.zip import editing
from faezip.zip.domains import DOMAINS
from faezip.zip.face_generator import FaceGenerator
from faezip.zip.mouth import find_mouths
from faezip.zip.text_encoder import FaceTextImage
from faezip.zip.visual_generator import FacePainter
from faezip.zip.vocabulary import ATTRIBUTES, caption, phrase, terms_of


class Aim(NamedTuple):
    restraint: float  # the cost of any change
    follows: bool = False  # its reference
    loose: tuple[str, ...] = ()  # other traits that may change
    bends: tuple[str, ...] = ()  # others that it cannot help seeming to change


#: The editors that are polished.
AIMS = {
    "glasses": Aim(0.6, follows=True),
    "sunglasses": Aim(0.2, follows=True, loose=("eyes",)),
    "beard": Aim(0.0, bends=("gender", "age")),
    "moustache": Aim(0.2, bends=("gender", "age")),
    "young": Aim(0.3),
    "woman": Aim(0.4, loose=("beard", "makeup")),
}
DOMAIN = DOMAINS["faces"]
_ALIKE = 2.5  # the log of how much likelier a face is for each trait that it shares
_KEPT, _DRAWINGS = 600, 8  # faces of each kind, and drawn references


class Sources(NamedTuple):
    """A batch of faces that lack the attribute."""

    latents: torch.Tensor
    inversion: Inversion
    mouths: torch.Tensor


class Seen(NamedTuple):
    latents: torch.Tensor
    look: Look

    @classmethod
    def joined(cls, parts: Sequence["Seen"]) -> "Seen":
        looks = zip(*(part.look for part in parts), strict=True)
        return cls(torch.cat([p.latents for p in parts]), [torch.cat(x).float() for x in looks])


class Rehearsal:
    def __init__(
        self, attribute: str, generator: FaceGenerator, reader: FaceTextImage, faces: Faces
    ) -> None:
        self.generator, self.faces, self.dino = generator, faces, Dino()
        self.dino.to(device := generator.device)
        self.aim = aim = AIMS[attribute]
        known = ATTRIBUTES[attribute]
        self.size = faces.batch_size(48)
        #: The first of a batch share a real example's other traits, which so tell a critic nothing.
        self.matched = self.size - self.size // 4 * bool(aim.bends)
        self.kept = ~terms_of(known.trait, *aim.loose).to(device)
        self.target = caption({known.trait: known.label}).to(device)
        self.lacking = faces.having(known.trait, *known.sources)
        self.having = faces.having(known.trait, known.label).float()
        if not aim.follows:  # the plainer an example, the oftener, or the edit would fade
            some = self.having.nonzero()[:, 0]
            ranks = (reader.read(self._encoded(some)) @ self.target).argsort().argsort()
            self.having[some] = 0.2 + ranks / len(some)
        painter, (_, prompt) = FacePainter(generator), DOMAIN.prompts(phrase(attribute))
        usual, others = painter.draw(prompt, 0), painter.draw(prompt, 1, _DRAWINGS)
        assert usual is not None and others is not None  # it knows every shipped attribute
        self.drawn = self._seen(usual) * (_DRAWINGS // 2) + self._seen(others)
        self.sources = deque[Sources](maxlen=_KEPT // self.size)
        self.examples, self.unedited = deque[Seen](maxlen=_KEPT), deque[Seen](maxlen=_KEPT // 4)

    def choose(self, count: int, matched: int) -> torch.Tensor:
        """Indices of faces that lack the attribute, of which the first are `matched`."""
        faces, examples = self.faces, self.faces.choose(count, self.having)
        shared = (faces.captions[examples] * self.kept) @ faces.captions.T
        shared[matched:] = 0
        return torch.cat([faces.choose(1, self.lacking * (_ALIKE * row).exp()) for row in shared])

    @torch.no_grad()
    def add_faces(self) -> None:
        x, generator = self._encoded(self.choose(self.size, self.matched)), self.generator
        inversion = editing.invert(generator, DOMAIN, x)
        self.sources.append(Sources(x, inversion, find_mouths(generator, x)))
        if not self.aim.follows:
            self.unedited += self._seen(x[: -(-self.size // 2)])
        self.examples += self._seen(self._encoded(self.faces.choose(self.size, self.having)))

    def _encoded(self, chosen: torch.Tensor) -> torch.Tensor:
        return self.faces.encoded(self.generator.autoencoder, chosen).float()

    @torch.no_grad()
    def _seen(self, latents: torch.Tensor) -> list[Seen]:
        parts = [part.half() for part in look(self.dino, self.generator.decode(latents))]
        return [
            Seen(x[None], [p[None] for p in rest]) for x, *rest in zip(latents, *parts, strict=True)
        ]


def some_of(pool: Sequence[Seen], count: int, rng: np.random.Generator) -> list[Seen]:
    return [pool[index] for index in rng.integers(len(pool), size=count)]
