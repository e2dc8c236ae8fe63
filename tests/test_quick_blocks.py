"""The int8 stand-ins for the paper U-Net's blocks, against diffusers' own."""

import pytest
import torch
import torch.nn.functional as F
from diffusers import DDPMScheduler

from benchmarks.recipe import paper_unet
from faezip import precision
from faezip.zip.edit_generator import predict_noise
from faezip.zip.pixel_generator import PixelGenerator
from faezip.zip.quick.int8 import Int8Convolution, quantised
from faezip.zip.quick.memory import recycled

on_x86 = pytest.mark.skipif(not precision.X86, reason="other processors use the stock blocks")


@pytest.fixture(params=dict.fromkeys([torch.float32, precision.fast_dtype()]), ids=str)
def dtype(request, monkeypatch):
    monkeypatch.setattr(precision, "fast_dtype", lambda *_: request.param)
    torch.manual_seed(0)
    return request.param


@pytest.fixture
def generator(dtype):
    """Some of its groups straddle h and a skip, and no norm or bias is left as it starts."""
    unet = paper_unet(64, (16, 16, 32, 32, 64, 64), groups=4).requires_grad_(False)
    for weight in unet.parameters():
        weight += 0.2 * torch.randn_like(weight) * (weight.ndim == 1)
    return PixelGenerator(unet, DDPMScheduler())


def error(found, expected):
    return (found.float() - expected).norm() / expected.norm()


def test_one_picture_gets_the_stock_unets_noise_on_each_way_up(generator):
    x = torch.randn(1, 3, 64, 64)
    features = generator.down(x, torch.tensor([generator.time(0.5)]))
    noise = predict_noise(generator, features)
    assert error(noise, generator.unet(x, 500).sample) < 0.04
    assert not predict_noise(generator, features.shifted(torch.randn(64, 2, 2))).equal(noise)
    assert predict_noise(generator, features).equal(noise)


def test_a_shift_of_one_picture_gets_the_stock_unets_gradient(generator):
    x, aim = torch.randn(2, 1, 3, 64, 64)
    ours, stock = (torch.zeros(64, 2, 2, requires_grad=True) for _ in range(2))
    features = generator.down(x, torch.tensor([generator.time(0.5)]))
    (predict_noise(generator, features.shifted(ours)) * aim).sum().backward()
    generator.unet.mid_block.register_forward_pre_hook(
        lambda _, given: (given[0] + stock, given[1])
    )
    (generator.unet(x, 500).sample * aim).sum().backward()
    assert error(ours.grad, stock.grad) < 0.2


@on_x86
@pytest.mark.parametrize("values", [(-0.1, -0.1), (-0.28, 300), (9, 9), (0, 0)])
def test_extreme_values_neither_wrap_nor_saturate(dtype, values):
    x = torch.tensor(values, dtype=dtype).repeat(1, 64, 4, 2)
    weight, bias = torch.ones(16, 64, 3, 3), torch.ones(16)
    expected = F.conv2d(x.float(), weight, bias, padding=1)
    assert error(Int8Convolution(weight, bias, dtype)(quantised([x], -0.28)), expected) < 0.02


def test_memory_is_used_again_only_once_every_view_is_gone():
    shape = (1, 3, 5, 7)
    view = recycled(shape, torch.float32)[0]
    address, other = view.data_ptr(), recycled(shape, torch.float32)
    assert other.data_ptr() != address
    del view
    assert recycled(shape, torch.float32).data_ptr() == address
