"""Segment Anything (ViT-B), rebuilt for a 448² input: a fifth of the work of its usual 1024²."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from transformers import SamModel

from faezip.backbones.hub import pretrained
from faezip.backbones.int8 import Int8Linear
from faezip.backbones.pixels import imagenet_pixels
from faezip.precision import fast_dtype

MODEL = "facebook/sam-vit-base"
REVISION = "70c1a07f894ebb5b307fd9eaaee97b9dfc16068f"
SIZE = 448
_SCORES = 2 * 784**2  # at a time: all of a layer's would outgrow the processor's cache


class FoldedAttention(torch.nn.Module):
    """SAM's attention, with its relative positions folded into the queries and keys.

    The stock layer adds them as a matrix of every pair of places, which takes longer than the rest.
    """

    rows: torch.Tensor
    columns: torch.Tensor
    places: torch.Tensor

    @torch.no_grad()
    def __init__(self, stock: Any, side: int) -> None:
        super().__init__()
        self.qkv, self.proj = Int8Linear(stock.qkv), Int8Linear(stock.proj)
        self.heads, self.scale = stock.num_attention_heads, stock.scale
        for name, table in (("rows", stock.rel_pos_h), ("columns", stock.rel_pos_w)):
            self.register_buffer(name, stock.get_rel_pos(side, side, table.float()))
        row_and_column = torch.cartesian_prod(*[torch.arange(side)] * 2)
        self.register_buffer("places", F.one_hot(row_and_column).flatten(1).float())

    def forward(self, hidden_states: torch.Tensor) -> tuple[torch.Tensor, None]:
        """(B, side, side, C) to the same, and no attention weights."""
        count, side = hidden_states.shape[:2]
        mixed = self.qkv(hidden_states).view(count, side * side, 3, self.heads, -1)
        query, key, value = mixed.permute(2, 0, 3, 1, 4).flatten(1, 2)
        grid = query.unflatten(1, (side, side))
        by_row = torch.einsum("bhwc,hkc->bhwk", grid, self.rows).flatten(1, 2)
        by_column = torch.einsum("bhwc,wkc->bhwk", grid, self.columns).flatten(1, 2)
        query = torch.cat([query * self.scale, by_row, by_column], -1)
        key = torch.cat([key, self.places.expand(len(key), -1, -1)], -1)
        chunks = (x.split(max(_SCORES // side**4, 1)) for x in (query, key, value))
        read = torch.cat([(q @ k.mT).softmax(-1) @ v for q, k, v in zip(*chunks, strict=True)])
        read = read.unflatten(0, (count, self.heads))
        return self.proj(read.transpose(1, 2).reshape(hidden_states.shape)), None


class Sam:
    def __init__(self) -> None:
        model: Any = pretrained(SamModel, MODEL, REVISION, dtype=fast_dtype())
        grid = SIZE // model.config.vision_config.patch_size
        encoder, prompts = model.vision_encoder, model.prompt_encoder
        positions = F.interpolate(
            encoder.pos_embed.float().permute(0, 3, 1, 2),
            (grid, grid),
            mode="bicubic",
            antialias=True,
        )
        encoder.pos_embed = torch.nn.Parameter(positions.permute(0, 2, 3, 1))
        encoder.patch_embed.image_size = (SIZE, SIZE)
        prompts.input_image_size, prompts.image_embedding_size = SIZE, (grid, grid)
        model.config.prompt_encoder_config.image_embedding_size = grid
        for layer in encoder.layers:
            layer.attn = FoldedAttention(layer.attn, layer.window_size or grid)
            layer.mlp.lin1, layer.mlp.lin2 = Int8Linear(layer.mlp.lin1), Int8Linear(layer.mlp.lin2)
        self.model = model
        self.to("cpu")

    def to(self, device: torch.device | str) -> None:
        """Only the encoder is worth running in the fast number format."""
        for part in self.model.children():
            heavy = part is self.model.vision_encoder
            part.to(device, fast_dtype(device) if heavy else torch.float32)

    @torch.no_grad()
    def embed(self, image: np.ndarray) -> torch.Tensor:
        """The slow part, for a (448, 448, 3) image in [0, 1]."""
        encoder = self.model.vision_encoder
        pixels = imagenet_pixels([image]).to(encoder.device, encoder.dtype)
        return encoder(pixels).last_hidden_state.float()

    @torch.no_grad()
    def outlines(
        self, embedding: torch.Tensor, box: np.ndarray | None, points: np.ndarray
    ) -> np.ndarray:
        """(3, 112, 112) logits: three candidates for the thing in `box` that holds `points`.

        `box` is (2, 2) corners and `points` (N, 2), as x, y in [0, 1].
        """
        found = self.model(
            image_embeddings=embedding,
            input_boxes=None if box is None else embedding.new_tensor(box * SIZE).view(1, 1, 4),
            input_points=embedding.new_tensor(points * SIZE)[None, None],
        )
        return found.pred_masks[0, 0].cpu().numpy()
