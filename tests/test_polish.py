from copy import deepcopy

import numpy as np
import pytest
import torch

from faezip.photo.arrays import to_image
from faezip.training.zip import polish, rehearsal
from faezip.training.zip.critic import jittered
from faezip.training.zip.faces import Faces
from faezip.training.zip.polish import Polish
from faezip.zip import editing
from faezip.zip.tether import Tether
from faezip.zip.vocabulary import caption

CROWD = [
    {"gender": gender, "beard": beard}
    for gender in ("female", "male")
    for beard in ("none", "moustache")
]


@pytest.fixture(scope="module")
def work(zp, portrait):
    face = torch.tensor(np.asarray(to_image(zp.analyze(portrait).close_up)))
    captions = torch.stack(list(map(caption, CROWD)))
    faces = Faces(face.expand(4, -1, -1, -1), captions, torch.tensor([1, 1e-6, 1, 1]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rehearsal, "_DRAWINGS", 2)
        patch.setattr(Faces, "batch_size", lambda self, on_gpu: 2)
        pools = rehearsal.Rehearsal("moustache", zp.generator, zp.text_encoder, faces)
        work = Polish(deepcopy(zp.editors["moustache"]).requires_grad_(), pools, zp.text_encoder)
        work.batch(np.random.default_rng(0))
    return work


def test_jitter_moves_a_picture_and_never_blurs_it():
    picture = (torch.rand(1, 1, 224, 224) > 0.5).float().expand(1, 3, -1, -1)
    moved = jittered(picture)
    assert not torch.equal(moved > 0.3, picture > 0.3) and len(moved[0, 0].unique()) == 2


def test_most_faces_share_their_examples_other_traits(work):
    """Only men wear a moustache here, so most faces to edit must be men too."""
    torch.manual_seed(0)
    assert set(work.rehearsal.choose(200, 200).tolist()) == {0, 2}
    men = work.rehearsal.choose(400, 200) == 2
    assert men[:200].float().mean() > 0.85 > 0.65 > men[200:].float().mean()


@torch.no_grad()
def test_it_practises_the_edit_that_the_pipeline_makes(zp, work, monkeypatch):
    noise = editing.seeded_noise(zp.generator, 1, 0)
    monkeypatch.setattr(torch, "randn_like", noise.expand_as)
    x, shown = work.sources.latents[:1], work.shown.latents[:1]
    tether = Tether.of([work.editor], work.sources.mouths[:1])
    inversion = editing.invert(zp.generator, zp.domain, x)
    made, _ = editing.edit(zp.generator, zp.domain, inversion, tether, [work.editor], shown)
    assert (work.edit(torch.ones(2))[:1] - made).norm() < 0.25 * (made - x).norm()


def test_the_critic_and_the_editor_learn_only_from_their_own_losses(work):
    losses, parts = work.losses(torch.ones(2)), {"critic": work.critic, "editor": work.editor}

    def taught(name):
        for part in parts.values():
            part.zero_grad()
        losses[name].mean().backward(retain_graph=True)
        return [n for n, p in parts.items() if any(w.grad is not None for w in p.parameters())]

    assert (taught("critic"), taught("realism")) == (["critic"], ["editor"])


def test_the_editor_ends_halfway_to_where_training_took_it(work, monkeypatch):
    def descend(editor, *_):
        editor.head.offset.data += 2

    monkeypatch.setattr(polish, "descend", descend)
    editor = deepcopy(work.editor)
    Polish(editor, work.rehearsal, work.reader).train(1, 0)
    torch.testing.assert_close(editor.head.offset, work.editor.head.offset + 1)
