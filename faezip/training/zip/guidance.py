"""The bundled generator's own direction for an attribute, with a face's other traits held fixed.

The text-image loss says only which way to go. This says where each frame and tooth belongs.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F

from faezip.diffusion.layers import broad
from faezip.precision import autocast
from faezip.zip.domains import DOMAINS
from faezip.zip.edit_generator import Features, predict_noise
from faezip.zip.editor import RENEWAL, Editor
from faezip.zip.face_generator import FaceGenerator
from faezip.zip.face_unet import LATENT_SIZE
from faezip.zip.regions import region_mask
from faezip.zip.text_encoder import FaceTextImage
from faezip.zip.vocabulary import ATTRIBUTES, caption, terms_of

_WEIGHT = DOMAINS["faces"].reference_weight
_SETTLED = 0.8  # the t


class Push(NamedTuple):
    gain: float = 1.2
    late: float = 1.0  # the share of it that is left once the shapes are settled
    away: float = 1.0  # how far to push from the face's own label too; this part never levels off
    shown: float = 0.0  # how much of the reference to follow
    outline: float = 1.0  # how much of its broad tones, such as its hair and light, to leave out
    level: float = 0.0  # how much of the broad change in tone to leave out; below 0, to add
    hold: float = 0.0  # how far to push towards the face's own eyewear, mouth and beard
    onset: float = 0.75  # the editor's: from higher it moves shapes, from lower only textures
    boost: float = 1.15  # the editor's gain: a head that averages over faces falls short
    grain: float = 1.1  # the editor's: above 1 it draws texture
    renewal: float = RENEWAL  # the editor's: from earlier, the old face bends a new shape less
    insist: float = 1.0  # the weight of `Guidance.shortfall`
    assumed: Mapping[str, str] = {}  # traits that are held at these labels, not at the face's own
    also: Mapping[str, str] = {}  # labels that come with the attribute
    unlike: Mapping[str, str] = {}  # labels that it could be taken for, and is pushed from

    @property
    def manner(self) -> tuple[float, ...]:
        """The editor's own settings."""
        return self.boost, self.onset, self.grain, self.renewal


_MALE, _SHARP = {"gender": "male"}, {"focus": "sharp"}
PUSHES = {
    "smile": Push(
        1.2, 0.6, 0.5, onset=0.85, boost=0.97, grain=1.15, also=_SHARP, unlike={"mouth": "open"}
    ),
    "glasses": Push(1.0, away=0.3, shown=1.1, outline=0.9, level=0.4, onset=0.85),
    "old": Push(2.4, 0.6, hold=0.3, boost=1.2, also=_SHARP),
    "makeup": Push(
        2.3, 0.6, hold=0.15, onset=0.65, grain=0, insist=2, assumed={"gender": "female"},
        also={"makeup": "eyes"},
    ),
    "beard": Push(
        2.8, 0.35, shown=0.1, outline=0, hold=0.2, onset=0.85, boost=1.25, grain=0.75,
        assumed=_MALE | {"age": "young"}, unlike={"beard": "moustache"},
    ),
    "woman": Push(
        1.6, 0.6, 0.7, hold=0.5, onset=0.85, boost=1.15, insist=2,
        also={"beard": "none", "makeup": "eyes"},
    ),
    "sunglasses": Push(
        1.0, away=0.5, shown=1.0, outline=0.6, onset=0.85, boost=0.85, grain=0.85, renewal=0.88,
        also=_SHARP,
    ),
    "man": Push(
        1.5, 0.7, hold=0.3, boost=1.25, grain=0.9, insist=2,
        also={"beard": "stubble", "makeup": "none"},
    ),
    "neutral expression": Push(1.0, 0.6, onset=0.85, grain=0),
    "no glasses": Push(1.4, 0.7, onset=0.85),
    "moustache": Push(2.2, 0.5, 0.7, shown=0.15, hold=0.2, boost=1.65, grain=0.8, assumed=_MALE),
    "clean-shaven": Push(
        2.7, 0.7, hold=0.35, onset=0.85, boost=1.5, renewal=0.88, insist=2,
        unlike={"beard": "stubble"},
    ),
    "young": Push(2.8, 0.6, hold=0.45, boost=1.75, grain=1.15, renewal=0.88, insist=2),
}  # fmt: skip


@dataclass
class Guidance:
    generator: FaceGenerator
    reader: FaceTextImage
    attribute: str
    sources: torch.Tensor  # (N, 8, 28, 28): the faces to be edited

    def __post_init__(self) -> None:
        self.push = push = PUSHES.get(self.attribute, Push())
        known = ATTRIBUTES[self.attribute]
        device, captions = self.generator.device, _captions(self.reader, self.sources).cpu()
        self.target = caption({known.trait: known.label}) + caption(push.also)
        self.mask = region_mask(known.region, LATENT_SIZE, device)
        own = captions * terms_of(known.trait, *push.also)
        kept = ~terms_of(known.trait, *push.also, *push.assumed)
        others = captions * kept + caption(push.assumed)
        held = others * (1 + push.hold * terms_of("eyewear", "mouth", "beard"))
        self.sought, self.kept = caption({known.trait: known.label}).to(device), kept.to(device)
        self.towards = (held + self.target).to(device)
        self.away = (others + push.away * own + caption(push.unlike) / 2).to(device)

    @torch.no_grad()
    def shift(
        self,
        features: Features,
        faces: torch.Tensor,
        reference: torch.Tensor | None,
        given: torch.Tensor,
    ) -> torch.Tensor:
        """The shift of ε that is wanted for the `faces` with these (B,) indices."""
        unet = self.generator.fast
        towards, away = unet.told(self.towards[faces]), unet.told(self.away[faces])
        good, bad = (predict_noise(self.generator, features.shifted(h)) for h in (towards, away))
        shift = _fine(good - bad, self.push.level)
        if reference is not None and self.push.shown:
            with autocast(self.generator.device):
                seen = _WEIGHT * unet.reference(features, reference)
            alike = predict_noise(self.generator, features.shifted(towards + seen))
            shift = shift + self.push.shown * given * _fine(alike - good, self.push.outline)
        share = torch.where(features.t > _SETTLED, 1, self.push.late).view(-1, 1, 1, 1)
        return self.push.gain * share * shift * self.mask

    def shortfall(self, before: torch.Tensor, after: torch.Tensor) -> torch.Tensor:
        """(B,): how far the text-image model is from seeing the attribute, and the rest unchanged.

        One shift for all falls short on hard faces. This asks more of those, and of those alone.
        """
        unseen, changed = self.reader.misses(before, after, self.sought, self.kept)
        return self.push.insist * (unseen + changed)

    @torch.no_grad()
    def prime(self, editor: Editor) -> None:
        """Start a new editor from what the generator does for the attribute's word alone."""
        unet = self.generator.unet
        editor.head.offset.copy_(unet.told(self.target[None])[0] / _WEIGHT)
        editor.head.reference.load_state_dict(unet.reference.state_dict())
        editor.head.reference.block.outward.weight.mul_(self.push.shown)


@torch.no_grad()
def _captions(model: FaceTextImage, samples: torch.Tensor) -> torch.Tensor:
    return torch.cat(
        [F.one_hot(m.argmax(1), m.shape[1]) for m in model.matches(samples)], 1
    ).float()


def _fine(shift: torch.Tensor, level: float) -> torch.Tensor:
    return shift - level * broad(shift)
