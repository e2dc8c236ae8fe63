"""The real example photos, downloaded from a stand-in on loopback."""

import json
import os
import re
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from benchmarks.visitor import Visitor
from faezip import FaezipError
from faezip.web import examples as module
from faezip.web.examples import garments, portraits
from faezip.web.page import serve


def finish_downloads():
    for thread in threading.enumerate():
        if thread.name.endswith("(_download)"):
            thread.join(30)


def arrived():
    listed = garments()
    finish_downloads()
    return [path for path in listed if path.exists()]


@pytest.fixture
def own(examples):
    return sorted(examples.glob("*.jpg"))


@pytest.fixture
def host(own, tmp_path, monkeypatch):
    """`host.offer(names)` lists photos. Each name says how the host answers for it."""
    photo = own[0].read_bytes()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            if "slow" in self.path:
                server.go_on.wait(30)
            body = b"<h1>Sign in</h1>" if "html" in self.path else photo
            self.send_response(404 if "gone" in self.path else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:999] if "cut" in self.path else body)

    def offer(*names):
        lines = (f'"{name}.jpg" = "http://127.0.0.1:{server.server_port}/{name}"' for name in names)
        (tmp_path / "list.toml").write_text("\n".join(lines))

    monkeypatch.setenv("FAEZIP_EXAMPLE_LIST", str(tmp_path / "list.toml"))
    monkeypatch.setattr(module.pooch, "os_cache", lambda name: tmp_path / name)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.go_on, server.offer = [], threading.Event(), offer
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.go_on.set()
        server.shutdown()


def test_the_suite_sees_only_the_projects_own_pictures(own, portrait):
    assert os.environ["FAEZIP_EXAMPLE_LIST"] == "off"
    assert garments() == own
    assert portrait in portraits()


def test_the_bundled_list_is_pinned_to_a_commit(examples):
    addresses = tomllib.loads((examples / "real.toml").read_text()).values()
    assert addresses
    assert all(re.fullmatch(r"https://.*/[0-9a-f]{40}/.*\.jpg", address) for address in addresses)


def test_photos_are_downloaded_once_and_only_whole_ones_are_kept(host, own):
    host.offer("b", "gone", "html", "cut", "a")
    *first, b, a = arrived()
    assert (first, b.name, a.name) == (own, "b.jpg", "a.jpg")
    assert a.read_bytes() == own[0].read_bytes()
    host.asked.clear()
    assert arrived() == [*own, b, a]
    assert sorted(host.asked) == ["/cut", "/gone", "/html"]


def test_a_stalled_download_is_not_waited_for_and_shows_at_the_next_load(
    host, own, tmp_path, monkeypatch
):
    monkeypatch.setenv("FAEZIP_SHARES", str(tmp_path / "shares"))
    host.offer("gone", "slow")
    page = serve(lambda: (None, None), block=False)
    visitor = Visitor(page.local_url, tmp_path)
    try:
        assert "Example: slow" not in visitor.act("open")
        host.go_on.set()
        finish_downloads()
        assert "Example: gone" not in visitor.act("open")
        address = visitor.find(r'title="Example: slow">\s*<img src="(.*?)"')[0]
        assert visitor.http.get(address).content == own[0].read_bytes()
        action = visitor.find(r'data-act="([^"]*)"[^>]*title="Example: slow"')[0]
        visitor.act(**json.loads(action))
        assert visitor.find('aria-pressed="true" aria-label="Example: (.*?)"') == ["slow"]
    finally:
        visitor.close()
        page.close()


def test_with_no_route_the_projects_own_pictures_remain(host, own):
    host.offer("a")
    host.shutdown()
    host.server_close()
    assert arrived() == own


def test_a_list_that_cannot_be_read_is_named(monkeypatch):
    monkeypatch.setenv("FAEZIP_EXAMPLE_LIST", "none.toml")
    with pytest.raises(FaezipError, match=r"none\.toml"):
        garments()
