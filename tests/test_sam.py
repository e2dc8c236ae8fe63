"""The segmenter's quicker layers, against the stock ones on the real weights."""

import numpy as np
import torch
from PIL import Image

from faezip.backbones import sam
from faezip.photo.arrays import to_array


class Stock(torch.nn.Module):
    def __init__(self, layer, side):
        super().__init__()
        self.forward, self.layer = layer.forward, layer


def test_folded_attention_and_int8_draw_the_same_outline(fae, examples, monkeypatch):
    monkeypatch.setattr(sam, "FoldedAttention", Stock)
    monkeypatch.setattr(sam, "Int8Linear", lambda layer: layer)
    monkeypatch.setattr(sam, "fast_dtype", lambda *_: torch.float32)
    picture = to_array(Image.open(examples / "green-polo.jpg").resize((sam.SIZE, sam.SIZE)))
    quick, plain = (
        model.outlines(model.embed(picture), None, np.array([[0.5, 0.6]]))
        for model in (fae.segmenter, sam.Sam())
    )
    assert (plain > 0).mean() > 0.1
    assert ((quick > 0) != (plain > 0)).mean() < 0.003
    assert np.abs(quick - plain).mean() < 0.3
