import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from faezip.diffusion import ddim
from faezip.diffusion.schedule import Estimate, from_velocity, levels, noised, times, to_velocity


def normal(seed, *shape):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


def gaussian_denoiser(mean, deviation):
    """The exact denoiser for data drawn from N(mean, deviation²)."""

    def predict(x, t):
        signal, noise = levels(t)
        residual = (x - signal * mean) / (signal**2 * deviation**2 + noise**2)
        return Estimate(mean + signal * deviation**2 * residual, noise * residual)

    return predict


@given(st.floats(0, 1), st.integers(0, 99))
def test_velocity_gives_back_the_sample_and_the_noise(t, seed):
    truth = Estimate(*normal(seed, 2, 1, 3, 4, 4))
    estimate = from_velocity(noised(truth, t), to_velocity(truth, t), t)
    torch.testing.assert_close(estimate, truth)


def test_sampling_turns_noise_into_the_data_distribution():
    *_, samples = ddim.sample(gaussian_denoiser(3, 0.5), normal(0, 1, 1, 100, 100), times(100))
    assert samples.mean() == pytest.approx(3, abs=0.03)
    assert samples.std() == pytest.approx(0.5, abs=0.03)


def test_plain_inversion_round_trip_tightens_with_more_steps():
    predict, clean = gaussian_denoiser(3, 0.5), 3 + 0.5 * normal(1, 1, 1, 20, 20)

    def error(steps):
        noise = ddim.invert(predict, clean, times(steps)).noise
        return (list(ddim.sample(predict, noise, times(steps)))[-1] - clean).abs().mean()

    assert error(200) < 0.01 < error(5)


@given(st.integers(1, 12), st.integers(0, 99))
def test_corrected_inversion_round_trip_is_exact(steps, seed):
    def predict(x, t):
        return from_velocity(x, torch.sin(x + t).roll(1, -1), t)

    clean = normal(seed, 1, 2, 4, 4)
    noise, corrections, *_ = ddim.invert(predict, clean, times(steps))
    *_, back = ddim.sample(predict, noise, times(steps), corrections)
    torch.testing.assert_close(back, clean, atol=2e-3, rtol=0)


def test_inverting_and_swapping_the_condition_keeps_each_sample_s_place():
    clean = 3 + 0.5 * normal(2, 1, 1, 8, 8)
    noise, corrections, *_ = ddim.invert(gaussian_denoiser(3, 0.5), clean, times(10))
    *_, moved = ddim.sample(gaussian_denoiser(-1, 0.5), noise, times(10), corrections)
    torch.testing.assert_close(moved, clean - 4, atol=1e-3, rtol=0)


@given(st.floats(0, 1), st.floats(0, 8))
def test_guiding_the_velocity_is_the_paper_s_guidance_of_the_noise(t, scale):
    x, without, with_z = normal(3, 3, 1, 2, 4, 4)
    plain, conditional = (from_velocity(x, v, t).noise for v in (without, with_z))
    guided = from_velocity(x, ddim.guide(without, with_z, scale), t).noise
    torch.testing.assert_close(guided, plain + scale * (conditional - plain), atol=1e-4, rtol=0)
