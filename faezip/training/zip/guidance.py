"""The bundled generator's own direction for an attribute, with a face's other traits held fixed.

The text-image loss says only which way to go. This says where each frame and tooth belongs.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F

from faezip.diffusion.layers import broad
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
    gain: float = 1.2
    away: float = 1.0  # how far to push from the face's own label too; this part never levels off
    shown: float = 0.0  # how much of the reference to follow
    outline: float = 1.0  # how much of its broad tones, such as its hair and light, to leave out
    level: float = 0.0  # how much of the broad change in tone to leave out; below 0, to add
    hold: float = 0.0  # how far to push towards the face's own eyewear and mouth, to keep them
    boost: float = 1.25  # the editor's gain: a head that averages over faces falls short
    assumed: Mapping[str, str] = {}  # traits that are held at these labels, not at the face's own
    also: Mapping[str, str] = {}  # labels that come with the attribute
    unlike: Mapping[str, str] = {}  # labels that it could be taken for, and is pushed from


_MALE = {"gender": "male"}
PUSHES = {
    "smile": Push(0.9, boost=1.35),
    "neutral expression": Push(),
    "glasses": Push(1.0, 0.3, shown=1.7, outline=0.8, level=0.4, boost=1.15),
    "sunglasses": Push(1.0, 0.5, shown=0.8, boost=1.1),
    "no glasses": Push(1.5, boost=1.4),
    "makeup": Push(1.4, hold=0.25, assumed={"gender": "female"}),
    "beard": Push(
        1.4, shown=0.45, outline=0, level=-0.4, hold=0.1, boost=1.15,
        assumed=_MALE | {"age": "young"}, unlike={"beard": "moustache"},
    ),
    "moustache": Push(1.2, 0.7, shown=0.25, hold=0.15, assumed=_MALE, boost=1.4),
    "clean-shaven": Push(2.0, hold=0.15, boost=1.6),
    "man": Push(1.3, level=0.3, hold=0.15, also={"beard": "stubble", "makeup": "none"}, boost=1.15),
    "woman": Push(
        2.2, 0.2, level=0.2, hold=0.15, boost=1.1, also={"beard": "none", "makeup": "lipstick"}
    ),
    "old": Push(1.7, level=0.4, hold=0.3, boost=1.3),
    "young": Push(1.8, level=0.4, hold=0.15, boost=1.4),
}  # fmt: skip


@dataclass
class Guidance:
    generator: FaceGenerator
    attribute: str
    captions: torch.Tensor  # (N, terms), of the faces to be edited

    def __post_init__(self) -> None:
        self.push = push = PUSHES.get(self.attribute, Push())
        known = ATTRIBUTES[self.attribute]
        self.target = caption({known.trait: known.label, **push.also})
        self.mask = region_mask(known.region, LATENT_SIZE)
        self.own = self.captions * _terms_of(known.trait, *push.also)
        kept = ~_terms_of(known.trait, *push.also, *push.assumed)
        self.others = self.captions * kept + caption(push.assumed)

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
        towards = unet.told(
            others * (1 + self.push.hold * _terms_of("eyewear", "mouth")) + self.target
        )
        away = unet.told(others + self.push.away * self.own[faces] + caption(self.push.unlike) / 2)
        good, bad = (predict_noise(self.generator, features.shifted(h)) for h in (towards, away))
        shift = _fine(good - bad, self.push.level)
        if reference is not None and self.push.shown:
            seen = _WEIGHT * unet.reference(features._replace(h=features.h.float()), reference)
            alike = predict_noise(self.generator, features.shifted(towards + seen))
            shift = shift + self.push.shown * given * _fine(alike - good, self.push.outline)
        return self.push.gain * shift * self.mask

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


def _fine(shift: torch.Tensor, level: float) -> torch.Tensor:
    return shift - level * broad(shift)


def _terms_of(*traits: str) -> torch.Tensor:
    return torch.isin(TRAIT_OF_TERM, torch.tensor([list(TRAITS).index(name) for name in traits]))
