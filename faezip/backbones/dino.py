"""DINOv2-small: the features under the garment finder and the attribute encoder."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from transformers import Dinov2Model

from faezip.backbones.hub import pretrained
from faezip.backbones.pixels import imagenet_pixels
from faezip.precision import fast_dtype

MODEL = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
PATCH = 14
WIDTH = 384


class Dino:
    def __init__(self) -> None:
        self.model = pretrained(
            Dinov2Model,
            MODEL,
            REVISION,
            dtype=fast_dtype(),
            attn_implementation="eager",  # faster than the fused kernel on a CPU, at these lengths
        ).requires_grad_(False)

    def to(self, device: torch.device | str) -> None:
        self.model.to(device, fast_dtype(device))

    @torch.no_grad()
    def __call__(self, images: Sequence[np.ndarray]) -> torch.Tensor:
        """(S, S, 3) images in [0, 1] to (B, 1 + (S / 14)², 384) tokens, the class token first."""
        pixels = imagenet_pixels(images).to(self.model.device, self.model.dtype)
        return self.model(pixels).last_hidden_state.float().cpu()

    def layers(self, pictures: torch.Tensor, depths: Sequence[int]) -> list[torch.Tensor]:
        """(B, 384, S / 14, S / 14) features of (B, 3, S, S) pictures, which pass a gradient."""
        h, found = self.model.embeddings(((pictures - 0.45) / 0.226).to(self.model.dtype)), []
        for depth, layer in enumerate(self.model.encoder.layer[: max(depths)], 1):
            h = layer(h)
            if depth in depths:
                patches = F.layer_norm(h[:, 1:].float(), (WIDTH,))
                found.append(patches.unflatten(1, (pictures.shape[2] // PATCH, -1)).movedim(-1, 1))
        return found
