"""Measuring a source's print, and finding the design that is like it, on made-up cloth."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up_cloth import BLACK, MASK, NAVY, RED, SIDE, WHITE, X, Y, printed

from faezip.faenet import inks
from faezip.faenet.motif import measured, patch
from faezip.faenet.spectra import likest, spectrum
from faezip.photo.arrays import blur, luma

SHARES = (0.15, 0.45)  # of the ink, in two designs of four level stripes to a tile
DESIGNS = [spectrum(np.float32(Y[:128, :128] % 32 < 32 * share), 128) for share in SHARES]


def inked(found, ground):
    """Grey stripes on `ground`, in the ink of a print that was `found`."""
    return inks.in_ink_of(found, printed(ground, 0.5 * WHITE, Y % 16 < 5), ground)


@settings(max_examples=12)
@given(st.floats(11, 24), st.booleans(), st.sampled_from(SHARES))
def test_stripes_get_their_own_width_pitch_and_way_however_they_wander(period, upright, share):
    along, across = (X, Y) if upright else (Y, X)
    cover = (along + 3 * np.sin(across / 25)) % period < share * period
    found = measured(printed(NAVY, WHITE, cover), MASK)
    design, repeats = likest(found.spectrum, DESIGNS, 400, scattered=False)
    cycles = 4 * np.abs(repeats[1])
    assert SHARES[design] == share
    assert cycles[int(not upright)] == pytest.approx(200 / period, rel=0.07)
    assert cycles[int(upright)] < 0.01


def test_slanting_stripes_keep_their_slant():
    for slant in (1, -1):
        found = measured(printed(NAVY, WHITE, (Y + slant * X) % 24 < 10), MASK)
        across, down = likest(found.spectrum, DESIGNS, 400, scattered=False)[1][1]
        assert across / down == pytest.approx(slant)


def test_deep_folds_are_not_taken_for_a_faint_print():
    folds = blur(np.random.default_rng(0).standard_normal((SIDE, SIDE), np.float32), 5)
    picture = printed(0.6 * WHITE, 0.52 * WHITE, Y % 7 < 3) + folds[..., None]
    repeats = likest(measured(picture, MASK).spectrum, DESIGNS, 400, scattered=False)[1]
    assert 4 * repeats[1, 1] == pytest.approx(200 / 7, rel=0.07)


def test_a_print_is_no_finer_than_a_small_photo_can_show():
    found = measured(printed(NAVY, WHITE, Y % 6 < 3), MASK)
    repeats = likest(found.spectrum, DESIGNS, 90, scattered=False)[1]
    assert 90 / (4 * repeats[1, 1]) == pytest.approx(4.5, rel=0.05)


@pytest.mark.parametrize("scattered", [False, True])
@pytest.mark.parametrize("mask", [MASK, MASK & (np.abs(X - 60) < 2), np.hypot(X - 5, Y - 5) < 12])
def test_blank_or_narrow_cloth_still_gives_a_tile(scattered, mask):
    found = measured(np.ones((SIDE, SIDE, 3), np.float32), mask)
    assert np.isfinite(inked(found, RED)).all()
    assert 0.1 < np.linalg.det(likest(found.spectrum, DESIGNS, 300, scattered)[1]) < 1000


def test_an_irregular_print_meets_itself_at_its_edges():
    noise = np.random.default_rng(0).standard_normal((SIDE, SIDE, 3), np.float32)
    tile = patch(0.5 + 2 * blur(noise, 3), MASK, joined=True)[0]
    for axis in (0, 1):
        steps = np.abs(np.roll(tile, 1, axis) - tile).mean((1 - axis, 2))
        assert steps[0] < 2 * np.median(steps)


def test_an_ink_that_would_be_lost_on_its_new_ground_trades_places_with_the_old():
    sketch = inked(measured(printed(NAVY, WHITE, Y % 16 < 5), MASK), WHITE).reshape(-1, 3)
    np.testing.assert_allclose(np.median(sketch, 0), WHITE, atol=0.05)
    np.testing.assert_allclose(sketch.min(0), NAVY, atol=0.08)


def test_a_faint_print_stays_fainter_than_a_bold_one():
    def contrast(ink):
        return np.ptp(luma(inked(measured(printed(WHITE, ink, Y % 16 < 5), MASK), BLACK)))

    assert 0.15 < contrast(0.9 * WHITE) < 0.5 * contrast(NAVY)


def test_thinning_halves_every_dot_even_one_that_wraps_round_the_tile():
    cover = np.hypot((X + 30) % 60 - 30, (Y + 30) % 60 - 30) < 12
    dots = luma(inks.thinned(printed(NAVY, WHITE, cover), NAVY)) > 0.5
    assert dots.mean() == pytest.approx(cover.mean() / 4, rel=0.35)
    assert (dots == np.roll(dots, 60, (0, 1))).all()
