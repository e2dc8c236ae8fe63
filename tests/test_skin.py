"""Finding a face's skin, and laying hair over it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from faezip.photo.arrays import blur, luma, to_array
from faezip.zip import blend, skin
from faezip.zip.regions import REGIONS
from faezip.zip.vocabulary import ATTRIBUTES

CHIN, COLLAR = np.s_[185:200, 95:130], np.s_[203:215, 52:66]
TAN = np.float32([0.75, 0.55, 0.45])


@pytest.fixture(scope="module")
def subject(zp, portrait):
    return zp.analyze(portrait)


def put_back(subject, before, after, *regions):
    """The close-up of the finished photo."""
    image, _ = blend.put_back(subject, before, np.float32(after), regions)
    return subject.frame.cut(to_array(image), 224)


def test_skin_is_found_in_shade_but_not_on_a_collar_or_hair():
    picture = np.tile(TAN, (224, 224, 1))
    picture[:, :20] *= 0.65
    picture[:30], picture[200:] = 0.05, [0.2, 0.4, 0.7]
    found = skin.find_skin(picture)
    assert found[40:190].min() > 0.9
    assert found[:22].max() < 0.05 and found[208:].max() < 0.05


@pytest.mark.parametrize(("region", "spared"), [("beard", True), ("jaw", False)])
def test_a_beard_grows_on_skin_and_not_on_a_scarf(subject, region, spared):
    before = subject.unedited.copy()
    before[195:, :75] = [0.2, 0.5, 0.8]
    change = put_back(subject, before, 0.4 * before, region) - put_back(
        subject, before, before, region
    )
    assert change[CHIN].mean() < -0.15
    assert (np.abs(change[COLLAR]).mean() < 0.01) == spared


def test_hair_bristles_only_where_the_generator_darkened_the_skin(subject):
    def roughness(after, region):
        grey = luma(put_back(subject, subject.unedited, after, region))
        return (grey / blur(grey, 2))[CHIN].std()

    own, dark = roughness(subject.unedited, "jaw"), 0.4 * subject.unedited
    assert roughness(dark, "beard") > 1.5 * max(own, roughness(dark, "jaw"))
    assert roughness(subject.unedited, "beard") == own


def test_a_shade_keeps_the_edges_that_the_drawing_lost():
    picture = np.tile(TAN, (224, 224, 1))
    picture[:, 100:102] *= 0.5
    shaded = picture + skin.overlaid(picture, 0.5 * TAN - picture)
    assert shaded[100, 100, 0] < 0.7 * shaded[100, 110, 0] < 0.7 * 0.55 * TAN[0]


def test_a_dark_lens_loses_a_faint_tint_and_keeps_a_chosen_colour():
    picture = np.tile(TAN, (64, 64, 1))

    def lens(*colour):
        return (picture + skin.untinted(picture, np.float32(colour) - picture))[32, 32]

    assert np.ptp(lens(0.08, 0.13, 0.1)) < 0.01
    np.testing.assert_allclose(lens(0.05, 0.1, 0.4), [0.05, 0.1, 0.4], atol=0.01)


def test_a_smile_is_redrawn_within_a_beard_in_either_order(subject):
    after = subject.unedited + 0.2
    first, second, alone = (
        put_back(subject, subject.unedited, after, *regions)
        for regions in (("beard", "mouth"), ("mouth", "beard"), ("mouth",))
    )
    np.testing.assert_array_equal(first, second)
    np.testing.assert_allclose(first[CHIN], alone[CHIN], atol=0.01)


@settings(max_examples=15)
@given(st.sets(st.sampled_from(list(REGIONS)), min_size=1, max_size=3))
def test_whatever_the_regions_no_drawing_changes_nothing(subject, regions):
    image, mask = blend.put_back(subject, subject.unedited, subject.unedited, regions)
    assert image.tobytes() == subject.image.tobytes() and not mask.getbbox()


@pytest.mark.parametrize("tone", [0.0, 1.0])
def test_a_blank_picture_has_no_bristles(subject, tone):
    picture = np.full_like(subject.workspace.picture, tone)
    assert np.abs(skin.bristles(picture, subject.place)).max() < 0.2


@pytest.mark.parametrize("name", ["no makeup", "no glasses", "clean-shaven"])
def test_what_is_taken_off_may_leave_the_face_paler(subject, name):
    before, region = 0.5 * subject.unedited, ATTRIBUTES[name].region
    lower = np.arange(224)[:, None, None] > 140
    after = before + 0.3 * (lower | (np.abs(np.arange(224) - 70)[:, None, None] < 15))
    change = put_back(subject, before, after, region) - put_back(subject, before, before, region)
    assert np.quantile(change, 0.97) > 0.2
