import shutil

import numpy as np
import pytest
import torch
from diffusers.configuration_utils import register_to_config
from safetensors.torch import load_file
from torch import nn

from faezip import FaeNetPipeline, FaezipError
from faezip.checkpoints import BUNDLED, Model
from faezip.faenet.denoiser import Denoiser
from faezip.faenet.views import LAYOUT
from faezip.training import faenet
from faezip.training.diffusion import train_denoiser, train_vae
from faezip.training.loop import Recipe, Run, fit, resume_or_new, steps_done
from faezip.training.photos import LabelledPhoto, read_photos
from faezip.training.prints import designs
from faezip.training.start import start_from

WEIGHTS = "diffusion_pytorch_model.safetensors"


class Tiny(Model):
    @register_to_config
    def __init__(self, width=32):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(2, width, 1), nn.Conv2d(width, width, 3, padding=1), nn.Conv2d(width, 2, 1)
        )


def fit_tiny(folder, seed=0):
    def batch(rng):
        return {"x": torch.from_numpy(rng.standard_normal((8, 2, 4, 4), np.float32))}

    def loss(model, batch):
        return (model.layers(batch["x"]) - batch["x"]).square().mean()

    run = Run(folder, folder, seed=seed)
    model = resume_or_new(Tiny, "tiny", run)
    inner = model.layers[1].weight.clone()
    losses = fit(model, Recipe("tiny", batch, loss, steps=40, learning_rate=5e-3), run)
    assert not torch.equal(model.layers[1].weight, inner)
    return losses


def test_the_loop_lowers_its_loss_and_resumes(tmp_path):
    first = fit_tiny(tmp_path)
    second = fit_tiny(tmp_path)
    assert max(first[-1], second[0]) < first[0] / 5
    assert steps_done(tmp_path / "tiny") == 80
    assert {file.name for file in (tmp_path / "tiny").iterdir()} == {
        "config.json",
        "training.json",
        WEIGHTS,
    }


def test_the_seed_fixes_a_run(tmp_path):
    runs = [fit_tiny(tmp_path / name, seed) for name, seed in (("a", 1), ("b", 1), ("c", 2))]
    assert runs[0] == runs[1] != runs[2]


def test_every_made_up_print_leaves_some_ground_and_shows_on_it():
    for ground in np.array([[0.05, 0.05, 0.05], [0.95, 0.95, 0.95]], np.float32):
        for design in designs()[1:]:
            inked = np.abs(design.on(ground) - ground).max(-1) > 0.1
            assert 0.03 < inked.mean() < 0.8, design.label


@pytest.fixture(scope="module")
def photos(fae, examples, tmp_path_factory):
    """The example pictures, as a user's own labelled folder."""
    folder = tmp_path_factory.mktemp("photos")
    rows = ["file,color,sleeve,pattern,neckline,category"]
    for path in sorted(examples.glob("*.jpg")):
        shutil.copy(path, folder)
        rows.append(",".join([path.name, *(v or "none" for v in fae.describe(path).values())]))
    (folder / "labels.csv").write_text("\n".join(rows))
    return read_photos([folder])


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("work")


def test_training_from_scratch_lowers_each_loss(photos, work, tmp_path, monkeypatch):
    losses = []
    for recipe in (train_vae, train_denoiser):
        monkeypatch.setattr(faenet, recipe.__name__, lambda *a, f=recipe: losses.append(f(*a)))
    models, run = ["encoder", "vae", "denoiser"], Run(tmp_path / "faenet", work, steps=12)
    start_from(None, "faenet", models, run)
    faenet.train(models, photos, run)
    assert [np.mean(each[-3:]) < np.mean(each[:3]) for each in losses] == [True, True]
    assert (work / "sheets" / "denoiser-000012.png").exists()
    with pytest.raises(FaezipError, match="already holds a trained encoder"):
        start_from(None, "faenet", models, run)


def test_training_resumes_from_weights_with_no_scout_and_still_edits(
    photos, work, tmp_path, examples
):
    own = shutil.copytree(
        BUNDLED / "faenet", tmp_path / "own", ignore=shutil.ignore_patterns("scout")
    )
    (own / "denoiser" / "config.json").write_text("{}")  # of the first layout
    run = Run(tmp_path / "faenet", work, steps=2)
    start_from(own, "faenet", (), run)
    faenet.train(["vae", "denoiser"], photos, run)
    assert Denoiser.from_pretrained(run.output / "denoiser").config["layout"] == LAYOUT
    assert steps_done(run.output / "scout") == steps_done(BUNDLED / "faenet/scout") > 0
    assert steps_done(run.output / "denoiser") == steps_done(BUNDLED / "faenet/denoiser") + 2
    before, after = (load_file(root / "faenet/vae" / WEIGHTS) for root in (BUNDLED, tmp_path))
    assert {name.split(".")[0] for name in before if not before[name].equal(after[name])} == {
        "decoder"
    }
    pipeline = FaeNetPipeline.from_pretrained(tmp_path)
    assert pipeline.edit(examples / "trousers.jpg", color="blue").mask.getbbox()


def test_the_scout_learns_from_garments_and_faces(photos, work, tmp_path, portrait, monkeypatch):
    losses, train = [], faenet.train_scout
    monkeypatch.setattr(faenet, "train_scout", lambda *a: losses.extend(train(*a)))
    run = Run(tmp_path / "faenet", work, steps=12)
    start_from(None, "faenet", ["scout"], run)
    with pytest.raises(FaezipError, match="folder of faces"):
        faenet.train(["scout"], photos, run)
    faenet.train(["scout"], [*photos, LabelledPhoto(portrait, "train", {}, True)], run)
    assert losses[-1] < losses[0] * 0.8


def test_the_encoder_is_not_trained_away_from_its_denoiser(photos, work, tmp_path):
    run = Run(tmp_path / "faenet", work, steps=2)
    start_from(None, "faenet", (), run)
    with pytest.raises(FaezipError, match="--model denoiser"):
        faenet.train(["encoder"], photos, run)
