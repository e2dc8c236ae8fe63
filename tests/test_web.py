"""The two tabs, through the events that a browser sends."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from faezip.web import shares, temporary
from faezip.web.edit import Findings, Materials
from faezip.web.garments import GarmentEdit
from faezip.web.shelf import Shelf
from faezip.zip.pipeline import MAX_STRENGTH

pytest_plugins = ["serving"]


def pressed(visitor):
    """The controls that each pressed choice would let go of."""
    actions = visitor.find(r'data-act="([^"]*)"\s+aria-disabled="\w+" aria-pressed="true"')
    return [name for action in actions for name in json.loads(action).get("controls", ())]


def shown(visitor, which="after"):
    return visitor.fetch(visitor.find(f'class="{which}" src="(.*?)"')[0])


def distance(one, other):
    return np.abs(np.asarray(one, float) - np.asarray(other.resize(one.size), float)).mean()


def test_the_first_click_gives_a_result_and_choices_add_up(visit, fae, shirt):
    visitor = visit()
    visitor.set(color="red")
    assert visitor.status == "Colour: red"
    visitor.set(sleeve="long")
    visitor.click("vary")
    expected = fae.edit(shirt, color="red", sleeve="long", seed=1).image
    assert pressed(visitor) == ["color", "sleeve"]
    assert distance(shown(visitor), expected) < 2 < distance(shown(visitor, "before"), expected)
    download = visitor.download()
    assert (download.format, download.tobytes()) == ("PNG", expected.tobytes())
    assert "TrainedAlgorithmicMedia" in str(download.info)


def test_a_result_that_left_the_shelf_is_drawn_again_for_its_download(
    visit, fae, shirt, monkeypatch
):
    visitor = visit()
    visitor.set(color="green", seed=7)
    monkeypatch.setattr(Shelf, "get", lambda self, key, make: make())
    assert visitor.download().tobytes() == fae.edit(shirt, color="green", seed=7).image.tobytes()


def test_keeping_a_result_is_lossless_and_undo_goes_back_through_it(visit, fae, shirt):
    visitor = visit()
    visitor.set(color="red")
    visitor.click("keep")
    assert not pressed(visitor)
    visitor.set(pattern="dotted")
    red = fae.edit(shirt, color="red").image
    assert visitor.download().tobytes() == fae.edit(red, pattern="dotted").image.tobytes()
    visitor.click("undo")
    visitor.click("undo")
    assert (pressed(visitor), visitor.download().tobytes()) == (["color"], red.tobytes())
    visitor.click("undo")
    assert not pressed(visitor)
    assert distance(shown(visitor), Image.open(shirt)) < 2


def test_a_new_photo_starts_afresh_and_bars_what_it_lacks(visit, examples, tmp_path):
    Image.open(examples / "trousers.jpg").save(trousers := tmp_path / "trousers.tiff")
    visitor = visit()
    visitor.set(color="red")
    assert visitor.upload(trousers).count("this garment has none") == 2
    assert (shown(visitor).format, pressed(visitor)) == ("JPEG", [])
    visitor.set(sleeve="long")
    assert visitor.status.startswith("invalid attribute manipulation")


def test_sleeves_and_necklines_are_barred_on_a_person(visit, portrait):
    assert visit().upload(portrait).count("we never draw a person") == 2


def test_a_refused_upload_leaves_the_result_in_place(visit, tmp_path):
    (text := tmp_path / "text.jpg").write_text("not a picture")
    visitor = visit()
    visitor.set(color="red")
    visitor.upload(text)
    assert visitor.status.startswith("The photo is not a picture")
    assert pressed(visitor) == ["color"]


def test_a_bad_upload_is_refused_while_another_visitor_has_the_models(visit, shirt, hold, tmp_path):
    Image.new("RGB", (8, 8)).save(tiny := tmp_path / "tiny.png")
    first, second = visit(), visit()
    first.act("set", controls={"color": "red"})
    second.work = lambda: None  # only what is answered outside the queue
    with ThreadPoolExecutor() as pool:
        pool.submit(first.work)
        try:
            assert hold.reached.wait(60)
            for data, slot, refusal in (
                (b"not a picture", "photo", "is not a picture"),
                (shirt.read_bytes()[:2000], "donor", "is damaged or cut short"),
                (tiny.read_bytes(), "photo", "is only 8 x 8"),
            ):
                (bad := tmp_path / "bad").write_bytes(data)
                second.upload(bad, slot)
                assert second.status.startswith(f"The photo {refusal}")
        finally:
            hold.released.set()


def test_a_swept_photo_is_asked_for_again(visit, shirt, monkeypatch):
    visitor = visit()
    visitor.upload(shirt)
    monkeypatch.setattr(temporary, "ROOT", temporary.FOLDER)  # and no other server's files
    monkeypatch.setattr(temporary, "KEEP_SECONDS", -1)
    temporary.sweep()
    assert not [path for path in temporary.FOLDER.rglob("*") if path.is_file()]
    visitor.set(color="red")
    assert visitor.status == "The photo is no longer on the server. Add it again."


def test_a_source_replaces_the_labels_and_its_link_carries_them(visit, fae, shirt, examples):
    visitor, source = visit(), examples / "red-striped-sweater.jpg"
    visitor.set(sleeve="long")
    visitor.upload(source, "donor")
    visitor.set(taken=["color"])
    assert visitor.status == "Colour: red, from a source photo"
    assert visitor.download().tobytes() == fae.transfer(shirt, source, ["color"]).image.tobytes()
    visitor.click("explain")
    assert visitor.find("<figcaption>(.*?)<") == ["Cross-attention of the colour"]

    visitor.click("share")
    friend = visit()
    friend.click("open", share=visitor.find(r'data-copy=".*?/s/(\w+)"')[0])
    friend.upload(examples / "trousers.jpg")
    assert friend.status == "Colour: red"


def test_a_source_is_named_by_the_label_that_it_gives(visit, fae, examples, tmp_path, monkeypatch):
    """A faint print is described as solid, and yet transferred."""
    Image.open(examples / "red-striped-sweater.jpg").reduce(2).save(source := tmp_path / "a.png")
    analyze = fae.analyze

    def overlook_the_print(photo):
        found = analyze(photo)
        labels = found.labels | {"pattern": "solid"}
        return replace(found, reading=replace(found.reading, labels=labels))

    visitor, friend = visit(), visit()
    visitor.click("open")
    with monkeypatch.context() as patch:
        patch.setattr(
            fae, "analyze", lambda p: overlook_the_print(p) if isinstance(p, bytes) else p
        )
        assert "pattern: striped" in visitor.upload(source, "donor")
    visitor.set(taken=["pattern"])
    assert visitor.status == "Pattern: striped, from a source photo"
    visitor.click("share")
    friend.click("open", share=visitor.find(r'data-copy=".*?/s/(\w+)"')[0])
    friend.upload(examples / "blue-t-shirt.jpg")
    assert friend.status == "Pattern: striped"


@pytest.mark.parametrize(
    ("labels", "opening"),
    [
        ({"color": "red", "pattern": "graphic"}, "Colour: red. The shared pattern cannot be set"),
        ({"color": "multi", "pattern": "other"}, "The shared colour and pattern cannot be set"),
    ],
)
def test_a_link_says_what_it_cannot_carry_without_the_source(
    visit, shirt, monkeypatch, labels, opening
):
    edit = GarmentEdit(taken=labels.keys())
    source = SimpleNamespace(as_source=SimpleNamespace(labels=labels))
    caption = edit.caption(Materials(None, source, ()), None)
    stored = shares.Request("faenet", caption, edit.portable(Findings(as_source=labels)))
    monkeypatch.setattr(shares.Store, "request", lambda self, share_id: stored)
    friend = visit()
    friend.click("open", share="any")
    assert friend.status.startswith(opening)
    friend.upload(shirt)
    assert friend.status.startswith(opening)
    friend.set(color="green")
    assert friend.status == "Colour: green"


def test_the_grid_has_every_label_and_a_tile_becomes_the_result(visit, fae, shirt):
    visitor = visit()
    visitor.set(color="red")
    visitor.click("grid", group="sleeve")
    assert visitor.find('aria-label="Use (.*?)"') == ["sleeveless", "short", "long"]
    tiles = visitor.find(r'</span>\s*<img src="(.*?)"')
    assert len({visitor.fetch(tile).tobytes() for tile in tiles}) == 3
    visitor.act("tile", label="sleeveless")
    expected = fae.edit(shirt, color="red", sleeve="sleeveless").image
    assert visitor.download().tobytes() == expected.tobytes()


def test_the_chosen_face_is_edited_with_the_uploaded_reference(visit, zp, couple, portrait):
    visitor = visit("zip")
    assert visitor.upload(couple).count('class="outline"') == 2
    assert visitor.find('"strength" min="0" max="(.*?)"') == [f"{MAX_STRENGTH:g}"]
    visitor.upload(portrait, "donor")
    visitor.set(face=1, text="Smiling", strength=1.5)
    assert visitor.status == "Smile, at strength 1.5"
    expected = zp.edit(couple, "smile", 1.5, face=1, reference=portrait).image
    assert visitor.download().tobytes() == expected.tobytes()
    visitor.click("explain")
    pictures = visitor.find(r'<figure[^>]*>\s*<img src="(.*?)"')
    assert len({visitor.fetch(address).tobytes() for address in pictures}) == 5


def test_stop_abandons_the_edit_and_keeps_what_was_shown(visit, hold):
    visitor = visit()
    visitor.act("set", controls={"color": "red"})
    with ThreadPoolExecutor() as pool:
        working = pool.submit(visitor.work)
        assert hold.reached.wait(60)
        visitor.act("stop")
        assert hold.abandoned.wait(60)
        working.result()
    assert (visitor.status, pressed(visitor), hold.finished) == ("Stopped.", [], [])


def test_a_later_click_replaces_the_edit_under_way_and_keeps_its_choice(visit, hold):
    visitor = visit()
    visitor.act("set", controls={"color": "red"})
    with ThreadPoolExecutor() as pool:
        pool.submit(visitor.work)
        assert hold.reached.wait(60)
        visitor.act("set", controls={"pattern": "dotted"})
        assert hold.abandoned.wait(60)
    hold.released.set()
    visitor.work()
    assert hold.finished == [{"color": "red", "pattern": "dotted", "seed": 0}]


def test_eight_visitors_at_once_each_get_their_own_result(visit, fae, examples):
    photos = [examples / "blue-t-shirt.jpg", examples / "green-polo.jpg"]
    wishes = [(photo, color) for photo in photos for color in ("red", "white", "black", "pink")]

    def wish(photo, color):
        visitor = visit()
        visitor.upload(photo)
        visitor.set(color=color)
        return visitor.download().tobytes()

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(wish, *zip(*wishes, strict=True)))
    garments = {photo: fae.analyze(photo) for photo in photos}
    assert results == [fae.edit(garments[p], color=color).image.tobytes() for p, color in wishes]


@pytest.mark.parametrize(
    "controls",
    [{"color": "<b>"}, {"seed": -1}, {"seed": "x"}, {"photo": "a.jpg"}, {"taken": ["category"]}],
)
def test_a_shares_controls_are_checked_before_they_are_restored(visit, monkeypatch, controls):
    stored = shares.Request("faenet", "", {"sleeve": "long", **controls})
    monkeypatch.setattr(shares.Store, "request", lambda self, share_id: stored)
    visitor = visit()
    visitor.click("open", share="any")
    assert visitor.status.startswith("Check the")
    assert not pressed(visitor)


@pytest.mark.parametrize("lasting", [True, False])
def test_the_page_says_when_links_will_not_last(visit, monkeypatch, lasting):
    monkeypatch.setattr(shares.Store, "lasting", property(lambda _: lasting), raising=False)
    assert ("storage is not lasting" in visit().act("open")) != lasting


def test_only_the_sharer_can_delete_a_share(visit):
    sharer, stranger = visit(), visit()
    sharer.set(color="red")
    sharer.click("share")
    (link,) = sharer.find('data-copy="(.*?)"')
    share_id = link.rpartition("/")[2]
    stranger.click("unshare", id=share_id)
    assert sharer.http.get(link).status_code == 200
    sharer.click("unshare", id=share_id)
    assert sharer.http.get(link).status_code == 404
    stranger.click("open", share=share_id)
    assert stranger.status.startswith("This share was deleted")


def test_a_path_that_was_not_uploaded_is_not_opened(visit, shirt):
    visitor = visit()
    for path in (shirt, temporary.FOLDER / ".." / "photo"):
        visitor.click("upload", slot="photo", file=str(path))
        assert visitor.status.startswith("That file was not uploaded")
