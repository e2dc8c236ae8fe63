from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from faezip import FaezipError, ZipPipeline
from faezip.backbones.vgg import Vgg
from faezip.checkpoints import fingerprint
from faezip.photo.arrays import to_image
from faezip.training.loop import Run, steps_done
from faezip.training.optimisers import Contest
from faezip.training.photos import FACES, read_photos
from faezip.training.start import start_from
from faezip.training.zip import bundle, rehearsal
from faezip.training.zip.editor import train_editor
from faezip.training.zip.faces import Faces
from faezip.training.zip.teach import prepare, teach
from faezip.zip.editor import Editor
from faezip.zip.face_autoencoder import FaceAutoencoder
from faezip.zip.vocabulary import ATTRIBUTES


def test_the_text_image_loss_alone_trains_an_editor(zp, portrait):
    sample = zp.analyze(portrait).sample
    _, lesson = prepare(zp, "closed eyes", sample, sample, zp.text_encoder, 0)
    editor = Editor("closed eyes", zp.generator.fingerprint, "eyes", 320, 7)
    editor.head.reference.mix.data.zero_()
    domain = replace(zp.domain, batch=6)
    losses = train_editor(editor, zp.generator, domain, replace(lesson, guidance=None), 24)
    assert np.mean(losses[-6:]) < 0.8 * losses[0]
    assert fingerprint(zp.generator.unet) == zp.generator.fingerprint


def test_teaching_stops_when_told_and_its_file_loads_whole(zp, quick_lessons, tmp_path):
    told = []
    editor = teach(zp, "Shut eyes", steps=8, go_on=lambda done: told.append(done) or done < 0.25)
    assert told == [0.125, 0.25]
    editor.save(path := tmp_path / "editor.safetensors")
    again = Editor.load(path)
    assert (again.attribute, again.generator) == ("closed eyes", zp.generator.fingerprint)
    assert fingerprint(again) == fingerprint(editor) and path.stat().st_size < 600_000
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(FaezipError, match="not a whole editor"):
        Editor.load(path)


def test_an_editor_that_was_shown_no_reference_ignores_one(zp, portrait):
    subject = zp.analyze(portrait)
    editor, _ = prepare(zp, "a hat", subject.sample, None, zp.text_encoder, 0)
    torch.nn.init.normal_(editor.head.offset)
    shown, bare = (
        zp.edit(subject, "a hat", reference=subject, use_reference=use, editors=[editor]).image
        for use in (True, False)
    )
    assert shown == bare != subject.image


def test_another_text_encoder_teaches_without_the_bundled_guidance(zp, portrait):
    sample = zp.analyze(portrait).sample
    assert prepare(zp, "smile", sample, sample, zp.text_encoder, 0)[1].guidance
    assert not prepare(zp, "smile", sample, sample, object(), 0)[1].guidance


@pytest.fixture
def photos(zp, portrait, tmp_path):
    close_up = to_image(zp.analyze(portrait).close_up)
    close_up.save(tmp_path / "a.png")
    close_up.convert("L").save(tmp_path / "b.png")
    (tmp_path / "labels.csv").write_text(
        "file,age,gender,mouth,eyewear,beard,makeup,eyes\n"
        "a.png,30-39,female,smile,none,none,none,open\n"
        "b.png,70+,,neutral,glasses,none,,open\n"
    )
    return [replace(photo, split="train") for photo in read_photos([tmp_path], FACES)]


def test_a_face_of_any_size_is_read_alike(photos):
    small = Faces.read(photos, torch.device("cpu")).pictures
    Image.open(photos[0].path).resize((700, 700), Image.Resampling.LANCZOS).save(photos[0].path)
    large = Faces.read(photos, torch.device("cpu")).pictures
    assert (large[0].float() - small[0]).abs().mean() < 2.5


def test_the_autoencoder_keeps_the_latents_that_a_generator_knows(
    zp, photos, tmp_path, monkeypatch
):
    monkeypatch.setattr(Vgg, "pretrained", Vgg)
    monkeypatch.setattr(Faces, "batch_size", lambda self, on_gpu: 1)
    run = Run(tmp_path / "zip", tmp_path / "work", steps=1)
    start_from(None, "zip", ["autoencoder"], run)
    with pytest.raises(FaezipError, match="A new autoencoder"):
        bundle.train(["autoencoder"], photos, run)
    (run.output / "autoencoder").rmdir()
    start_from(None, "zip", [], run)
    bundle.train(["autoencoder"], photos, run)
    old, new = zp.generator.autoencoder, FaceAutoencoder.from_pretrained(run.output / "autoencoder")
    assert fingerprint(new.encoder) == fingerprint(old.encoder)
    assert fingerprint(new.decoder) != fingerprint(old.decoder)


def test_the_polish_changes_only_editors_that_have_examples(zp, photos, tmp_path, monkeypatch):
    monkeypatch.setattr(bundle, "AIMS", ["glasses", "beard"])  # no photo has a beard
    monkeypatch.setattr(Contest, "HEAD_START", 0)
    monkeypatch.setattr(rehearsal, "_DRAWINGS", 2)
    monkeypatch.setattr(Faces, "batch_size", lambda self, on_gpu: 2)
    run = Run(tmp_path / "out" / "zip", tmp_path / "work", steps=1)
    start_from(None, "zip", [], run)
    with pytest.raises(FaezipError, match="The polish needs"):
        bundle.train(["polish"], photos[:1], run)
    bundle.train(["polish"], photos, run)
    trained = ZipPipeline.from_pretrained(tmp_path / "out").editors
    changed = [
        n for n, editor in trained.items() if fingerprint(editor) != fingerprint(zp.editors[n])
    ]
    assert changed == ["glasses"]


def test_the_bundle_resumes_on_a_users_own_faces(zp, photos, tmp_path, monkeypatch):
    monkeypatch.setattr(bundle, "ATTRIBUTES", {"smile": ATTRIBUTES["smile"]})
    monkeypatch.setattr(bundle, "_DRAWN_REFERENCES", 1)
    monkeypatch.setattr(
        Faces, "batch_size", lambda self, on_gpu: on_gpu // 12 if on_gpu > 300 else 2
    )
    run = Run(tmp_path / "out" / "zip", tmp_path / "work", steps=1)
    start_from(None, "zip", ["editors"], run)
    before = steps_done(run.output / "generator")
    with pytest.raises(FaezipError, match="Add --model editors"):
        bundle.train(["generator"], photos, run)
    bundle.train(bundle.DEFAULT_MODELS, photos, run)
    assert steps_done(run.output / "generator") == before + 1
    trained = ZipPipeline.from_pretrained(tmp_path / "out")
    assert list(trained.editors) == ["smile"]
    assert trained.generator.fingerprint != zp.generator.fingerprint
