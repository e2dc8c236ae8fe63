from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from faezip import FaezipError, ZipPipeline
from faezip.checkpoints import fingerprint
from faezip.photo.arrays import to_image
from faezip.training.loop import Run, steps_done
from faezip.training.photos import FACES, read_photos
from faezip.training.start import start_from
from faezip.training.zip import bundle
from faezip.training.zip.editor import train_editor
from faezip.training.zip.faces import variants
from faezip.training.zip.teach import prepare, teach
from faezip.zip.editor import Editor
from faezip.zip.vocabulary import ATTRIBUTES


def test_the_text_image_loss_alone_trains_an_editor(zp, portrait):
    sample = zp.analyze(portrait).sample
    _, lesson = prepare(zp, "closed eyes", sample, sample, zp.text_encoder, 0)
    editor = Editor("closed eyes", zp.generator.fingerprint, "eyes", 256, 6)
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
    assert fingerprint(again) == fingerprint(editor) and path.stat().st_size < 500_000
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(FaezipError, match="not a whole editor"):
        Editor.load(path)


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


def test_a_face_of_any_size_gives_the_same_variants(photos):
    small = variants(photos[0], 2)
    Image.open(photos[0].path).resize((700, 700), Image.Resampling.LANCZOS).save(photos[0].path)
    assert (variants(photos[0], 2) - small).abs().mean() < 0.01


def test_the_bundle_resumes_on_a_users_own_faces(zp, photos, tmp_path, monkeypatch):
    monkeypatch.setattr(bundle, "ATTRIBUTES", {"smile": ATTRIBUTES["smile"]})
    monkeypatch.setattr(bundle, "_DRAWN_REFERENCES", 1)
    for module in ("generator", "latent_encoder"):  # decoding a sheet takes seconds
        monkeypatch.setattr(f"faezip.training.zip.{module}._SHEET", 1)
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
