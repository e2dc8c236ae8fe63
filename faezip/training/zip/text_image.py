"""The text-image model's recipe: match each face to its own label's text, trait by trait."""

import numpy as np
import torch
import torch.nn.functional as F

from faezip.training.loop import Batch, Recipe, Run, fit, resume_or_new
from faezip.training.zip.faces import VARIANTS, Faces
from faezip.zip.text_encoder import FaceTextImage
from faezip.zip.vocabulary import TRAITS

_BATCH = 64


def train_text_image(faces: Faces, run: Run) -> list[float]:
    def batch(rng: np.random.Generator) -> Batch:
        chosen = faces.choose(rng, _BATCH)
        latents = faces.latents[chosen, rng.integers(VARIANTS, size=_BATCH)].float()
        # The loss is taken on predictions P_t, which are soft. The noise keeps its gradient smooth.
        soft = F.avg_pool2d(latents, 3, 1, 1, count_include_pad=False)
        latents = latents.lerp(soft, torch.rand(_BATCH, 1, 1, 1) ** 2 * 0.7)
        latents += 0.5 * torch.rand(_BATCH, 1, 1, 1) * torch.randn_like(latents)
        latents += 0.2 * torch.randn(_BATCH, 4, 1, 1)
        return {
            "latents": latents.contiguous(memory_format=torch.channels_last),
            "captions": faces.captions[chosen],
        }

    recipe = Recipe("text_image", batch, _loss, 2000, 2e-3, 0.1, save_every=1000)
    return fit(resume_or_new(FaceTextImage, recipe.name, run), recipe, run)


def _loss(model: FaceTextImage, batch: Batch) -> torch.Tensor:
    truths = batch["captions"].split([len(labels) for labels in TRAITS.values()], 1)
    losses = [
        F.cross_entropy(logits, truth, label_smoothing=0.03)
        for logits, truth in zip(model.matches(batch["latents"]), truths, strict=True)
    ]
    return torch.stack(losses).mean()
