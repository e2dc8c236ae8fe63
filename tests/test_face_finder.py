import numpy as np
import pytest
import skimage.data
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from faezip.checkpoints import BUNDLED
from faezip.photo.files import open_photo
from faezip.training.loop import Run, steps_done
from faezip.training.photos import LabelledPhoto
from faezip.training.zip.face_finder import train_face_finder
from faezip.training.zip.face_scenes import views
from faezip.zip.face_finder import INNER, VIEW, FaceFinder
from faezip.zip.face_pyramid import Pyramid, frame_of, moved

ASTRONAUT = Image.fromarray(skimage.data.astronaut())


@pytest.fixture(scope="module")
def finder():
    return FaceFinder.from_pretrained(BUNDLED / "zip" / "face_finder")


@pytest.fixture(scope="module")
def face(finder):
    [frame] = finder.find(ASTRONAUT)
    return pose_of(frame)


def pose_of(frame):
    return np.array([frame.to_picture(np.array([0.5, 0.5])), frame.matrix[:, 0]]) @ (1, 1j)


def assert_aligned(frame, pose, within=0.04):
    assert abs(pose_of(frame) - pose).max() < within * abs(pose[1])


def test_the_astronauts_eyes_land_where_the_training_faces_have_theirs(face):
    eyes = frame_of(face).to_frame(np.array([[204, 101], [247, 104]]))
    assert abs(eyes - [[0.33, 0.31], [0.67, 0.31]]).max() < 0.03


@settings(max_examples=8)
@given(st.floats(-30, 30), st.floats(0.65, 2.5), st.floats(0.2, 0.8), st.floats(0.2, 0.8))
def test_the_frame_follows_a_face_that_is_moved_tilted_and_scaled(finder, face, tilt, zoom, x, y):
    across = zoom * np.exp(1j * np.radians(tilt))
    pose = np.array([2000 * x + 1500j * y, face[1] * across])
    placed = frame_of(np.array([pose[0] + (256 + 256j - face[0]) * across, 512 * across]))
    [frame] = finder.find(Image.fromarray(placed.paste(np.asarray(ASTRONAUT), (1500, 2000))))
    assert_aligned(frame, pose)


@pytest.mark.parametrize("box", [(165, 65, 285, 185), (188, 80, 262, 160), (190, 0, 512, 512)])
def test_the_frame_runs_off_a_tight_crop(finder, face, box):
    [frame] = finder.find(ASTRONAUT.crop(box))
    assert_aligned(frame, face - (complex(*box[:2]), 0), 0.05)


def test_grey_dark_and_transparent_photos(finder, face):
    cut_out = ASTRONAUT.copy()
    cut_out.putalpha(Image.new("L", (400, 400), 255).crop((0, 0, 512, 512)))
    for image in (
        ASTRONAUT.convert("L").convert("RGB"),
        ASTRONAUT.point(lambda v: v // 4),
        cut_out,
    ):
        [frame] = finder.find(image)
        assert_aligned(frame, face)
    cut_out.putalpha(0)
    assert finder.find(cut_out) == []


@pytest.mark.parametrize("side", [170, 4096])
def test_small_and_large_photos(finder, face, side):
    [frame] = finder.find(ASTRONAUT.resize((side, side)))
    assert_aligned(frame, face * side / 512)


def test_a_tiny_face_is_found_when_there_is_no_other(finder, face):
    image = Image.new("RGB", (3000, 3000), "teal")
    image.paste(ASTRONAUT.resize((341, 341)), (2000, 300))
    [frame] = finder.find(image)
    assert_aligned(frame, face * 341 / 512 + (2000 + 300j, 0))


def test_a_group_comes_largest_first(finder, face):
    image, places = Image.new("RGB", (1400, 700)), [(700, 400), (400, 0), (300, 1100)]
    for side, left in places:
        image.paste(ASTRONAUT.resize((side, side)), (left, 0))
    for frame, (side, left) in zip(finder.find(image), places, strict=True):
        assert_aligned(frame, face * side / 512 + (left, 0))


def test_garments_animals_and_text_hold_no_face(finder, examples):
    names = ("blue-t-shirt", "navy-floral-top", "red-striped-sweater", "yellow-hoodie")
    photos = [examples / f"{name}.jpg" for name in names]
    samples = (skimage.data.chelsea, skimage.data.coffee, skimage.data.rocket, skimage.data.page)
    for photo in photos + [Image.fromarray(sample()) for sample in samples]:
        assert finder.find(open_photo(photo)) == []


@pytest.mark.parametrize("size", [(1, 1), (32, 32), (3, 9000), (200_000, 32), (640, 480)])
def test_a_blank_picture_of_any_shape_holds_no_face(finder, size):
    assert finder.find(Image.new("RGB", size, "tan")) == []


def test_a_training_view_is_off_by_its_step(face):
    pyramid, step = Pyramid(ASTRONAUT), np.array([[0.1, -0.06, 0.2, 0.5]])
    across = face[1] / np.exp(0.2 + 0.5j)
    start = np.array([[face[0] - across * (0.1 - 0.06j), across]])
    assert np.allclose(moved(start, step), face)
    expected = pyramid.cut(start * (1, INNER), VIEW)
    close_ups = pyramid.cut(face[None], 64).repeat(16, 0)
    seen = views(close_ups, step.repeat(16, 0), expected.repeat(16, 0), np.random.default_rng(0))
    pictures = np.concatenate([expected, seen.numpy()]).mean(-1)[:, 12:-12, 12:-12]
    assert np.corrcoef(pictures.reshape(17, -1))[0, 1:].max() > 0.9


def test_training_lowers_the_loss_and_draws_a_sheet(face, tmp_path):
    Image.fromarray(Pyramid(ASTRONAUT).cut(face[None], 224)[0]).save(tmp_path / "face.png")
    photos = [LabelledPhoto(tmp_path / "face.png", "train", {"eyewear": "none"}, True)]
    losses = train_face_finder(photos, Run(tmp_path, tmp_path, steps=20))
    assert np.mean(losses[-3:]) < 0.8 * losses[0]
    assert steps_done(tmp_path / "face_finder") == 20
    assert (tmp_path / "sheets" / "face_finder-000020.png").exists()
