"""Distil the VAE's encoder."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image

from faezip.backbones.sd_vae import SdVae
from faezip.photo.arrays import to_image
from faezip.photo.sheet import contact_sheet
from faezip.training.loop import Batch, Recipe, Run, fit, resume_or_new
from faezip.training.photos import LabelledPhoto
from faezip.training.zip.faces import TAUGHT, exactly_encoded, variants
from faezip.training.zip.student import LatentEncoder

_SHEET = 6  # faces on a sample sheet


def train_latent_encoder(photos: Sequence[LabelledPhoto], vae: SdVae, run: Run) -> list[float]:
    taught = exactly_encoded(photos[:TAUGHT], vae, run.work)
    pixels, latents = (
        torch.from_numpy(np.stack([face[name] for face in taught])) for name in ("pixels", "latent")
    )

    def batch(rng: np.random.Generator) -> Batch:
        chosen = rng.integers(len(pixels), size=8)
        pictures = pixels[chosen].contiguous(memory_format=torch.channels_last) / 255
        return {"pictures": pictures, "latents": latents[chosen]}

    def loss(encoder: LatentEncoder, batch: Batch) -> torch.Tensor:
        return (encoder(batch["pictures"]) - batch["latents"]).square().mean().sqrt()

    def sheet(encoder: LatentEncoder) -> Image.Image:
        pictures = torch.cat([variants(photo, 1) for photo in photos[-_SHEET:]])
        both = torch.cat([pictures, vae.decode(encoder(pictures))]).movedim(1, -1)
        return contact_sheet([to_image(picture) for picture in both.numpy()], _SHEET, 192)

    recipe = Recipe("latent_encoder", batch, loss, 4000, 2e-3, 0.05, sheet, save_every=4000)
    return fit(resume_or_new(LatentEncoder, recipe.name, run), recipe, run)
