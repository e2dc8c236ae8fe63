"""Real edits of the example pictures, with the bundled weights."""

import io
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image, ImageColor, ImageDraw

from faezip import FaeNetPipeline, FaezipError, InvalidManipulation, checkpoints
from faezip.diffusion.schedule import Estimate, levels, to_velocity
from faezip.faenet import painter
from faezip.faenet.attributes import COLOR
from faezip.faenet.cloth import dye, ground_colour
from faezip.faenet.decision import DecisionModule
from faezip.faenet.drape import drape
from faezip.faenet.features import swatch_frame
from faezip.faenet.finder import THROAT
from faezip.faenet.seams import creases
from faezip.faenet.shade import leaning
from faezip.faenet.views import View, no_context, swatch, to_batch
from faezip.photo.arrays import blur, luma, mix, ramp, to_array, to_image, to_lab

SHIRT = {
    "color": "blue",
    "sleeve": "short",
    "pattern": "solid",
    "neckline": "round",
    "category": "top",
}
INK = (250, 215, 30)


@pytest.fixture(scope="module")
def shirt(fae, examples):
    return fae.analyze(examples / "blue-t-shirt.jpg")


def chest(image):
    """The box of a small patch in the middle of a picture."""
    width, height = image.size
    return (int(0.45 * width), int(0.52 * height), int(0.55 * width), int(0.58 * height))


def chest_colour(image):
    return to_lab(to_array(image.convert("RGB").crop(chest(image)))).mean((0, 1))


def assert_untouched_outside_the_mask(result, photo):
    outside = np.asarray(result.mask) == 0
    assert result.image.size == result.mask.size == photo.size
    assert 0.25 < outside.mean() < 1
    assert np.array_equal(np.asarray(result.image)[outside], np.asarray(photo)[outside])


def test_describe(fae, shirt, examples):
    assert fae.describe(shirt) == SHIRT
    trousers = fae.describe(examples / "trousers.jpg")
    assert (trousers["category"], trousers["sleeve"], trousers["neckline"]) == (
        "trousers",
        None,
        None,
    )


@pytest.mark.parametrize(
    "targets",
    [
        {"color": "red"},
        {"sleeve": "long"},
        {"sleeve": "sleeveless"},
        {"pattern": "striped"},
        {"neckline": "collar"},
        {"color": "green", "sleeve": "long", "neckline": "high"},
    ],
    ids=str,
)
def test_an_edit_changes_what_was_asked_and_nothing_else(fae, shirt, targets):
    result = fae.edit(shirt, **targets)
    assert fae.describe(result.image) == SHIRT | targets
    assert_untouched_outside_the_mask(result, shirt.image)
    assert set(result.attention) == set(targets)
    for weights in result.attention.values():
        assert weights.size == shirt.image.size
        assert weights.getextrema()[0] == 0 < weights.getextrema()[1]


def test_the_seed_fixes_the_picture_and_gives_variety(fae, shirt, examples):
    first, other = (fae.edit(shirt, pattern="checked", seed=seed).image for seed in (0, 1))
    again = fae.edit((examples / "blue-t-shirt.jpg").read_bytes(), pattern="checked").image
    assert first.tobytes() == again.tobytes() != other.tobytes()


def test_transfer_carries_the_source_s_own_shade(fae, shirt):
    for seed in (0, 1):
        source = fae.edit(shirt, color="green", seed=seed).image
        result = fae.transfer(shirt, source, ["color"]).image
        assert np.linalg.norm(chest_colour(result) - chest_colour(source)) < 8


def dyed(garment, colour):
    """The garment's photo with cloth of an exact 8-bit colour."""
    scene = garment.scene
    return to_image(scene.matte.composite(dye(np.float32(colour) / 255, scene.cloth.shading)))


def test_a_source_read_without_its_neck_gives_the_same_cloth(fae, shirt, examples):
    source = examples / "navy-floral-top.jpg"
    quick, full = (
        to_array(fae.transfer(shirt, given, ["color", "pattern"]).image)
        for given in (source, fae.analyze(source))
    )
    assert np.abs(quick - full).mean() < 0.002


