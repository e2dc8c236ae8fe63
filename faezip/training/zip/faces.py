"""Aligned training faces: their variants, latents and captions."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Self

import cv2
import numpy as np
import torch

from faezip.backbones.sd_vae import SdVae
from faezip.checkpoints import fingerprint
from faezip.errors import FaezipError
from faezip.photo.arrays import blur, luma, resized
from faezip.precision import autocast
from faezip.training.cache import Arrays, per_photo
from faezip.training.photos import LabelledPhoto
from faezip.training.zip.student import LatentEncoder
from faezip.zip.vocabulary import TERMS, caption

SIZE = 192
VARIANTS = 6
TAUGHT = 800  # faces that the student encoder learns from
_EXACT = 2500  # faces that the VAE itself encodes
_SAME_PHOTO = 0.9  # faces that correlate more than this share one face's weight


def _aligned(photo: LabelledPhoto) -> np.ndarray:
    picture = photo.picture()
    if abs(picture.shape[0] / picture.shape[1] - 1) > 0.03:
        raise FaezipError(f"{photo.path} is not square. Give faces as aligned square crops.")
    return resized(picture, (224, 224))


def variants(photo: LabelledPhoto, count: int) -> torch.Tensor:
    """(count, 3, S, S): the face slightly moved and relit. Every second one is mirrored."""
    rng = np.random.default_rng(zlib.crc32(photo.path.name.encode()))
    picture, pictures = _aligned(photo), []
    for index in range(count):
        side = SIZE * rng.uniform(0.98, 1.06)
        matrix = cv2.getRotationMatrix2D(
            (len(picture) / 2,) * 2, rng.normal(0, 1.5), side / len(picture)
        )
        matrix[:, 2] = matrix[:, 2] + (SIZE - len(picture)) / 2 + rng.uniform(-3, 3, 2)
        moved = cv2.warpAffine(
            picture, matrix, (SIZE, SIZE), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
        )
        gain = np.exp(rng.normal(0, 0.07) + rng.normal(0, 0.02, 3)).astype(np.float32)
        pictures.append((moved[:, :: -1 if index % 2 else 1] * gain).clip(0, 1))
    return torch.from_numpy(np.stack(pictures)).movedim(-1, 1)


def exactly_encoded(photos: Sequence[LabelledPhoto], vae: SdVae, work: Path) -> list[Arrays]:
    """Each face's first variant, as `pixels` and as the VAE's own `latent`. This is slow."""

    def encode(photo: LabelledPhoto) -> Arrays:
        pixels = (variants(photo, 1) * 255).round()
        return {"pixels": pixels[0].byte().numpy(), "latent": vae.encode(pixels / 255)[0].numpy()}

    return per_photo(work / "vae-latents", photos, encode)


@dataclass(frozen=True)
class Faces:
    latents: torch.Tensor  # (N, VARIANTS, 4, 24, 24), by the student encoder, which loses detail
    exact: np.ndarray  # (N,): whether the first variant's latent is the VAE's own
    captions: torch.Tensor  # (N, terms)
    weights: np.ndarray  # (N,): how often to show each

    @classmethod
    def encode(
        cls, photos: Sequence[LabelledPhoto], encoder: LatentEncoder, vae: SdVae, work: Path
    ) -> Self:
        @torch.no_grad()
        def study(photo: LabelledPhoto) -> Arrays:
            pictures = variants(photo, VARIANTS)
            with autocast():
                latents = encoder(pictures).half()
            grey = luma(resized(_aligned(photo), (SIZE, SIZE)))[32:-32, 48:-48]
            sharpness = np.abs(grey - blur(grey, 1)).mean() / (grey.std() + 0.02)
            look = resized(blur(grey, 2) - blur(grey, 12), (32, 24)).ravel()
            look /= np.linalg.norm(look) + 1e-6
            return {"latents": latents.numpy(), "sharpness": np.array([sharpness]), "look": look}

        encoder.to(memory_format=torch.channels_last)
        faces = per_photo(work / f"face-latents-{fingerprint(encoder)[:8]}", photos, study)
        latents, sharpness, looks = (
            np.stack([face[name] for face in faces]) for name in ("latents", "sharpness", "look")
        )
        captions = torch.stack([caption(labels_of(photo)) for photo in photos])
        rarity = (captions / captions.mean(0).clamp_min(0.02).sqrt()).amax(1).numpy()
        rank = sharpness[:, 0].argsort().argsort() / len(photos)
        copies = (looks @ looks.T > _SAME_PHOTO).sum(1).clip(1)
        weights = rarity**0.6 * (0.4 + rank) / copies
        merit = weights * np.random.default_rng(0).uniform(0.4, 1, len(photos))
        merit[:TAUGHT] = np.inf  # these are encoded already
        exact = (-merit).argsort().argsort() < _EXACT
        chosen = list(compress(photos, exact))
        latents[exact, 0] = [face["latent"] for face in exactly_encoded(chosen, vae, work)]
        return cls(torch.from_numpy(latents), exact, captions, weights)

    def having(self, trait: str, *labels: str) -> np.ndarray:
        """(N,) booleans."""
        return self.captions[:, [TERMS.index((trait, label)) for label in labels]].any(1).numpy()

    def choose(
        self, rng: np.random.Generator, count: int, among: np.ndarray | int = 1
    ) -> np.ndarray:
        """Indices. `among` (N,) multiplies the weights."""
        weights = self.weights * (among + 1e-9)
        return rng.choice(len(weights), count, p=weights / weights.sum())


def labels_of(photo: LabelledPhoto) -> dict[str, str]:
    return {**photo.labels, "view": "frontal" if photo.upright else "turned"}
