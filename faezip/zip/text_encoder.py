"""The Text Encoder: a text-image model, and the directional loss that it gives."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import torch
import torch.nn.functional as F
from diffusers.configuration_utils import register_to_config
from torch import nn

from faezip.checkpoints import Model
from faezip.zip.face_autoencoder import LATENT_SHAPE
from faezip.zip.prompt import understand
from faezip.zip.vocabulary import ATTRIBUTES, TERMS, TRAIT_OF_TERM, TRAITS, caption

_DOUBT = 0.1  # the -log of the probability that counts as seen


class TextImageModel(Protocol):
    """Texts and the Edit Generator's samples, as (N, d) vectors in one space."""

    def embed_texts(self, texts: Sequence[str]) -> torch.Tensor: ...

    def embed_images(self, samples: torch.Tensor) -> torch.Tensor: ...


def directional_loss(image_change: torch.Tensor, text_change: torch.Tensor) -> torch.Tensor:
    """-log((1 + cos(ΔI, ΔT)) / 2), of (B, d) changes in the embeddings."""
    cosine = F.cosine_similarity(image_change, text_change, eps=1e-2)
    return -((1 + cosine) / 2).clamp_min(1e-4).log().mean()


def read_prompt(prompt: str, otherwise: Mapping[str, str] | None = None) -> torch.Tensor:
    """The (terms,) caption of a prompt in the bundled vocabulary."""
    asked = {ATTRIBUTES[name].trait: ATTRIBUTES[name].label for name in understand(prompt)}
    return caption({**(otherwise or {}), **asked})


class FaceTextImage(Model):
    """The bundled text-image model. It sees latents, and a text is the sum of its terms."""

    @register_to_config
    def __init__(self, width: int = 48, dimensions: int = 32) -> None:
        super().__init__()
        sizes = [
            (LATENT_SHAPE[0], 1, 1),
            (width, 2, 2),
            (2 * width, 2, 1),
            (2 * width, 3, 2),
            (3 * width, 3, 1),
        ]
        self.tower = nn.Sequential(
            *(
                nn.Sequential(
                    nn.Conv2d(inputs, times * width, 3, stride, 1),
                    nn.GroupNorm(8, times * width),
                    nn.SiLU(),
                )
                for inputs, times, stride in sizes
            ),
            nn.Conv2d(3 * width, 32, 1),
            nn.SiLU(),
            nn.Flatten(),
            nn.Dropout(0.3),
            nn.Linear(2 * LATENT_SHAPE[1] ** 2, dimensions),
        )
        self.terms = nn.Parameter(nn.init.orthogonal_(torch.empty(len(TERMS), dimensions)))

    def embed_texts(self, texts: Sequence[str]) -> torch.Tensor:
        return (
            torch.stack([read_prompt(text) for text in texts]).to(self.terms) @ self._directions()
        )

    def embed_images(self, samples: torch.Tensor) -> torch.Tensor:
        return self.tower(samples).float()

    def matches(self, samples: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """For each trait, the (B, labels) logits of each image with each label's text."""
        logits = self.embed_images(samples) @ self._directions().T
        return logits.float().split([len(labels) for labels in TRAITS.values()], 1)

    def read(self, samples: torch.Tensor) -> torch.Tensor:
        """(B, terms): the log of each label's probability within its trait."""
        return torch.cat([logits.log_softmax(1) for logits in self.matches(samples)], 1)

    def misses(
        self, before: torch.Tensor, after: torch.Tensor, target: torch.Tensor, held: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """(B,) each: how far edits are from showing the `target`, and from keeping what is `held`.

        Both are (terms,) masks.
        """
        with torch.no_grad():
            was = self.read(before)
        now = self.read(after)
        return F.relu(-(now * target).sum(1) - _DOUBT), (was.exp() * (was - now) * held).sum(1)

    def _directions(self) -> torch.Tensor:
        """Each term less the mean of its trait's terms, which is what "a person" says of it."""
        siblings = (TRAIT_OF_TERM[:, None] == TRAIT_OF_TERM).to(self.terms)
        return self.terms - siblings @ self.terms / siblings.sum(1, keepdim=True)
