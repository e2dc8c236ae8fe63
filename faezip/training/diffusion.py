"""The recipes of the VAE and the denoiser, on made-up views."""

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image

from faezip.checkpoints import has_weights, save
from faezip.diffusion.autoencoder import Autoencoder
from faezip.diffusion.schedule import Estimate, noised, to_velocity
from faezip.faenet.denoiser import Denoiser
from faezip.faenet.painter import Painter
from faezip.faenet.views import LAYOUT, SIZE, View, from_batch
from faezip.photo.arrays import mix, to_image
from faezip.photo.sheet import contact_sheet
from faezip.precision import autocast
from faezip.training.loop import Batch, Recipe, Run, fit, resume_or_new
from faezip.training.view_data import ViewData

_CROP = 64
_STEPS = 11000  # of the denoiser
_CONDITION_DROPOUT = 0.07


def train_vae(data: ViewData, run: Run) -> list[float]:
    vae = resume_or_new(Autoencoder, "vae", run)

    def batch(rng: np.random.Generator) -> Batch:
        """Two crops of each view."""
        pictures = data.batch(rng, 16)["pictures"]
        crops = [
            picture[:, y : y + _CROP, x : x + _CROP]
            for picture in (*pictures, *pictures)
            for y, x in [8 * rng.integers(-1, (SIZE - _CROP) // 8 + 2, size=2).clip(0, 8)]
        ]
        return {"pictures": torch.stack(crops).contiguous(memory_format=torch.channels_last)}

    def sheet(model: Autoencoder) -> Image.Image:
        pictures = data.batch(np.random.default_rng(0), 16)["pictures"]
        both = torch.stack([pictures, model.decode(model.encode(pictures))], 1).flatten(0, 1)
        return _sheet(from_batch(both))

    recipe = Recipe("vae", batch, _vae_loss, steps=4000, sheet=sheet)
    if has_weights(run.output / "vae") and has_weights(run.output / "denoiser"):
        vae.encoder.requires_grad_(False)  # the denoiser depends on these latents
        return fit(vae, recipe, run)
    losses = fit(vae, recipe, run)
    with torch.no_grad():
        latents = vae.posterior(data.batch(np.random.default_rng(run.seed), 256)["pictures"])[0]
    vae.mean.copy_(latents.mean((0, 2, 3))[:, None, None])
    vae.deviation.fill_((latents - vae.mean).std().item())
    save(vae, run.output / "vae")
    return losses


def _vae_loss(vae: Autoencoder, batch: Batch) -> torch.Tensor:
    mean, log_variance = vae.posterior(batch["pictures"])
    latents = mean + (log_variance / 2).exp() * torch.randn_like(mean)
    latents = latents + 0.04 * vae.deviation * torch.randn_like(mean)  # as a denoiser leaves them
    error = vae.reconstruct(latents) - batch["pictures"]
    edges = error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()
    divergence = (mean.square() + log_variance.exp() - log_variance - 1).mean() / 2
    return error.abs().mean() + edges + 4 * error.square().mean() + 1e-3 * divergence


def train_denoiser(data: ViewData, vae: Autoencoder, run: Run) -> list[float]:
    denoiser = resume_or_new(Denoiser, "denoiser", run)
    denoiser.register_to_config(layout=LAYOUT)
    vae.to(memory_format=torch.channels_last)

    def batch(rng: np.random.Generator) -> Batch:
        batch = data.batch(rng, 48)
        with torch.no_grad(), autocast():
            batch["latents"] = vae.encode(batch.pop("pictures"))
        count = len(batch["z"])
        return batch | {
            "noise": torch.randn_like(batch["latents"]),
            # Most of what a view shows is settled while the noise is still high.
            "t": (1.02 * torch.sigmoid(0.6 + 1.4 * torch.randn(count))).clamp(0.07, 1),
            "given": torch.rand(count) > _CONDITION_DROPOUT,
        }

    def sheet(model: Denoiser) -> Image.Image:
        rng, pictures = np.random.default_rng(0), []
        for seed, view in enumerate(np.repeat(list(View), 8)):
            sample = data.sample(View(view), rng)
            z = torch.from_numpy(sample.z)
            drawing = Painter(vae, model, seed).draw(sample.view, z, sample.context)
            pictures += [sample.picture, drawing.picture]
        return _sheet(pictures)

    # A short run from trained weights has no time to recover from the full rate.
    brief = has_weights(run.output / "denoiser") and (run.steps or _STEPS) < 1000
    rate = 5e-4 if brief else 1.5e-3
    recipe = Recipe("denoiser", batch, _denoiser_loss, _STEPS, rate, sheet=sheet, save_every=1000)
    return fit(denoiser, recipe, run)


def _denoiser_loss(denoiser: Denoiser, batch: Batch) -> torch.Tensor:
    truth, t = Estimate(batch["latents"], batch["noise"]), batch["t"]
    condition = (batch[name] for name in ("z", "given", "view", "context"))
    velocity, _ = denoiser(noised(truth, t), t, *condition)
    # The root of each sample's error, so that faint stitching counts beside bold prints.
    errors = F.mse_loss(velocity, to_velocity(truth, t), reduction="none").mean((1, 2, 3))
    return (errors + 1e-3).sqrt().mean()


def _sheet(pictures: list[np.ndarray]) -> Image.Image:
    """Each target beside the model's version of it, on green."""
    green = np.array([0.1, 0.3, 0.2], np.float32)
    return contact_sheet([to_image(mix(green, p[..., :3], p[..., 3])) for p in pictures], 8, SIZE)
