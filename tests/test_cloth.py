"""The classical parts of colour and pattern edits, on made-up cloth."""

import numpy as np
import pytest
from made_up_cloth import BLACK, MASK, NAVY, OLIVE, RED, SIDE, WHITE, X, Y, printed

from faezip.faenet.cloth import dye, separate, shading_of
from faezip.faenet.colourway import colourway
from faezip.faenet.seams import creases, snapped
from faezip.photo.arrays import luma, mix, ramp, signed_distance
from faezip.photo.fringe import defringed, despilled, unhung
from faezip.photo.matte import matte

RNG = np.random.default_rng(0)
DEPTH = signed_distance(MASK)
NOISE = RNG.standard_normal((SIDE, SIDE), np.float32)


def test_a_seam_is_a_crease_and_the_weave_is_not():
    lines = creases(0.02 * NOISE - 0.2 * (np.abs(X - 100) < 1.5), MASK)
    assert lines[30:210, 100].min() > 0.8
    assert lines[30:210, 120:210].mean() < 0.1


def test_a_line_snaps_onto_the_seam_beside_it():
    seam = 120 + 6 * np.sin(Y / 40)
    evidence = ramp(np.abs(X + 0.5 - seam), 2, 0)
    line, seen = snapped(np.array([[120, 20], [120, 220]]), evidence, 10)
    assert np.abs(line[:, 0] - 120 - 6 * np.sin(line[:, 1] / 40)).max() < 1.5
    assert seen > 0.6


def test_a_patch_is_kept_apart_but_a_cast_of_the_light_is_cloth():
    lit = OLIVE + ramp(Y, 60, 220)[..., None] * np.float32([-0.05, 0.02, 0.2])
    patch = (np.abs(X - 80) < 15) & (np.abs(Y - 60) < 15)
    cover = separate(printed(lit, RED, patch), MASK, solid=True).cover
    assert cover[50:70, 70:90].max() < 0.05
    assert cover[90:215, 25:215].min() > 0.95


def recoloured(picture, colour):
    cloth = separate(picture, MASK, solid=False)
    dyed = dye(colour, np.minimum(shading_of(picture, cloth.lit), 0))
    return colourway(picture, MASK, cloth.lit, dyed, colour)


@pytest.mark.parametrize(("ground", "ink"), [(WHITE, BLACK), (BLACK, WHITE)])
def test_stripes_still_show_when_the_ground_takes_their_colour(ground, ink):
    result = luma(recoloured(printed(ground, ink, Y % 20 < 6), ink))
    assert abs(result[112, 120] - luma(ink)) < 0.05
    assert abs(result[102, 120] - result[112, 120]) > 0.4


def test_a_deep_fold_of_a_print_takes_the_new_colour_and_a_coloured_ink_does_not():
    picture = dye(printed(WHITE, RED, Y % 20 < 5), -0.8 * ramp(np.abs(X - 60), 8, 2))
    result = recoloured(picture, np.float32([0.2, 0.6, 0.3]))
    assert result[112, 60, 1] > 2 * result[112, 60, 0]
    np.testing.assert_allclose(result[102, 150], RED, atol=0.03)


def dye_alpha(picture, cloth):
    ground = np.full_like(picture, cloth)
    return defringed(picture, matte(picture, DEPTH), DEPTH, ground).alpha


@pytest.mark.parametrize(("cloth", "floor"), [(WHITE, OLIVE), (BLACK, WHITE)])
def test_a_scrap_beyond_the_outline_is_taken_in(cloth, floor):
    scrap = (np.abs(X - 120) < 10) & (Y > 200) & (Y < 230)
    assert dye_alpha(printed(floor, cloth, MASK | scrap), cloth)[227, 120] > 0.9


def test_a_shadow_as_dark_as_the_cloth_is_not_taken_in():
    shadow = ramp(np.hypot(X - 120, Y - 220), 24, 4)
    picture = printed(mix(WHITE, BLACK, shadow[..., None]), BLACK, MASK)
    assert dye_alpha(picture, BLACK)[227, 120] < 0.1


def test_a_slit_that_the_outline_closed_is_left_out_but_a_print_of_that_colour_is_not():
    slit, logo = (np.abs(X - 120) < 5) & (Y > 150), np.hypot(X - 100, Y - 100) < 15
    alpha = dye_alpha(printed(WHITE, NAVY, MASK & ~slit & ~logo), NAVY)
    assert alpha[160:215, 118:123].max() < 0.05
    assert alpha[100, 100] == alpha[200, 135] == 1


@pytest.mark.parametrize("hanger", [BLACK, RED])
def test_a_hanger_and_the_wall_inside_it_are_left_out(hanger):
    body, loop = MASK & (Y > 60), (np.abs(X - 120) < 40) & (Y > 30) & (Y < 70)
    wire = loop & ((np.abs(X - 120) > 35) | (Y < 35)) | (np.abs(X - 120) < 2) & (Y < 35)
    picture = printed(printed(WHITE, hanger, wire), BLACK, body)
    found = matte(picture, signed_distance(body | loop))
    alpha = unhung(picture, found, BLACK, Y < 80, busy=False).alpha
    assert alpha[:52].max() < 0.05
    assert alpha[66:210, 30:210].min() > 0.95


def test_a_thin_collar_with_no_hook_above_it_stays():
    picture = printed(WHITE, BLACK, MASK & ~((np.abs(X - 120) < 20) & (np.abs(Y - 32) < 8)))
    found = matte(picture, DEPTH)
    assert unhung(picture, found, BLACK, Y < 80, busy=False) is found


def test_a_red_glow_on_the_wall_goes_with_the_red():
    small = (np.abs(X - 119.5) < 70) & (np.abs(Y - 119.5) < 70)
    depth = signed_distance(small)
    wall = mix(0.7 * WHITE, RED, 0.3 * ramp(depth, -7, 0)[..., None])
    found = matte(mix(wall, RED, small), depth)
    near = (depth < -1) & (depth > -4)

    def redness(colour):
        return np.ptp(despilled(found, depth, RED, colour).back[near], 1).mean()

    assert redness(NAVY) < 0.01 and redness(0.9 * RED) > 0.08
    assert np.array_equal(despilled(found, depth, RED, NAVY).back[:20], found.back[:20])


def test_yellow_s_shadows_turn_ochre_and_grey_s_stay_grey():
    yellow, shade = np.float32([0.9, 0.75, 0.1]), np.full((1, 1), -0.5, np.float32)
    red, green, _ = dye(yellow, shade)[0, 0]
    assert green / red < 0.97 * (yellow[1] / yellow[0])
    assert np.ptp(dye(WHITE, shade)) < 1e-6
