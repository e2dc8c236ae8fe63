import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from faezip.photo.arrays import blur, mix, rough_distance, signed_distance, spread
from faezip.photo.frame import Frame
from faezip.photo.matte import matte
from faezip.photo.pieces import Pieces
from faezip.photo.quilt import quilt
from faezip.photo.workspace import Workspace


def noise_photo(width, height, channels=3):
    pixels = np.random.default_rng(0).integers(256, size=(height, width, channels), dtype=np.uint8)
    return Image.fromarray(pixels)


@given(st.floats(-3, 3), st.floats(30, 120), st.booleans())
def test_a_close_up_goes_back_where_it_was_cut(angle, side, mirrored):
    picture = np.stack(np.meshgrid(np.arange(200), np.arange(220)), -1).astype(np.float32) + 0.5
    down = side * np.array([-np.sin(angle), np.cos(angle)])
    across = down[::-1] * ([-1, 1] if mirrored else [1, -1])
    frame = Frame.of(100 - (across + down) / 2, across, down)
    close_up = frame.cut(picture, 64)
    np.testing.assert_allclose(
        close_up[8, 40], frame.to_picture(np.array([40.5, 8.5]) / 64), atol=0.2
    )
    middle = np.s_[95:105, 95:105]
    np.testing.assert_allclose(
        frame.paste(close_up, picture.shape)[middle], picture[middle], atol=0.4
    )


@given(st.integers(40, 500), st.integers(40, 500))
def test_putting_back_changes_only_the_mask_and_keeps_the_grain(width, height):
    photo = noise_photo(width, height).point(lambda value: 64 + value // 2)
    workspace = Workspace.of(photo, np.array([[5, -20], [width + 9, height - 3]]), 100)
    edited, shape = workspace.picture.copy(), workspace.picture.shape[:2]
    edited[: shape[0] // 2] += 40 / 255
    outline = np.ones(shape, bool)
    result, mask = workspace.put_back(edited, np.ones(shape, np.float32), outline, outline)
    change = np.asarray(result, int) - np.asarray(photo)
    assert not change[np.asarray(mask) == 0].any()
    assert not np.asarray(mask)[:, :5].any()
    assert np.abs(change[: height // 5, 5:] - 40).max() <= 1


@given(st.integers(150, 700), st.integers(0, 60))
def test_putting_back_in_bands_matches_enlarging_the_whole(height, margin):
    photo, rng = noise_photo(300, height), np.random.default_rng(0)
    workspace = Workspace.of(photo, np.array([[margin, margin], [300, height]]), 90)
    shape = workspace.picture.shape[:2]
    edited, detail = (blur(rng.random(s, np.float32), 2) for s in ((*shape, 3), shape))
    result, mask = workspace.put_back(edited, detail, *np.ones((2, *shape), bool))
    part = photo.crop(workspace.box)
    rest = edited - workspace.picture * detail[..., None]
    plain = np.asarray(part) * cv2.resize(detail, part.size)[..., None]
    plain += 255 * cv2.resize(rest, part.size, interpolation=cv2.INTER_CUBIC)
    gaps = np.abs(np.asarray(result.crop(workspace.box)) - plain.clip(0, 255))
    assert gaps[np.asarray(mask.crop(workspace.box)) == 255].max() < 3


@given(st.integers(0, 99), st.floats(0.4, 0.6))
def test_the_quick_mix_and_distance_match_the_plain_ones(seed, level):
    start, end = np.random.default_rng(seed).random((2, 40, 50, 3), np.float32)
    weight = blur(start[..., 0].copy(), 3)
    plain = start + (end - start) * weight[..., None]
    np.testing.assert_allclose(mix(start, end, weight), plain, atol=1e-6)
    mask = weight > level
    inside, outside = (
        np.minimum(cv2.distanceTransform(side.astype(np.uint8), cv2.DIST_L2, 5), 50)
        for side in (mask, ~mask)
    )
    plain = np.where(mask, inside - 0.5, 0.5 - outside)
    np.testing.assert_allclose(signed_distance(mask), plain, atol=1e-4)


def test_the_rough_distance_is_near_the_exact_one():
    disc = np.hypot(*np.ogrid[-401:400, -300:375]) < 210
    assert np.abs(rough_distance(disc) - signed_distance(disc)).max() < 801 / 300


def test_pieces_are_measured_and_chosen_whole():
    mask, columns = np.zeros((9, 12), bool), np.tile(np.arange(12.0), (9, 1))
    mask[1:3, 1:4] = mask[5:8, 6:11] = True
    pieces = Pieces(mask)
    assert pieces.areas().tolist() == [6, 15]
    assert pieces.means(columns, columns > 8).tolist() == [0, 9.5]
    assert np.array_equal(pieces.chosen(pieces.areas(columns > 9) > 0), mask & (columns > 5))
    nothing = Pieces(mask & False)
    assert not nothing.chosen(nothing.means(columns) == 0).any()


def test_quilting_carries_stripes_on_in_step():
    stripes = np.sin(np.arange(160) * np.pi / 8)[:, None, None] * np.ones((160, 160, 3))
    stripes = stripes.astype(np.float32)
    hole = np.zeros((160, 160), bool)
    hole[40:120, 110:] = True
    filled = quilt(stripes * ~hole[..., None], hole, ~hole, 24)
    assert np.abs(filled - stripes)[hole].mean() < 0.15
    assert np.array_equal(filled[~hole], stripes[~hole])


def test_spreading_fills_any_gap_from_the_weighted_pixels_alone():
    picture, weight = np.ones((90, 300), np.float32), np.zeros((90, 300), np.float32)
    picture[:9, :9], weight[:9, :9] = 0.25, 1
    for sigma in (1, 12):
        np.testing.assert_allclose(spread(picture, weight, sigma), 0.25, atol=0.01)


def test_the_matte_moves_a_loose_outline_onto_the_edge():
    truth, loose = np.zeros((2, 400, 400), np.float32)
    truth[50:350, 50:350], loose[52:352, 52:352] = 1, 1
    picture = np.dstack([0.2 + 0.6 * blur(truth, 0.5)] * 3)
    alpha = matte(picture, signed_distance(loose > 0)).alpha
    assert np.abs(alpha - truth).sum() < 0.3 * np.abs(loose - truth).sum()


def test_pasted_logits_are_negative_all_round_their_frame():
    logits = np.full((16, 16), -6, np.float32)
    logits[4:12, 4:12] = 6
    inside = Frame.square(np.array([60, 60]), 80).paste_logits(logits, (120, 120)) > 0
    assert inside[42:78, 42:78].all() and inside.sum() == inside[38:82, 38:82].sum()
