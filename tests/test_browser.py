"""A visitor's whole path, in real Chromium."""

import base64
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from faezip.web import shares

pytest_plugins = ["serving"]

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=[
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--use-fake-device-for-media-stream",
            ],
        )


@pytest.fixture
def browse(browser, server):
    """Opens a fresh browser. None may ask another host for anything, or have a script fail."""
    contexts, faults = [], []

    def watch(request):
        if not request.url.startswith((server.local_url, "blob:", "data:")):
            faults.append(request.url)

    def browse(url=server.local_url, **settings):
        contexts.append(context := browser.new_context(**settings))
        context.set_default_timeout(60_000)
        context.on("request", watch)
        context.on("weberror", lambda fault: faults.append(fault.error))
        (page := context.new_page()).goto(url)
        return page

    yield browse
    for context in contexts:
        context.close()
    assert not faults


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def status(page):
    return page.locator(".status p:visible")


def upload(page, file):
    with page.expect_file_chooser() as chooser:
        button(page, "Upload a photo").click()
    chooser.value.set_files(file)


def download(page):
    with page.expect_download() as started:
        button(page, "Download").click()
    return Image.open(started.value.path())


def test_example_upload_edit_stop_share_open_and_delete(browse, fae, examples, hold, tmp_path):
    page = browse(permissions=["clipboard-read", "clipboard-write"])
    button(page, "Example: trousers").click()
    expect(button(page, "long")).to_be_disabled()
    Image.open(examples / "green-polo.jpg").save(photo := tmp_path / "no extension", "TIFF")
    upload(page, photo)
    expect(page.get_by_text("in the photo: green")).to_be_visible()

    button(page, "white").click()
    expect(page.get_by_alt_text("The result")).to_have_attribute("src", re.compile("^data:"))
    button(page, "Stop").click()
    expect(status(page)).to_have_text("Stopped.")
    assert hold.abandoned.wait(60)
    expect(page.get_by_alt_text("The result")).to_have_count(0)
    hold.released.set()

    button(page, "red").click()
    button(page, "long").click()
    expect(status(page)).to_have_text("Colour: red, sleeves: long")
    assert download(page).tobytes() == fae.edit(photo, color="red", sleeve="long").image.tobytes()

    expect(page.get_by_text("publishes your original photo too").first).to_be_visible()
    button(page, "Share before and after").click()
    button(page, "Copy link").click()
    expect(button(page, "Copied")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")

    friend = browse(link)
    expect(friend.get_by_role("heading", level=1)).to_have_text("Colour: red, sleeves: long")
    friend.get_by_role("link", name="Try this edit on your photo").click()
    expect(button(friend, "long")).to_have_attribute("aria-pressed", "true")
    upload(friend, examples / "blue-t-shirt.jpg")
    expect(status(friend)).to_have_text("Colour: red, sleeves: long")

    button(page, "Delete").click()
    expect(status(page)).to_contain_text("deleted")
    assert friend.goto(link).status == 404


def test_on_a_phone_typed_text_stays_text_and_a_link_opens_its_tab(browse, server, monkeypatch):
    hostile = '<img/src=x/onerror=alert`${1}`>{{x}}"'
    stored = shares.Request("zip", "", {"text": hostile})
    monkeypatch.setattr(shares.Store, "request", lambda self, share_id: stored)
    page = browse(
        f"{server.local_url}?r=any", viewport={"width": 360, "height": 740}, color_scheme="dark"
    )
    expect(status(page)).to_contain_text("“<img” is not in the vocabulary")
    expect(text := page.get_by_label("What to change")).to_have_value(hostile)
    text.fill("add specs")
    text.press("Enter")
    expect(page.get_by_alt_text("The result")).to_be_in_viewport()
    expect(button(page, "Download")).to_be_enabled()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_keyboard_edits_and_undoes_and_keeps_its_place(browse):
    page = browse()
    page.get_by_text("Look inside the model").press("Enter")
    button(page, "black").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    expect(status(page)).to_have_text("Colour: white")
    expect(button(page, "white")).to_be_focused()
    expect(page.get_by_label("Seed")).to_be_visible()
    page.keyboard.press("Control+z")
    expect(button(page, "white")).to_have_attribute("aria-pressed", "false")


def test_a_click_or_the_keys_pick_one_of_two_garments_for_a_colour(browse, examples, tmp_path):
    outfit = Image.new("RGB", (1440, 800))
    for left, name in (0, "green-polo"), (720, "yellow-hoodie"):
        outfit.paste(Image.open(examples / f"{name}.jpg").resize((720, 800)), (left, 0))
    outfit.save(photo := tmp_path / "outfit.png")
    page = browse()
    upload(page, photo)
    expect(page.locator(".frame")).to_have_attribute("style", "--ratio: 1.8")
    picture = page.get_by_alt_text("The photo", exact=True)
    for across, color in (0.25, "green"), (0.75, "yellow"):
        box = picture.bounding_box()
        picture.click(position={"x": across * box["width"], "y": box["height"] / 2})
        expect(page.get_by_text(f"in the photo: {color}")).to_be_visible()
    ring = button(page, "Pick a garment")
    expect(ring).to_have_css("opacity", "0")
    page.locator(".example:visible").last.press("Tab")
    for keys, color in (["ArrowLeft"] * 5, "green"), (["ArrowRight"] * 10, "yellow"):
        expect(ring).to_be_focused()
        for key in [*keys, "Enter"]:
            page.keyboard.press(key)
        expect(page.get_by_text(f"in the photo: {color}")).to_be_visible()
    expect(ring).to_have_css("opacity", "1")
    page.get_by_label("Any colour").fill("#20a0b0")
    expect(status(page)).to_have_text("Colour: #20a0b0")
    edited = download(page)
    assert edited.getpixel((360, 400)) == outfit.getpixel((360, 400))
    assert edited.getpixel((1080, 400)) == pytest.approx((0x20, 0xA0, 0xB0), abs=45)


def test_photos_come_from_the_clipboard_and_the_camera(browse, examples, tmp_path):
    page = browse(permissions=["clipboard-read", "clipboard-write", "camera"])
    for name, color in ("yellow-hoodie", "yellow"), ("green-polo", "green"):
        Image.open(examples / f"{name}.jpg").reduce(2).save(png := tmp_path / "copied.png")
        button(page, "Paste a photo").focus()
        page.evaluate(
            """async (data) => navigator.clipboard.write([new ClipboardItem(
                {"image/png": await (await fetch(`data:image/png;base64,${data}`)).blob()})])""",
            base64.b64encode(png.read_bytes()).decode(),
        )
        page.keyboard.press("Enter" if color == "yellow" else "Control+v")
        expect(page.get_by_text(f"in the photo: {color}")).to_be_visible()

    page.get_by_role("tab", name="ZIP").click()
    button(page, "Take a photo").click()
    button(page, "Take the photo").click()
    expect(status(page)).to_contain_text("No face was found")  # in Chromium's test picture


def test_a_full_queue_says_so(browse, server, visit, hold, monkeypatch):
    page = browse()
    expect(page.get_by_text("in the photo: blue")).to_be_visible()
    first = visit()
    first.act("set", controls={"color": "red"})
    with ThreadPoolExecutor() as pool, monkeypatch.context() as patch:
        pool.submit(first.work)
        try:
            assert hold.reached.wait(60)
            patch.setattr(server._queue, "max_size", 0)
            button(page, "pink").click()
            expect(status(page)).to_contain_text("The queue is full")
        finally:
            hold.released.set()
    button(page, "pink").click()
    expect(status(page)).to_have_text("Colour: pink")
