"""The bundled generator's own direction for an attribute, with a face's other traits held fixed.

The text-image loss says only which way to go. This says where each frame and tooth belongs.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F

from faezip.zip.domains import DOMAINS
from faezip.zip.edit_generator import Features, predict_noise
from faezip.zip.editor import Editor
from faezip.zip.face_generator import FaceGenerator
from faezip.zip.face_unet import LATENT_SIZE
from faezip.zip.regions import region_mask
from faezip.zip.text_encoder import FaceTextImage
from faezip.zip.vocabulary import ATTRIBUTES, TRAIT_OF_TERM, TRAITS, caption

_WEIGHT = DOMAINS["faces"].reference_weight


class Push(NamedTuple):
    gain: float = 1.0
    away: float = 0.5  # how far to push from the face's own label too; this part never levels off
    shown: float = 0.0  # how much of the reference to follow
    frees: tuple[str, ...] = ()  # the traits that may change with it


PUSHES = {
    "glasses": Push(shown=1),
    "sunglasses": Push(shown=1),
    "beard": Push(shown=1, frees=("gender",)),
    "moustache": Push(shown=1, frees=("gender",)),
    "man": Push(frees=("beard", "makeup")),
    "woman": Push(frees=("beard", "makeup")),
}


@dataclass
class Guidance:
    generator: FaceGenerator
    attribute: str
    captions: torch.Tensor  # (N, terms), of the faces to be edited

    def __post_init__(self) -> None:
        self.push = PUSHES.get(self.attribute, Push())
        known = ATTRIBUTES[self.attribute]
        self.target = caption({known.trait: known.label})
        self.mask = region_mask(known.region, LATENT_SIZE)
        self.own = self.captions * _terms_of(known.trait)
        self.others = self.captions * ~_terms_of(known.trait, *self.push.frees)

    @torch.no_grad()
    def shift(
        self,
        features: Features,
        faces: torch.Tensor,
        reference: torch.Tensor | None,
        given: torch.Tensor,
    ) -> torch.Tensor:
        """The shift of ε that is wanted for the `faces` with these (B,) indices."""
        unet, others = self.generator.unet, self.others[faces]
        towards = unet.told(others + self.target)
        if reference is not None and self.push.shown:
            seen = unet.reference(features._replace(h=features.h.float()), reference)
            towards = towards + _WEIGHT * self.push.shown * given * seen
        away = unet.told(others + self.push.away * self.own[faces])
        good, bad = (predict_noise(self.generator, features.shifted(h)) for h in (towards, away))
        return self.push.gain * (good - bad) * self.mask

    @torch.no_grad()
    def prime(self, editor: Editor) -> None:
        """Start a new editor from what the generator does for the attribute's word alone."""
        unet = self.generator.unet
        editor.head.offset.copy_(unet.told(self.target[None])[0] / _WEIGHT)
        editor.head.reference.load_state_dict(unet.reference.state_dict())
        editor.head.reference.block.outward.weight.mul_(self.push.shown)


@torch.no_grad()
def read_captions(model: FaceTextImage, samples: torch.Tensor) -> torch.Tensor:
    return torch.cat(
        [F.one_hot(m.argmax(1), m.shape[1]) for m in model.matches(samples)], 1
    ).float()


def _terms_of(*traits: str) -> torch.Tensor:
    return torch.isin(TRAIT_OF_TERM, torch.tensor([list(TRAITS).index(name) for name in traits]))
