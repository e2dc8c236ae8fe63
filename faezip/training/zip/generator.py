"""The face generator's recipe: denoise faces, told their captions and shown parts of them."""

import numpy as np
import torch
from PIL import Image

from faezip.diffusion.schedule import Estimate, noised, to_velocity
from faezip.photo.arrays import to_image
from faezip.photo.sheet import contact_sheet
from faezip.training.loop import Batch, Recipe, Run, fit, resume_or_new
from faezip.training.zip.faces import Faces
from faezip.zip.attribute_encoder import REFERENCE_TIME
from faezip.zip.domains import DOMAINS
from faezip.zip.face_autoencoder import SIZE, FaceAutoencoder
from faezip.zip.face_generator import FaceGenerator
from faezip.zip.face_unet import LATENT_SIZE, FaceUNet
from faezip.zip.regions import excerpt, region_mask
from faezip.zip.visual_generator import draw_latents
from faezip.zip.vocabulary import TRAIT_OF_TERM, TRAITS, caption

STEPS, BATCH = 4200, 384
_REFERENCE_WEIGHT = DOMAINS["faces"].reference_weight
#: A batch starts with faces that come with a reference: their share, its region, and their labels.
_SHOWN = (
    (10 / 96, "frames", "eyewear", ("glasses",)),
    (4 / 96, "eyes", "eyewear", ("sunglasses",)),
    (4 / 96, "jaw", "beard", ("beard",)),
    (2 / 96, "lip", "beard", ("moustache",)),
    (2 / 96, "mouth", "mouth", ("smile",)),
    (2 / 96, "mouth", "makeup", ("lipstick",)),
)


def train_generator(
    faces: Faces, latents: torch.Tensor, autoencoder: FaceAutoencoder, run: Run
) -> list[float]:
    """`latents` are those of `Faces.latents`."""
    size, variants, device = faces.batch_size(BATCH), latents.shape[1], latents.device
    counts = [round(size * row[0]) for row in _SHOWN]
    groups = [faces.having(trait, *labels) for _, _, trait, labels in _SHOWN]
    # The rest of a batch leans to bare faces, to make up for the glasses that are shown.
    rest, trait_of_term = 0.5 + faces.having("eyewear", "none") / 2, TRAIT_OF_TERM.to(device)

    def batch(_: np.random.Generator) -> Batch:
        chosen = torch.cat(
            [*map(faces.choose, counts, groups), faces.choose(size - sum(counts), rest)]
        )
        variant = torch.randint_like(chosen, variants)
        # Another variant of a face has the same glasses, placed and lit otherwise.
        other = (variant + torch.randint_like(chosen, 1, variants)) % variants
        others = latents[chosen, other][: sum(counts)].float().split(counts)
        shown = torch.cat([excerpt(part, row[1]) for part, row in zip(others, _SHOWN, strict=True)])
        grain = torch.rand_like(shown[:, :1, :1, :1]) * torch.randn_like(shown)
        talkative = 1.5 * torch.rand(size, 1, device=device) - 0.2
        said = torch.rand(size, len(TRAITS), device=device) < talkative
        clean = latents[chosen, variant].float()
        return {
            "latents": clean,
            "noise": torch.randn_like(clean),
            "t": (1.03 * torch.sigmoid(0.3 + 1.1 * torch.randn(size, device=device))).clamp(
                0.02, 1
            ),
            "captions": faces.captions[chosen] * said[:, trait_of_term],
            "references": noised(Estimate(shown, grain), REFERENCE_TIME),
            "weight": 0.25 + region_mask("face", LATENT_SIZE, device),
        }

    def sheet(unet: FaceUNet) -> Image.Image:
        asked = [("eyewear", "glasses"), ("mouth", "smile"), ("beard", "beard"), ("age", "elderly")]
        captions = torch.stack([caption(dict([term])) for term in asked * 2])
        generator = FaceGenerator(unet, autoencoder)
        pictures = generator.decode(draw_latents(generator, captions, 0)).movedim(1, -1).numpy()
        return contact_sheet([to_image(picture) for picture in pictures], 4, SIZE)

    recipe = Recipe("generator", batch, _loss, STEPS, 2e-3, 0.05, sheet, save_every=1000)
    return fit(resume_or_new(FaceUNet, recipe.name, run), recipe, run)


def _loss(unet: FaceUNet, batch: Batch) -> torch.Tensor:
    truth, t = Estimate(batch["latents"], batch["noise"]), batch["t"]
    size, count = len(t), len(batch["references"])
    both = unet.down(
        torch.cat([noised(truth, t), batch["references"]]),
        torch.cat([t, t.new_full((count,), REFERENCE_TIME)]),
    )
    features, seen = both.part(slice(size)), both.h[size:]
    # Noise limits what a reference can tell to its boldest facts: its frames, and not its face.
    seen = seen + (0.3 + 1.2 * torch.rand_like(seen[:, :1, :1, :1])) * torch.randn_like(seen)
    shown = _REFERENCE_WEIGHT * unet.reference(features.part(slice(count)), seen)
    shown = torch.cat([shown, torch.zeros_like(features.h[count:])])
    velocity = unet.velocity(unet.middle(features.shifted(unet.told(batch["captions"]) + shown)))
    return ((velocity - to_velocity(truth, t)).square() * batch["weight"]).mean()
