import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from PIL import ExifTags, Image

from faezip.web.page import serve

PHOTO, SOURCE = "photo", "source"


@pytest.fixture(scope="module")
def page(fae):
    page = serve(fae, block=False)
    yield page
    page.close()


@pytest.fixture
def client(page, tmp_path):
    client = Client(page.local_url, verbose=False, download_files=tmp_path, analytics_enabled=False)
    yield client
    client.close()


@pytest.fixture
def shirt(examples):
    return examples / "blue-t-shirt.jpg"


def take(client, box, path):
    """Send a box its first event for a new photo, as the browser does."""
    return client.predict(handle_file(path), api_name=f"/take_{box}")


def upload(client, box, path):
    take(client, box, path)
    return client.predict(api_name=f"/read_{box}")


def edit_color(client, label):
    return client.predict(0, label, "keep", "keep", "keep", api_name="/edit_chosen")


def test_edit_label_is_lossless_and_sees_the_untouched_upload(client, fae, shirt, tmp_path):
    turned = Image.open(shirt).convert("RGBA").rotate(90, expand=True)
    turned.putpixel((0, 0), (0, 0, 0, 0))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    turned.save(path := tmp_path / "turned.png", exif=exif)
    edited, mask = client.predict(handle_file(path), "color", "red", 2, api_name="/edit_label")
    expected = fae.edit(path, color="red", seed=2)
    assert (Image.open(edited).mode, Image.open(edited).size) == ("RGBA", Image.open(shirt).size)
    assert Image.open(edited).tobytes() == expected.image.tobytes()
    assert Image.open(mask).tobytes() == expected.mask.tobytes()


def test_edit_source_returns_the_librarys_picture(client, fae, shirt, examples):
    source = examples / "trousers.jpg"
    edited, _ = client.predict(
        handle_file(shirt), handle_file(source), "color", 1, api_name="/edit_source"
    )
    expected = fae.transfer(shirt, source, ["color"], seed=1).image
    assert Image.open(edited).tobytes() == expected.tobytes()


def test_mistakes_come_back_as_plain_messages(client, shirt, examples, tmp_path):
    (text := tmp_path / "text.jpg").write_text("not a picture")
    for photo, attribute, seed, message in [
        (text, "sleeve", 0, "^The photo is not a picture"),
        (examples / "trousers.jpg", "sleeve", 0, "^invalid attribute manipulation"),
        (shirt, "<b>", 0, "^Unknown attribute '&lt;b&gt;'"),
        (shirt, "sleeve", -1, "^The seed must be a whole number"),
    ]:
        with pytest.raises(AppError, match=message):
            client.predict(handle_file(photo), attribute, "long", seed, api_name="/edit_label")


def test_only_valid_edits_are_offered(client, shirt, examples, tmp_path):
    Image.open(examples / "trousers.jpg").save(trousers := tmp_path / "trousers.tiff")
    preview, reading, *targets = upload(client, PHOTO, trousers)[:6]
    assert Image.open(preview).format == "WEBP"
    assert "category: <b>trousers</b>" in reading
    assert [target["visible"] for target in targets] == [True, False, True, False]

    assert all(target["visible"] for target in upload(client, PHOTO, shirt)[2:6])
    choices = upload(client, SOURCE, trousers)[2]["choices"]
    assert [attribute for _, attribute in choices] == ["color", "pattern"]


def test_a_new_photo_clears_the_result_and_the_choices(client, shirt, examples):
    upload(client, PHOTO, shirt)
    slider, download, attention = edit_color(client, "red")
    assert len(slider) == 2
    assert attention
    assert Image.open(download["value"]).size == Image.open(shirt).size

    _, _, *targets, taken, slider, download, attention = take(
        client, PHOTO, examples / "trousers.jpg"
    )
    assert [target["value"] for target in targets] == ["keep"] * 4
    assert (taken["value"], slider, download["value"], attention) == ([], None, None, None)


def test_an_edit_that_ends_after_a_new_upload_is_dropped(client, fae, shirt, examples, monkeypatch):
    edit, meeting = fae.edit, threading.Barrier(2, timeout=60)

    def held_up(*arguments, **options):
        meeting.wait()
        meeting.wait()
        return edit(*arguments, **options)

    monkeypatch.setattr(fae, "edit", held_up)
    upload(client, PHOTO, shirt)
    with ThreadPoolExecutor() as pool:
        late = pool.submit(edit_color, client, "red")
        meeting.wait()
        take(client, PHOTO, examples / "trousers.jpg")
        meeting.wait()
    assert late.result() == ({"__type__": "update"},) * 3


def test_links_are_refused_and_never_fetched(page):
    fetched = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            fetched.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        link, api = f"http://127.0.0.1:{server.server_port}/a.jpg", f"{page.local_url}gradio_api"
        call = {"data": [handle_file(link), "color", "red", 0]}
        answers = [
            httpx.post(f"{api}/call/edit_label", json=call),
            httpx.get(f"{api}/file={link}"),
            httpx.get(f"{api}/file/{link}"),
        ]
        server.shutdown()
    assert all(a.status_code == 400 and "Links are not fetched" in a.text for a in answers)
    assert not fetched


def test_a_file_that_was_not_uploaded_is_not_read(page, shirt):
    call = f"{page.local_url}gradio_api/call/edit_label"
    event = httpx.post(call, json={"data": [{"path": str(shirt)}, "color", "red", 0]}).json()
    assert "cannot be accessed" in httpx.get(f"{call}/{event['event_id']}", timeout=60).text
