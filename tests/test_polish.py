from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch

from faezip.training.zip import rehearsal
from faezip.training.zip.critic import jittered
from faezip.training.zip.faces import Faces
from faezip.training.zip.polish import Polish
from faezip.training.zip.troupe import edit_together
from faezip.zip import editing
from faezip.zip.face_generator import FaceGenerator
from faezip.zip.tether import Tether
from faezip.zip.vocabulary import caption


@pytest.fixture(scope="module")
def crowd():
    """Men and women, with and without glasses. A face's latents hold its number."""
    labels = [
        {"gender": gender, "eyewear": eyewear}
        for gender in ("male", "female")
        for eyewear in ("none", "glasses")
    ]
    faces = Faces(torch.zeros(4), torch.stack(list(map(caption, labels))), torch.ones(4))
    return faces, torch.arange(4.0).view(4, 1, 1, 1, 1).expand(4, 2, 8, 28, 28)


def test_a_face_lacks_the_attribute_and_shares_its_examples_other_traits(zp, crowd, monkeypatch):
    monkeypatch.setattr(rehearsal, "find_mouths", lambda generator, samples: samples)
    torch.manual_seed(0)
    practice = rehearsal.Rehearsal(["glasses"], *crowd, crowd[0].captions, rows=150)
    practice.drawn = torch.zeros(1, rehearsal._DRAWINGS, 8, 28, 28)
    batch = practice.batch(zp.generator)
    source, example = (batch[name][:, 0, 0, 0].long() for name in ("sources", "examples"))
    assert set(source.tolist()) == {0, 2} and set(example.tolist()) == {1, 3}
    same_gender, matched = (source + 1 == example).float(), batch["matched"] > 0
    assert same_gender[matched].mean() > 0.85 > 0.7 > same_gender[~matched].mean()


def test_jitter_is_the_same_for_a_face_and_its_edit_and_never_blurs():
    pictures = (torch.rand(1, 1, 224, 224) > 0.5).float().expand(2, 3, -1, -1)
    first, second = jittered(pictures, torch.randn(1, 8).expand(2, -1))
    assert torch.equal(first, second) and not torch.equal(first, pictures[0])
    assert len(first[0].unique()) == 2


@pytest.fixture(scope="module")
def work(zp, portrait, crowd):
    sample = zp.analyze(portrait).sample
    generator = FaceGenerator(deepcopy(zp.generator.unet), zp.generator.autoencoder)
    editors = {name: deepcopy(zp.editors[name]) for name in ("no glasses", "old")}
    pipeline = replace(zp, generator=generator, editors=editors)
    return Polish(pipeline, crowd[0], sample.expand(4, 2, -1, -1, -1))


@pytest.fixture(scope="module")
def batch(work):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rehearsal, "_DRAWINGS", 5)
        return work.batch(np.random.default_rng(0)) | {"given": torch.ones(2)}


@torch.no_grad()
def test_it_practises_the_edit_that_the_pipeline_makes(zp, portrait, work, batch, monkeypatch):
    subject, noise = zp.analyze(portrait), editing.seeded_noise(zp.generator, 1, 0)
    monkeypatch.setattr(torch, "randn_like", lambda x: noise.expand_as(x))
    edited = edit_together(work.generator, work.slots, batch)
    for editor, reference, practised in zip(work.slots, batch["shown"], edited, strict=True):
        start = subject.inversion, Tether.of([editor], subject.mouth)
        made, _ = editing.edit(zp.generator, zp.domain, *start, [editor], reference[None])
        assert (practised - made).norm() < 0.25 * (made - subject.sample).norm()


def test_the_judges_and_the_judged_learn_only_from_their_own_losses(work, batch):
    losses = work.losses(batch | {"matched": torch.ones(2)})
    parts = dict(work.judges.items()) | {"unet": work.troupe.unet, "editors": work.troupe.editors}

    def taught(name):
        for part in parts.values():
            part.zero_grad()
        losses[name].mean().backward(retain_graph=True)
        return {
            n for n, part in parts.items() if any(w.grad is not None for w in part.parameters())
        }

    assert taught("critic") == {"critic"} and taught("reader") == {"reader"}
    assert taught("realism") == taught("attribute") == {"unet", "editors"}
