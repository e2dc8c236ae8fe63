import math
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from faezip import FaezipError, ZipPipeline
from faezip.checkpoints import BUNDLED
from faezip.diffusion.schedule import Estimate, from_noise, noised
from faezip.zip import editing
from faezip.zip.attribute_encoder import read_reference
from faezip.zip.edit_generator import asymmetric, predict_noise, to_tensor
from faezip.zip.editor import Editor
from faezip.zip.tether import Tether
from faezip.zip.text_encoder import directional_loss
from faezip.zip.vocabulary import ATTRIBUTES, TRAITS


@pytest.fixture(scope="module")
def subject(zp, portrait):
    return zp.analyze(portrait)


@pytest.fixture(scope="module")
def glasses(zp, subject):
    return zp.edit(subject, "add specs")


def changed(result, before):
    return (np.asarray(result.image) != np.asarray(before)).any(-1)


def sampled(zp, subject, *names, **options):
    editors = [zp.editors[name] for name in names]
    start = subject.inversion, Tether.of(editors, subject.mouth)
    return editing.edit(zp.generator, zp.domain, *start, editors, None, **options)


def reading(zp, image):
    """What the text-image model sees in a finished photo."""
    matches = zp.text_encoder.matches(zp.analyze(image).sample)
    return {name: TRAITS[name][m.argmax()] for name, m in zip(TRAITS, matches, strict=True)}


def test_every_promised_editor_ships(zp):
    assert set(zp.editors) == {name for name, known in ATTRIBUTES.items() if known.ships}
    assert len(zp.editors) == 13 and "closed eyes" in zp.teachable


def test_glasses_appear_as_in_the_reference_and_the_rest_stays(zp, subject, glasses):
    before = reading(zp, subject)
    assert before["eyewear"] == "none"
    assert reading(zp, glasses.reference)["eyewear"] == "glasses"
    after = reading(zp, glasses.image)
    assert (after["eyewear"], after["mouth"]) == ("glasses", before["mouth"])
    moved = changed(glasses, subject.image)
    assert not moved[np.asarray(glasses.mask) == 0].any()
    heights = subject.frame.to_frame(np.argwhere(moved)[:, ::-1])[:, 1]
    assert heights.min() > 0 and heights.max() < 0.66


def test_the_seed_fixes_the_picture(zp, portrait, glasses):
    assert zp.edit(portrait.read_bytes(), "glasses").image == glasses.image


def test_previews_show_the_edit_under_way_and_can_abandon_it(zp, subject, glasses):
    with pytest.raises(ZeroDivisionError):
        zp.edit(subject, "glasses", preview=lambda picture: 1 / 0)
    previews = []
    assert zp.edit(subject, "glasses", preview=previews.append).image == glasses.image
    first, last, done = (np.asarray(image, float) for image in (*previews, glasses.image))
    assert np.abs(last - done).sum() < np.abs(first - done).sum()


def test_the_reference_matters(zp, subject, glasses):
    other = zp.edit(subject, "glasses", seed=1)
    uploaded = zp.edit(subject, "glasses", reference=other.reference)
    bare = zp.edit(subject, "glasses", use_reference=False)
    first, second, third, fourth = (
        np.asarray(result.image, float) for result in (glasses, other, uploaded, bare)
    )
    assert np.abs(third - second).sum() < np.abs(third - first).sum()
    assert bare.reference is None and np.abs(fourth - first).max() > 30
    assert bare.noise().size == glasses.noise().size and bare.noise() != glasses.noise()


def test_strength_0_returns_the_input_exactly(zp, subject):
    result = zp.edit(subject, "glasses and a beard", strength=0)
    assert result.image.tobytes() == subject.image.tobytes() and not result.mask.getbbox()


def test_the_edit_vanishes_with_the_generators_output(zp, subject, monkeypatch):
    monkeypatch.setattr(editing, "edit", lambda *_: (subject.sample, []))
    assert not changed(zp.edit(subject, "glasses"), subject.image).any()


def test_inversion_returns_the_latent_when_nothing_is_shifted(zp, subject):
    latent, _ = sampled(zp, subject, "smile", strength=0)
    assert (latent - subject.sample).abs().mean() < 0.01


def test_only_the_chosen_face_of_a_tilted_photo_changes_and_transparency_stays(zp, couple):
    photo = Image.open(couple).convert("RGBA").rotate(15, Image.Resampling.BICUBIC, expand=True)
    result = zp.edit(photo, "sunglasses", face=1)
    columns = np.flatnonzero(changed(result, photo).any(0))
    assert columns.size and columns.min() > photo.width / 2
    assert result.image.getchannel("A") == photo.getchannel("A")


