"""New sleeves and necks: their cloth, their fit, and the views that teach them."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from faezip.faenet import fabric, views
from faezip.faenet.arm import Arm
from faezip.faenet.body import RIGHT, filled
from faezip.faenet.cloth import dye
from faezip.faenet.denoiser import Denoiser
from faezip.faenet.finder import THROAT
from faezip.faenet.necks import drawn_neck
from faezip.faenet.painter import Drawing
from faezip.faenet.views import SIZE
from faezip.photo.arrays import luma, mix, to_array, to_image
from faezip.photo.frame import Frame
from faezip.training import tracing


@pytest.fixture(scope="module")
def shirt(fae, examples):
    return fae.analyze(examples / "blue-t-shirt.jpg")


def grown(garment, result):
    """The pixels well outside the old outline that the edit changed a good deal."""
    outside = np.asarray(garment.workspace.spread_out(1.0 * (garment.scene.depth > -6))) == 0
    return outside & (np.abs(to_array(result.image) - to_array(garment.image)).max(-1) > 0.25)


def test_long_sleeves_are_a_pair_of_full_width(fae, shirt):
    added = grown(shirt, fae.edit(shirt, sleeve="long"))
    middle = added.shape[1] // 2
    left, right = added[:, :middle], added[:, middle:]
    assert 0.8 < left.sum() / right.sum() < 1.25
    for sleeve in (left, right):
        widths = sleeve.sum(1)
        assert np.median(widths[widths > 0]) > 0.18 * shirt.scene.body.width


@pytest.mark.parametrize("targets", [{"sleeve": "long"}, {"neckline": "hood"}], ids=str)
def test_a_new_piece_has_the_garment_s_stripes(fae, shirt, targets):
    scene = shirt.scene
    bands = np.arange(len(scene.mask)) / (0.07 * scene.size) % 1 < 0.5
    cloth = np.where(bands[:, None, None], [0.05, 0.05, 0.2], [0.2, 0.5, 0.95])
    photo = to_image(scene.matte.composite(dye(cloth + 0 * scene.picture, scene.cloth.shading)))
    striped = fae.analyze(photo)
    result = fae.edit(striped, **targets)
    tones = luma(to_array(result.image))[grown(striped, result)]
    assert min((tones < 0.15).mean(), (tones > 0.33).mean()) > 0.2


@pytest.mark.parametrize("targets", [{"sleeve": "long"}, {"neckline": "collar"}], ids=str)
def test_the_shape_stays_when_the_denoiser_draws_the_garment_s_own(fae, shirt, targets):
    def unedited(x, t, z, *condition):
        return fae.denoiser(x, t, shirt.reading.z.expand_as(z), *condition)

    unedited.config = fae.denoiser.config
    result = replace(fae, denoiser=unedited).edit(shirt, **targets)
    assert fae.describe(result.image) == shirt.labels


def test_a_transferred_v_is_as_deep_as_its_source_s(fae, shirt):
    source = fae.analyze(fae.edit(shirt, neckline="v").image)

    def lowest_change(depth):
        landmarks = source.seen.landmarks.copy()
        landmarks[THROAT] = source.scene.body.axes.to_picture(np.array([0, depth]))
        donor = replace(source, seen=replace(source.seen, landmarks=landmarks))
        change = to_array(fae.transfer(shirt, donor, "neckline").image) - to_array(shirt.image)
        return np.flatnonzero((np.abs(change) > 0.06).any((1, 2)))[-1] / shirt.scene.body.width

    assert lowest_change(0.48) - lowest_change(0.34) == pytest.approx(0.13, abs=0.04)


def test_a_zip_runs_through_a_new_neck_to_its_opening_and_a_logo_does_not(shirt):
    scene = shirt.scene
    x, y = np.moveaxis(scene.body.axes.places(scene.mask.shape), -1, 0)
    logo = (np.abs(x - 0.05) < 0.02) & (np.abs(y - 0.5) < 0.06)
    zipped = replace(scene, picture=mix(scene.picture, 1, scene.mask & (np.abs(x) < 0.015) | logo))
    hole = (np.abs(x) < 0.25) & (y < 0.3) & (y > -0.2)
    parts = np.float32(hole & (y < 0.2)) + (hole & (np.abs(y + 0.05) < 0.05))
    tones = luma(fabric.for_neck(zipped, hole, parts))
    front, back = (tones[(np.abs(x) < 0.005) & (np.abs(y - at) < 0.02)] for at in (0.1, -0.15))
    assert front.min() > 0.9 and back.max() < 0.6
    assert tones[(parts == 1) & (x > 0.03)].max() < 0.6


def test_a_side_seam_runs_past_a_dent(shirt):
    body, mask = shirt.scene.body, shirt.scene.mask
    clean = Arm.of(body, RIGHT, mask, long=True)
    dent = clean.seam[24] + np.array([[-0.1, -0.1], [0.1, -0.1], [0.1, 0.1], [-0.1, 0.1]])
    dented = Arm.of(body, RIGHT, mask & ~clean.area(dent, mask.shape), long=True)
    assert np.abs(dented.seam - clean.seam).max() < 0.04


def test_a_neck_of_the_first_layout_is_given_shoulders_and_reframed():
    old_frame, contexts = Frame.square(np.array([0, 0.135]), 0.64), []
    band = np.array([[-0.1, 0.15], [0.1, 0.15], [0.1, 0.25], [-0.1, 0.25]])

    def area(polygon, frame):
        return filled(frame.to_frame(polygon) * SIZE, (SIZE, SIZE))

    def draw(view, z, context, watch):
        contexts.append(context)
        picture = views.undyed(-0.4 * area(band, old_frame), area(views.SHOULDERS, old_frame))
        return Drawing(picture, np.ones((8, 8, 4), np.float32))

    painter = SimpleNamespace(denoiser=Denoiser.from_config({"widths": [32] * 3}), draw=draw)
    neck, frame = drawn_neck(painter, None, hood=False).picture, views.neck_frame(hood=False)
    assert contexts[0][40, 2].tolist() == [1, 1]  # a shoulder is given
    assert contexts[0][20, 32, 0] == 0  # and the neck is not
    assert np.abs(neck[..., 3] - area(views.SHOULDERS, frame)).mean() < 0.02
    parts, inside = views.drawn_parts(neck), area(band, frame) > 0
    assert parts[inside].mean() > 0.9 > 0.1 > parts[~inside].mean()


def test_every_traced_neck_fits_its_view_and_keeps_its_parts():
    plain, everywhere = np.zeros((600, 600), np.float32), np.ones((600, 600), bool)
    for traced in tracing.listed()["neckline"].values():
        view = traced.neck_view(plain, everywhere, hood=bool(traced.cords))
        parts = views.drawn_parts(view)
        assert view[:2, :, 3].max() < 0.1
        assert (parts > 0.5).mean() > 0.05
        assert (parts.max() > 1.5) == bool(traced.inside)