def test_dull_blues_arrive_bluer_but_each_near_its_own_shade(fae, shirt):
    red = fae.analyze(dyed(shirt, (190, 40, 40)))
    arrived = []
    for colour in ((100, 118, 138), (140, 162, 180)):
        source = fae.analyze(dyed(shirt, colour))
        assert source.labels["color"] == "blue"
        shade, result = chest_colour(source.image), fae.transfer(red, source, "color").image
        arrived.append(chest_colour(result))
        assert arrived[-1][2] < shade[2] - 2
        assert np.linalg.norm(arrived[-1] - shade) < 8
    assert np.linalg.norm(arrived[0] - arrived[1]) > 8


@pytest.mark.parametrize("code", ["#008080", "#FF7F50", "#00ff00", "#141414"])
def test_an_exact_colour_arrives(fae, shirt, code):
    wanted = to_lab(np.float32(ImageColor.getrgb(code)) / 255)
    result = fae.edit(shirt, color=code).image
    found = to_lab(
        ground_colour(to_array(result), np.asarray(fae.edit(shirt, color="red").mask) > 0)
    )
    assert np.linalg.norm(found - wanted) < 6


def test_a_colour_without_a_pool_does_not_lean(fae, shirt):
    assert torch.equal(leaning(shirt, fae.encoder, DecisionModule({}))[0], shirt.as_source.z[COLOR])


def test_a_print_gives_the_ink_that_it_is_named_after_and_a_dim_white_gives_white(fae, shirt):
    def given(cloth, main, pattern):
        picture = np.broadcast_to(np.float32(cloth), shirt.workspace.picture.shape).copy()
        reading = replace(shirt.as_source, main_colour=main, labels=SHIRT | {"pattern": pattern})
        source = replace(
            shirt, workspace=replace(shirt.workspace, picture=picture), as_source=reading
        )
        return leaning(source, fae.encoder, fae.decision)[1]

    bands = np.arange(shirt.workspace.picture.shape[1])[:, None] % 12 < 4
    stripes = np.where(bands, [0.7, 0.1, 0.15], 0.85)
    np.testing.assert_allclose(given(stripes, "red", "striped"), [0.7, 0.1, 0.15], atol=0.1)
    assert given(stripes, "white", "striped").min() > 0.75
    assert given(0.6, "white", "solid").min() > 0.72 > given(0.6, "grey", "solid").max()


@pytest.mark.parametrize("speckle", [0, 0.04])
def test_dark_cloth_on_a_white_ground_turns_white_and_not_grey(fae, shirt, speckle):
    scene = shirt.scene
    flecks = np.random.default_rng(0).normal(0, speckle, scene.mask.shape)
    cloth = np.dstack([0.6 * luma(scene.picture) + flecks] * 3).astype(np.float32)
    photo = to_image(mix(np.ones_like(cloth), cloth.clip(0, 1), scene.matte.alpha))
    white = luma(to_array(fae.edit(photo, color="white").image))
    inner = scene.depth > 0.05 * scene.size
    assert np.median(white[inner]) > 0.89
    assert blur(white, 2)[inner].std() > 0.005 and (white - blur(white, 2))[inner].std() < 0.035