def test_the_fast_number_format_matches_the_saved_weights(zp, subject):
    generator, t = zp.generator, torch.tensor([0.6])
    unet, autoencoder, x = generator.unet, generator.autoencoder, subject.inversion.noise
    pairs = [
        (subject.sample, autoencoder.encode(to_tensor(subject.close_up))),
        (generator.decode(subject.sample), autoencoder.decode(subject.sample)),
        (predict_noise(generator, generator.down(x, t)), unet.up(unet.middle(unet.down(x, t)))),
    ]
    for fast, plain in pairs:
        assert (fast - plain).norm() < 0.02 * plain.norm()


def test_batched_passes_give_the_edit_of_separate_ones(zp, subject, monkeypatch):
    batched = sampled(zp, subject, "old", "smile")[0]
    monkeypatch.setattr(editing, "FaceGenerator", type(None))
    separate = sampled(zp, subject, "old", "smile")[0]
    assert (batched - separate).norm() < 0.1 * (separate - subject.sample).norm()


def test_each_editor_begins_at_its_own_onset(zp, subject):
    def first_step(*names):
        return sampled(zp, subject, *names)[1][0]

    assert first_step("old").t < first_step("smile").t
    assert torch.equal(first_step("old", "smile").shift, first_step("smile").shift)
    with pytest.raises(ValueError, match="onset"):
        Editor("hat", zp.generator.fingerprint, "whole", 8, 1, onset=0.1)


def test_theorem_1_shifting_both_terms_nearly_cancels(zp, subject):
    generator, editor, t = zp.generator, zp.editors["glasses"], 0.8
    with torch.no_grad():
        features = generator.down(
            noised(Estimate(subject.sample, subject.inversion.noise), t), torch.tensor([t])
        )
        plain = predict_noise(generator, features)
        seen = read_reference(generator, subject.sample, editor.region)
        delta_h = zp.domain.reference_weight * editor.head(features, seen)
        shifted = predict_noise(generator, features.shifted(delta_h))
    unedited, both, one = (
        noised(estimate, t - 1 / 1000)
        for estimate in (
            from_noise(features.x, plain, t),
            from_noise(features.x, shifted, t),
            asymmetric(features, plain, shifted),
        )
    )
    assert (one - unedited).abs().max() > 0.05
    assert (both - unedited).norm() < 0.01 * (one - unedited).norm()


def test_the_directional_loss_sees_only_the_angle():
    text = torch.tensor([[2.0, 0.0]])
    along, across = (
        directional_loss(torch.tensor([image]), text) for image in ([9.0, 0], [0, 3.0])
    )
    assert (along.item(), across.item()) == pytest.approx((0, math.log(2)))


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"text": "a red hat"}, "“red” is not in the vocabulary. Known: .*glasses.*faezip train"),
        ({"text": "closed eyes"}, "no editor yet.*faezip train"),
        ({"text": " "}, "Name an attribute"),
        ({"text": None}, "in text"),
        ({"strength": float("nan")}, "from 0 to 2"),
        ({"seed": -1}, "seed"),
        ({"face": 1}, "no face 1"),
        ({"photo": Image.new("RGB", (300, 300), "tan")}, "No face was found"),
        ({"reference": Image.new("RGB", (300, 300))}, "reference cannot be used. No face"),
        ({"editors": [__file__]}, "not a whole editor"),
        ({"editors": [Editor("hat", "0" * 64, "whole", 8, 1)]}, "another generator"),
    ],
)
def test_what_users_get_wrong_is_a_message(zp, subject, request_, message):
    with pytest.raises(FaezipError, match=message):
        zp.edit(**{"photo": subject, "text": "glasses"} | request_)


def test_saved_weights_give_the_same_edit(zp, portrait, glasses, tmp_path):
    replace(zp, editors={"glasses": zp.editors["glasses"]}).save_pretrained(tmp_path)
    again = ZipPipeline.from_pretrained(tmp_path)
    assert list(again.editors) == ["glasses"]
    assert again.edit(portrait, "glasses").image == glasses.image


def test_weights_of_faenet_alone_leave_zip_to_the_bundle(zp, tmp_path):
    (tmp_path / "faenet").mkdir()
    shutil.copy(BUNDLED / "faenet" / "model_index.json", tmp_path / "faenet")
    assert ZipPipeline.from_pretrained(tmp_path).generator.fingerprint == zp.generator.fingerprint
    with pytest.raises(FaezipError, match="Could not load"):
        ZipPipeline.from_pretrained(tmp_path / "missing")
