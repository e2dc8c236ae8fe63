"""The face generator's recipe: denoise faces, told their captions and shown parts of them."""

import numpy as np
import torch
from PIL import Image

from faezip.backbones.sd_vae import SdVae
from faezip.diffusion.schedule import Estimate, noised, to_velocity
from faezip.photo.arrays import to_image
from faezip.photo.sheet import contact_sheet
from faezip.training.loop import Batch, Recipe, Run, fit, resume_or_new
from faezip.training.zip.faces import VARIANTS, Faces
from faezip.zip.attribute_encoder import REFERENCE_TIME
from faezip.zip.domains import DOMAINS
from faezip.zip.face_unet import LATENT_SIZE, FaceUNet
from faezip.zip.regions import excerpt, region_mask
from faezip.zip.visual_generator import draw_latents
from faezip.zip.vocabulary import TRAIT_OF_TERM, TRAITS, caption

_BATCH = 64
_SHEET = 8  # faces on a sample sheet
_REFERENCE_WEIGHT = DOMAINS["faces"].reference_weight
#: A batch starts with faces that come with a reference: how many, of which region and labels.
_SHOWN = (
    (11, "eyes", "eyewear", ("glasses",)),
    (4, "eyes", "eyewear", ("sunglasses",)),
    (4, "jaw", "beard", ("beard",)),
    (1, "lip", "beard", ("moustache",)),
    (2, "mouth", "mouth", ("smile",)),
    (2, "mouth", "makeup", ("lipstick",)),
)


def train_generator(faces: Faces, vae: SdVae, run: Run) -> list[float]:
    # The rest of a batch leans to bare faces, to make up for the glasses that are shown.
    groups = [
        *((count, region, faces.having(trait, *labels)) for count, region, trait, labels in _SHOWN),
        (_BATCH - sum(row[0] for row in _SHOWN), None, 0.5 + faces.having("eyewear", "none") / 2),
    ]

    def batch(rng: np.random.Generator) -> Batch:
        t = (1.03 * torch.sigmoid(0.3 + 1.1 * torch.randn(_BATCH))).clamp(0.02, 1)
        # Noise hides what the student encoder loses, so its many variants teach the layout.
        # The fewer exact latents teach the detail, which takes fewer faces to learn.
        exact = rng.random(_BATCH) < np.interp(t, [0.42, 0.62], [1, 0.12])
        variant = np.where(exact, 0, rng.integers(VARIANTS, size=_BATCH))
        chosen: list[int] = []
        references = []
        for count, region, among in groups:
            slots = slice(len(chosen), len(chosen) + count)
            some = np.where(
                exact[slots],
                faces.choose(rng, count, among * faces.exact),
                faces.choose(rng, count, among),
            )
            chosen += list(some)
            if region:  # an odd step away is a mirrored variant: the same glasses, placed otherwise
                other = (variant[slots] + 2 * rng.integers(VARIANTS, size=count) + 1) % VARIANTS
                references.append(excerpt(faces.latents[some, other].float(), region))
        latents, shown = faces.latents[chosen, variant].float(), torch.cat(references)
        said = torch.rand(_BATCH, len(TRAITS)) < 1.5 * torch.rand(_BATCH, 1) - 0.2
        return {
            "latents": latents,
            "noise": torch.randn_like(latents),
            "t": t,
            "captions": faces.captions[chosen] * said[:, TRAIT_OF_TERM],
            "references": noised(Estimate(shown, torch.randn_like(shown)), REFERENCE_TIME),
            "weight": 0.25 + region_mask("face", LATENT_SIZE),
        }

    def sheet(unet: FaceUNet) -> Image.Image:
        asked = [("eyewear", "glasses"), ("mouth", "smile"), ("beard", "beard"), ("age", "elderly")]
        captions = torch.stack([caption(dict([term])) for term in (asked * 2)[:_SHEET]])
        pictures = vae.decode(draw_latents(unet, captions, 0)).movedim(1, -1).numpy()
        return contact_sheet([to_image(picture) for picture in pictures], 4, 192)

    recipe = Recipe("generator", batch, _loss, 6500, 2e-3, 0.03, sheet, save_every=1000)
    return fit(resume_or_new(FaceUNet, recipe.name, run), recipe, run)


def _loss(unet: FaceUNet, batch: Batch) -> torch.Tensor:
    truth, t, references = (
        Estimate(batch["latents"], batch["noise"]),
        batch["t"],
        batch["references"],
    )
    count = len(references)
    with torch.no_grad():
        seen = unet.down(references, torch.full_like(t[:count], REFERENCE_TIME)).h
    features = unet.down(noised(truth, t), t)
    shown = unet.reference(features._replace(h=features.h[:count], t=t[:count]), seen)
    shown = torch.cat([_REFERENCE_WEIGHT * shown, torch.zeros_like(features.h[count:])])
    velocity = unet.velocity(unet.middle(features.shifted(unet.told(batch["captions"]) + shown)))
    return ((velocity - to_velocity(truth, t)).square() * batch["weight"]).mean()
