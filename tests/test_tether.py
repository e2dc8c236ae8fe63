import json
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st

from faezip import FaezipError
from faezip.checkpoints import BUNDLED
from faezip.diffusion.schedule import Estimate, levels
from faezip.photo.arrays import blur, to_array
from faezip.zip import blend
from faezip.zip.editor import Editor
from faezip.zip.regions import REGIONS, free_mask
from faezip.zip.tether import Tether, Waypoint

SIZE = 28


@pytest.fixture(scope="module")
def subject(zp, portrait):
    return zp.analyze(portrait)


def tether(region, grain=1.0, mouth=0.0):
    editor = Editor("hat", "0" * 64, region, 8, 1, grain=grain)
    return Tether.of([editor], torch.full((1, 1, SIZE, SIZE), mouth))


def samples(count, seed=0):
    return torch.randn(count, 1, 8, SIZE, SIZE, generator=torch.Generator().manual_seed(seed))


@given(st.sampled_from(list(REGIONS)), st.floats(0.2, 0.95), st.integers(0, 99))
def test_outside_its_region_a_step_retraces_the_inversion(region, t, seed):
    clean, old, new, *path = samples(6, seed)
    unedited, times = Waypoint(*path), torch.tensor([[t], [t - 0.1]])
    x = tether(region).step(Estimate(clean, old), unedited, *times, new)
    assert torch.equal((x != unedited.end).any(1)[0], free_mask(region, SIZE) > 0)


@pytest.mark.parametrize(
    ("t", "moved", "grain", "renewed"),
    [(0.75, 1, 1, True), (0.75, 0.1, 1, False), (0.9, 1, 1, False), (0.75, 1, 0, False)],
)
def test_noise_is_renewed_at_one_step_where_something_new_is_drawn(t, moved, grain, renewed):
    clean, old, correction, end, *new = samples(6)
    start = Estimate(clean + moved, old), Waypoint(clean, correction, end)
    times = torch.tensor([[t], [t - 0.1]])
    first, second = (tether("mouth", grain).step(*start, *times, noise) for noise in new)
    assert torch.equal(first, second) != renewed


def test_each_editor_renews_its_own_region_at_its_own_time_and_size():
    editors = [
        Editor("shades", "0" * 64, "eyes", 8, 1, grain=0.5, renewal=0.88),
        Editor("grin", "0" * 64, "mouth", 8, 1, grain=1),
    ]
    clean, old, correction, end = samples(4)

    def added(t):
        """At an eye and at the mouth, by new noise of 1 where the old was 0."""
        tether = replace(Tether.of(editors, torch.zeros(1, 1, SIZE, SIZE)), keeps_tone=False)
        start = Estimate(clean + 1, 0 * old), Waypoint(clean, correction, end)
        times = torch.tensor([[t], [t - 0.1]])
        x = [replace(tether).step(*start, *times, torch.full_like(old, n)) for n in (0, 1)]
        return ((x[1] - x[0])[0, 0, [9, 20], [9, 14]] / levels(t - 0.1)[1]).tolist()

    assert added(0.91) == pytest.approx([0.5, 0], abs=1e-4)
    assert added(0.75) == pytest.approx([0, 1], abs=1e-4)


def test_where_regions_overlap_the_stronger_noise_wins_in_either_order():
    faint, strong = (Editor("hat", "0" * 64, "jaw", 8, 1, grain=g) for g in (0.5, 1.25))
    for editors in ([faint, strong], [strong, faint]):
        assert Tether.of(editors, torch.zeros(1, 1, SIZE, SIZE)).grain[0, 0, 20, 14] == 1.25


def test_a_beard_spares_the_mouth_and_a_smile_does_not():
    assert not tether("chin", mouth=1.0).free.any()
    assert torch.equal(tether("mouth", mouth=1.0).free, tether("mouth").free)


@pytest.mark.parametrize("lower", [-0.04, 0.04])
def test_the_mouth_is_found_wherever_it_is(subject, lower):
    def height(face):
        rows = face.mouth[0, 0].sum(1)
        return float(rows @ (torch.arange(SIZE) + 0.5) / rows.sum() / SIZE)

    frame = subject.frame
    moved = frame.of(frame.to_picture(np.array([0, -lower])), *frame.matrix[:, :2].T)
    assert 0.65 < height(subject) < 0.78
    assert height(replace(subject, frames=[moved])) - height(subject) == pytest.approx(
        lower, abs=0.02
    )


def test_the_photos_detail_survives_a_tint_and_not_a_redrawing(subject):
    def detail(edited):
        image, _ = blend.put_back(subject, subject.unedited, edited.astype(np.float32), ["mouth"])
        grey = to_array(image.convert("L"))
        return subject.frame.cut(grey - blur(grey, 1), 100)[66:78, 36:64].std()

    own = detail(subject.unedited)
    assert detail(subject.unedited + np.array([0.1, 0, 0])) > 0.85 * own
    assert detail(np.full_like(subject.unedited, 0.3)) < 0.25 * own


def test_an_editor_saved_without_a_grain_still_edits_and_a_wild_grain_is_refused(
    zp, subject, tmp_path
):
    saved, path = BUNDLED / "zip" / "editors" / "sunglasses.safetensors", tmp_path / "editor"
    with safetensors.safe_open(saved, "pt") as file:
        settings = json.loads(file.metadata()["faezip-editor"])
    del settings["grain"], settings["renewal"]

    def loaded(**more):
        metadata = {"faezip-editor": json.dumps(settings | more)}
        safetensors.torch.save_file(safetensors.torch.load_file(saved), path, metadata)
        return Editor.load(path)

    image = zp.edit(subject, "sunglasses", editors=[loaded()]).image
    before, after = (zp.analyze(x).close_up[60:84, 60:164].mean() for x in (subject, image))
    assert after < 0.7 * before
    for wild in ({"grain": float("nan")}, {"renewal": 1.5}):
        with pytest.raises(FaezipError, match="not a whole editor"):
            loaded(**wild)
