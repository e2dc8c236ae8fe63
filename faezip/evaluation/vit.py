"""ViT-B/16: the features under the judge. Nothing that makes an edit uses this backbone."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
import torch.nn.functional as F
from transformers import ViTForImageClassification, ViTModel

from faezip.precision import fast_dtype

MODEL = "google/vit-base-patch16-224"
REVISION = "3f49326eb077187dfe1c2a2bb15fbd74e6ab91e3"
SIZE = 224
GRID = 14
LAYERS = (5, 9)  # one for texture and one for parts


class Vit:
    def __init__(self, model: ViTModel) -> None:
        del model.layers[max(LAYERS) :]
        self.model = model.eval()

    @classmethod
    def pretrained(cls) -> Self:
        classifier = ViTForImageClassification.from_pretrained(
            MODEL,
            revision=REVISION,
            use_safetensors=True,
            dtype=fast_dtype(),
            attn_implementation="eager",  # faster than the fused kernel on a CPU, at this length
        )
        return cls(classifier.vit)

    @torch.no_grad()
    def __call__(self, images: Sequence[np.ndarray]) -> torch.Tensor:
        """(224, 224, 3) images in [0, 1] to (B, 196, C) patch tokens: LAYERS, side by side."""
        pixels = torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2) * 2 - 1
        states = self.model(pixels, output_hidden_states=True).hidden_states
        layers = [states[layer][:, 1:].float() for layer in LAYERS]
        return torch.cat([F.layer_norm(tokens, tokens.shape[-1:]) for tokens in layers], -1)
