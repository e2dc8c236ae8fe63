import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from PIL import ExifTags, Image, ImageOps

from faezip.web import teach_panel
from faezip.web.course import Course
from faezip.web.page import serve
from faezip.zip.editor import Editor

PHOTO, SOURCE, PICTURE, REFERENCE = "photo", "source", "picture", "reference"


@pytest.fixture(scope="module")
def page(fae, zp):
    page = serve(fae, zp, block=False, teaching_seconds=0)  # so teaching takes one step
    yield page
    page.close()


def visit(page, downloads):
    client = Client(
        page.local_url, verbose=False, download_files=downloads, analytics_enabled=False
    )
    yield client
    client.close()


@pytest.fixture
def client(page, tmp_path):
    yield from visit(page, tmp_path)


@pytest.fixture
def stranger(page, tmp_path):
    yield from visit(page, tmp_path)


@pytest.fixture
def courses(monkeypatch):
    """Each course that the page starts."""
    started = []

    def start(*arguments):
        started.append(Course(*arguments))
        return started[-1]

    monkeypatch.setattr(teach_panel, "Course", start)
    yield started
    for course in started:
        course.stop()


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


def edit_typed(client, text, face=0, api_name="/edit_typed"):
    _, download, understood, reference, *ablation = client.predict(
        text, 1, 0, face, api_name=api_name
    )
    return pixels(download["value"]), understood, reference, ablation


def pixels(file):
    return Image.open(file).tobytes()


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


def test_edit_text_returns_the_librarys_pictures(client, zp, portrait):
    files = client.predict(handle_file(portrait), "add specs", 1.5, 2, api_name="/edit_text")
    result = zp.edit(portrait, "glasses", 1.5, 2)
    expected = (result.image, result.mask, result.reference)
    assert [pixels(file) for file in files] == [image.tobytes() for image in expected]


def test_mistakes_in_a_text_edit_come_back_as_plain_messages(client, portrait, shirt):
    for photo, text, strength, message in [
        (shirt, "glasses", 1, "^No face was found"),
        (portrait, "<b>", 1, "^“&lt;b&gt;” is not in the vocabulary. Known: "),
        (portrait, "glasses", 9, "^The strength must be"),
    ]:
        with pytest.raises(AppError, match=message):
            client.predict(handle_file(photo), text, strength, 0, api_name="/edit_text")


def test_the_chosen_face_is_compared_with_and_without_the_uploaded_reference(
    client, zp, couple, portrait
):
    _, reading, faces, *_ = upload(client, PICTURE, couple)
    assert "faces found: <b>2</b>" in reading
    assert (faces["visible"], faces["value"]) == (True, 0)
    upload(client, REFERENCE, portrait)
    edited, understood, reference, ablation = edit_typed(client, "Smiling", 1, "/compare_typed")

    subject = zp.analyze(couple, 1)
    guided = zp.edit(subject, "smile", reference=portrait)
    plain = zp.edit(subject, "smile", use_reference=False)
    assert (edited, pixels(reference)) == (guided.image.tobytes(), guided.reference.tobytes())
    assert "<b>smile</b>" in understood
    box = subject.workspace.box
    expected = [
        picture.tobytes()
        for result in (guided, plain)
        for picture in (ImageOps.contain(result.image.crop(box), (512, 512)), result.noise())
    ]
    assert [pixels(file) for file in ablation] == expected


def test_a_refused_reference_is_not_used(client, portrait, shirt):
    upload(client, PICTURE, portrait)
    assert "No face was found" in upload(client, REFERENCE, shirt)[1]
    _, _, reference, ablation = edit_typed(client, "glasses")
    assert reference
    assert not any(ablation)


def test_a_taught_editor_is_its_visitors_alone_until_it_is_passed_on(
    client, stranger, zp, portrait, courses
):
    client.predict("Eyes shut", False, api_name="/start_teaching")
    status, *_, download = client.predict(api_name="/follow_teaching")
    assert "The time was up" in status
    file = download["value"]
    assert Editor.load(file).attribute == "closed eyes"

    expected = zp.edit(portrait, "closed eyes", editors=[file]).image.tobytes()
    for visitor in (client, stranger):
        upload(visitor, PICTURE, portrait)
    assert edit_typed(client, "closed eyes")[0] == expected
    with pytest.raises(AppError, match="has no editor yet"):
        edit_typed(stranger, "closed eyes")
    with pytest.raises(AppError, match="is not a whole editor"):
        stranger.predict(handle_file(portrait), api_name="/take_editor")
    stranger.predict(handle_file(file), api_name="/take_editor")
    assert edit_typed(stranger, "closed eyes")[0] == expected


def test_one_visitor_teaches_at_a_time_and_only_they_can_stop_it(client, stranger, courses):
    with pytest.raises(AppError, match="teach against CLIP"):
        client.predict("freckles", False, api_name="/start_teaching")
    client.predict("closed eyes", False, api_name="/start_teaching")
    with pytest.raises(AppError, match="one attribute at a time"):
        stranger.predict("stubble", False, api_name="/start_teaching")
    stranger.predict(api_name="/stop_teaching")
    assert [course.process.poll() for course in courses] == [None]

    client.predict(api_name="/stop_teaching")
    assert courses[0].process.returncode < 0
    assert "Stopped" in client.predict(api_name="/follow_teaching")[0]
    stranger.predict("stubble", False, api_name="/start_teaching")
    assert courses[1].job.attribute == "stubble"


def test_teaching_ends_when_its_visitor_leaves(page, courses):
    api = f"{page.local_url}gradio_api"
    with httpx.stream("GET", f"{api}/heartbeat/leaver"):  # an open tab
        call = {"data": ["closed eyes", False], "session_hash": "leaver"}
        httpx.post(f"{api}/call/start_teaching", json=call)
        httpx.get(f"{api}/queue/data?session_hash=leaver", timeout=60)
    assert courses[0].ended.wait(60)
    assert courses[0].problem.startswith("Stopped")