def test_a_doubtful_spill_of_the_rough_mask_stays_out_of_the_outline(shirt):
    seen, garment = shirt.seen, shirt.scene.mask
    spilt = seen.mask.copy()
    spilt[int(0.6 * len(spilt)) :, : spilt.shape[1] // 2] = True
    mask = replace(shirt, seen=replace(seen, mask=spilt)).scene.mask
    assert (spilt & ~garment).sum() > 0.2 * garment.sum()
    assert (mask != garment).sum() < 0.03 * garment.sum()


@pytest.mark.parametrize("targets", [{"color": "red"}, {"sleeve": "long"}, {"neckline": "high"}])
def test_a_chest_print_survives(fae, shirt, targets):
    photo = shirt.image.copy()
    ImageDraw.Draw(photo).rectangle(np.add(chest(photo), [-6, -6, 6, 6]).tolist(), INK)
    result = fae.edit(photo, **targets).image
    assert np.linalg.norm(chest_colour(result) - chest_colour(photo)) < 4


def test_ten_edits_in_a_row_leave_the_rest_alone_and_grow_no_halo(fae, shirt):
    photo, touched = shirt.image, np.zeros(shirt.image.size[::-1], bool)
    for colour in ["red", "white", "black", "green", "blue"] * 2:
        result = fae.edit(photo, color=colour)
        photo, touched = result.image, touched | (np.asarray(result.mask) > 0)
    assert np.array_equal(np.asarray(photo)[~touched], np.asarray(shirt.image)[~touched])
    around = np.asarray(shirt.workspace.spread_out(1.0 * (shirt.scene.depth > -4))) == 0
    halo = np.abs(to_array(photo) - to_array(shirt.image)).max(-1)[around] > 0.06
    assert halo.sum() < 0.005 * (~around).sum()


def test_a_removed_sleeve_takes_its_shadow_with_it(fae, shirt):
    scene = shirt.scene
    shadow = 0.3 * ramp(scene.depth, -0.05 * scene.size, -0.03 * scene.size)
    floor = np.full_like(scene.picture, 0.8)
    photo = to_image(mix(mix(floor, 0, shadow), scene.picture, scene.matte.alpha))
    result = fae.edit(photo, sleeve="sleeveless").image
    cuff = np.flatnonzero(scene.mask.any(0))[0]
    assert to_array(photo)[:, : cuff - 6].min() < 0.6
    assert to_array(result)[:, : cuff + 20].min() > 0.74


@pytest.mark.parametrize("label", ["v", "high"])
def test_z_and_not_the_old_shoulders_decides_the_neckline(fae, examples, label):
    polo = fae.analyze(examples / "green-polo.jpg")
    for seed in range(2):
        result = fae.edit(polo, neckline=label, seed=seed).image
        assert fae.describe(result)["neckline"] == label


def test_a_small_garment_in_a_large_wide_photo(fae, shirt):
    photo = Image.new("RGB", (4200, 2000), shirt.image.getpixel((2, 2)))
    photo.paste(shirt.image.resize((1200, 1500)), (2700, 300))
    result = fae.edit(photo, color="red")
    assert_untouched_outside_the_mask(result, photo)
    assert result.mask.getbbox()[0] > 2700
    assert fae.describe(result.image) == SHIRT | {"color": "red"}


def test_new_sleeves_are_opaque_on_a_transparent_photo(fae, shirt):
    photo = shirt.image.copy()
    photo.putalpha(shirt.workspace.spread_out(shirt.scene.matte.alpha))
    result = fae.edit(photo, sleeve="long")
    before, after = (np.asarray(image)[..., 3] for image in (photo, result.image))
    assert (after == 255).sum() > 1.05 * (before == 255).sum()
    assert after[0, 0] == 0


def test_the_colour_edit_vanishes_when_the_denoiser_returns_its_input(fae, shirt, monkeypatch):
    encoded = []
    encode = fae.vae.encode
    monkeypatch.setattr(fae.vae, "encode", lambda p: encoded.append(encode(p)) or encoded[-1])

    def unedited(x, t, *condition):
        signal, noise = levels(t)
        estimate = Estimate(encoded[0], (x - signal * encoded[0]) / noise.clamp_min(1e-3))
        return to_velocity(estimate, t), torch.ones(len(x), 5, 8, 8)

    idle, red = replace(fae, denoiser=unedited), dyed(shirt, (190, 40, 40))
    for result in (idle.edit(shirt, color="#ff0000"), idle.transfer(shirt, red, "color")):
        assert np.linalg.norm(chest_colour(result.image) - chest_colour(shirt.image)) < 4


def test_a_pattern_edit_vanishes_when_the_denoiser_returns_the_unedited_cloth(fae, shirt, examples):
    plain = swatch(np.broadcast_to(shirt.scene.cloth.ground, (128, 128, 3)))
    with torch.no_grad():
        clean = fae.vae.encode(to_batch([plain]))

    def unedited(x, t, *condition):
        signal, noise = levels(t)
        estimate = Estimate(clean, (x - signal * clean) / noise.clamp_min(1e-3))
        return to_velocity(estimate, t), torch.ones(len(x), 5, 8, 8)

    unedited.config = fae.denoiser.config

    def contrast(image):
        return to_array(image.crop(chest(image))).std((0, 1)).max()

    idle, source = (
        replace(fae, denoiser=unedited),
        fae.analyze(examples / "red-striped-sweater.jpg"),
    )
    assert contrast(fae.transfer(shirt, source, "pattern").image) > 0.15
    for result in (idle.edit(shirt, pattern="dotted"), idle.transfer(shirt, source, "pattern")):
        assert contrast(result.image) < contrast(shirt.image) + 0.03


def test_transferred_stripes_keep_their_source_s_pitch_and_direction(fae, shirt):
    scene = shirt.scene
    for period in (0.05, 0.11):
        bands = np.arange(scene.mask.shape[1]) / (period * scene.size) % 1 < 0.35
        cloth = np.where(bands[:, None], 0.9, 0.15) * np.ones_like(scene.picture)
        source = to_image(scene.matte.composite(dye(cloth, scene.cloth.shading)))
        result = fae.transfer(shirt, source, "pattern").image
        middle = swatch_frame(scene.mask)
        patches = np.stack([middle.cut(to_array(x), 128)[..., 0] for x in (source, result)])
        across = np.abs(np.fft.rfft(patches.mean(1)))[:, 2:]
        np.testing.assert_allclose(*across.argmax(1), atol=1)


def test_transferred_dots_are_as_sparse_as_their_source_s(fae, shirt):
    scene, middle = shirt.scene, swatch_frame(shirt.scene.mask)
    places = np.indices(scene.mask.shape) / (0.12 * scene.size)
    gaps = np.minimum(*(np.hypot(*((places + shift) % 1 - 0.5)) for shift in (0, 0.5)))

    def inked_share(radius):
        cloth = np.where(gaps[..., None] < radius, 0.95, 0.1) * np.ones_like(scene.picture)
        source = to_image(scene.matte.composite(dye(cloth, scene.cloth.shading)))
        reds = middle.cut(to_array(fae.transfer(shirt, source, "pattern").image), 128)[..., 0]
        return (reds > (np.median(reds) + reds.max()) / 2).mean()

    assert inked_share(0.06) == pytest.approx(0.023, abs=0.015)
    assert inked_share(0.19) == pytest.approx(0.227, abs=0.085)  # or the next design down


def test_transferred_flowers_are_of_their_source_s_colour(fae, shirt):
    grey = fae.analyze(dyed(shirt, (60, 60, 60)))
    flowers = to_array(fae.edit(grey, pattern="floral").image)
    petals = ramp(luma(flowers), 0.4, 0.6) * grey.scene.mask

    def redness(petal):
        source = fae.analyze(to_image(mix(flowers, np.float32(petal), petals)))
        result = to_array(fae.transfer(grey, source, "pattern").image)
        return result[grey.scene.mask].mean(0) @ [1, 0, -1]

    assert redness([0.3, 0.45, 0.85]) < 0 < redness([0.9, 0.4, 0.5])


def test_a_logo_too_small_to_be_read_as_a_print_goes_when_solid_is_asked_for(fae, shirt):
    x, y = swatch_frame(shirt.scene.mask).to_picture(np.array([0.5, 0.5])).astype(int)
    picture = shirt.scene.picture.copy()
    picture[y - 6 : y + 6, x - 6 : x + 6] = [0.9, 0.8, 0.1]

    def red_of_logo(leaning):
        reading = replace(shirt.as_source, labels=shirt.labels | {"pattern": leaning})
        garment = replace(shirt, as_source=reading)
        vars(garment)["scene"] = replace(shirt.scene, picture=picture)
        return to_array(fae.edit(garment, pattern="solid").image.crop(shirt.workspace.box))[y, x, 0]

    assert red_of_logo("graphic") < 0.3 < 0.7 < red_of_logo("solid")


def test_a_shoe_keeps_its_other_colours_and_its_rim_under_a_new_print(fae, shirt):
    def printed(shoes):
        picture = shirt.scene.picture.copy()
        picture[strap] = [0.9, 0.8, 0.1]
        garment = replace(shirt)
        vars(garment)["scene"] = replace(shirt.scene, picture=picture, pattern="other", shoes=shoes)
        return to_array(fae.edit(garment, pattern="striped").image.crop(shirt.workspace.box))

    x, y = swatch_frame(shirt.scene.mask).to_picture(np.array([0.5, 0.5])).astype(int)
    strap, depth = np.s_[y - 8 : y + 8, x - 40 : x + 40], shirt.scene.depth
    shoe, garment = printed(True), printed(False)
    assert shoe[y, x, 2] < 0.3 < garment[y, x, 2]
    rim = (depth > 2) & (depth < 4)
    assert shoe[rim][:, 0].std() < 0.5 * garment[rim][:, 0].std()


def test_a_print_leaves_the_neckband_plain_and_turns_along_the_sleeves(shirt):
    scene = shirt.scene
    shading = scene.cloth.shading
    places, printed, _ = drape(scene, shading, creases(shading, scene.mask))
    x, y = scene.body.landmarks[THROAT].astype(int)
    reach = int(0.08 * scene.size)
    assert printed[y - reach : y + reach, x].min() == 0
    assert printed[y + 2 * reach, x] == 1
    down, across = np.gradient(places[..., 1])
    slant = np.arctan2(across, down)
    left, right = (np.median(slant[scene.body.sleeve(side, scene.mask)]) for side in (0, 1))
    assert left < -0.4 < np.median(slant[scene.mask]) < 0.4 < right


def test_the_bundled_denoiser_s_inversion_round_trip(fae, shirt):
    brush, z = painter.Painter(fae.vae, fae.denoiser, seed=0), shirt.reading.z
    picture = np.random.default_rng(0).random((16, 16, 4), np.float32).repeat(8, 0).repeat(8, 1)
    back = brush.redraw(View.CLOTH, picture, no_context(), z, z).picture
    with torch.no_grad():
        plain = fae.vae.decode(fae.vae.encode(torch.from_numpy(picture).permute(2, 0, 1)[None]))
    np.testing.assert_allclose(back, plain[0].permute(1, 2, 0), atol=0.01)


def test_guidance_at_zero_ignores_z(fae, shirt, monkeypatch):
    brush = painter.Painter(fae.vae, fae.denoiser, seed=0)
    both = [fae.decision.by_label(shirt.reading, {"color": c}, 0) for c in ("red", "green")]

    def gap(scale):
        monkeypatch.setitem(painter.GUIDANCE, View.CLOTH, scale)
        red, green = (brush.draw(View.CLOTH, z, no_context()).picture for z in both)
        return np.abs(red - green).mean()

    assert gap(0) < 1e-4
    assert 0.05 < gap(0.5) < gap(1)


def test_trousers_have_no_sleeves_to_edit_or_to_give(fae, shirt, examples):
    trousers = fae.analyze(examples / "trousers.jpg")
    with pytest.raises(InvalidManipulation, match="these trousers have no sleeves"):
        fae.edit(trousers, sleeve="long")
    with pytest.raises(InvalidManipulation, match="in the source photo"):
        fae.transfer(shirt, trousers, ["neckline"])
    assert fae.describe(fae.edit(trousers, color="red").image)["color"] == "red"


@pytest.mark.parametrize(
    "picture",
    [
        Image.new("RGB", (400, 300), "white"),
        Image.effect_mandelbrot((400, 300), (-2, -1.2, 1, 1.2), 60),
        Image.linear_gradient("L").resize((3000, 40)),
    ],
)
def test_a_photo_with_no_garment_is_refused(fae, shirt, picture):
    file = io.BytesIO()
    picture.save(file, "PNG")
    with pytest.raises(FaezipError, match=r"^No garment was found"):
        fae.edit(file.getvalue(), color="red")
    with pytest.raises(FaezipError, match=r"^The source photo cannot be used\. No garment"):
        fae.transfer(shirt, picture, "color")


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({}, "at least one attribute"),
        ({"colour": "red"}, "Unknown attribute 'colour'"),
        ({"color": "multi"}, "Unknown color 'multi'. Choose from black, white"),
        ({"color": "#12345g"}, "or give one as #rrggbb"),
        ({"color": "red", "seed": -1}, "seed must be a whole number"),
    ],
)
def test_a_wrong_request_says_what_to_do(fae, shirt, request_, message):
    with pytest.raises(FaezipError, match=message):
        fae.edit(shirt, **request_)


def test_saved_weights_load_from_a_folder_and_from_a_hub_id(fae, shirt, tmp_path, monkeypatch):
    fae.save_pretrained(tmp_path)
    asked = []
    monkeypatch.setattr(
        checkpoints, "snapshot_download", lambda i, **_: asked.append(i) or tmp_path
    )
    monkeypatch.setenv("FAEZIP_CHECKPOINTS", "owner/weights")
    expected = fae.edit(shirt, neckline="v").image.tobytes()
    for source in (tmp_path, None):
        loaded = FaeNetPipeline.from_pretrained(source)
        assert loaded.edit(shirt.image, neckline="v").image.tobytes() == expected
    assert asked == ["owner/weights"]


def test_the_bundle_is_small_and_holds_no_pickles():
    files = [file for file in checkpoints.BUNDLED.rglob("*") if file.is_file()]
    assert {file.suffix for file in files} == {".json", ".md", ".safetensors"}
    assert sum(file.stat().st_size for file in files) < 60e6
