"""The segmenter's quicker layers, against the stock ones on the real weights."""

import numpy as np
import pytest
import torch
from PIL import Image

from faezip import precision
from faezip.backbones import sam
from faezip.photo.arrays import to_array
from faezip.precision import fast_dtype


class Stock(torch.nn.Module):
    def __init__(self, layer, side):
        super().__init__()
        self.forward, self.layer = layer.forward, layer


@pytest.mark.parametrize(("int8", "most_flipped"), [(False, 0.003), (True, 0.006)])
def test_the_quicker_layers_draw_the_same_outline(fae, examples, monkeypatch, int8, most_flipped):
    monkeypatch.setattr(precision, "X86", int8 and precision.X86)
    monkeypatch.setattr(sam, "FoldedAttention", Stock)
    monkeypatch.setattr(sam, "Int8Linear", lambda layer: layer)
    monkeypatch.setattr(sam, "fast_dtype", lambda *_: torch.float32)
    picture = to_array(Image.open(examples / "green-polo.jpg").resize((sam.SIZE, sam.SIZE)))
    quick, plain = (
        model.outlines(model.embed(picture), None, np.array([[0.5, 0.6]]))
        for model in (fae.segmenter, sam.Sam())
    )
    assert (plain > 0).mean() > 0.1
    assert ((quick > 0) != (plain > 0)).mean() < most_flipped
    assert np.abs(quick - plain).mean() < 0.3


def test_int8_keeps_a_faint_token_beside_a_loud_one_and_saturates_on_neither():
    torch.manual_seed(0)
    layer, tokens = torch.nn.Linear(256, 64).requires_grad_(False), torch.randn(4, 256)
    layer.weight[0], layer.bias[:] = 0.05, 0
    tokens[0], tokens[1], tokens[2] = 500, 0, tokens[2] / 1000
    expected = layer(tokens)
    found = sam.Int8Linear(layer.to(fast_dtype()))(tokens.to(fast_dtype()))
    assert ((found - expected).norm(dim=1) <= 0.03 * expected.norm(dim=1)).all()
