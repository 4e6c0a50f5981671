"""Tests for photo sources. Every request goes to a loopback server that the test starts."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from palate.common.errors import InvalidInputError, TooLargeError
from palate_batch.importers import downloads, limits
from tests.importers.catalog_files import save_content


@pytest.fixture
def photo(read):
    def read_photo_reference(reference, **options):
        rows = [["Name", "Image"], ["Dal", reference]]
        return read(rows, "catalog/menu.csv", **options).entries[0].photo

    return read_photo_reference


@pytest.mark.parametrize("written", ["pix/my dal.jpg", "PIX\\My Dal.JPG", "./pix/my%20dal.jpg"])
def test_a_path_is_found_beside_the_catalog(photo, tmp_path, written):
    path = save_content(tmp_path / "catalog/pix/my dal.jpg", b"photo")
    assert photo(written)() == photo(str(path))() == b"photo"


def test_a_path_cannot_leave_the_catalogs_folder(photo, tmp_path):
    outside = save_content(tmp_path / "private.jpg", b"private")
    (tmp_path / "catalog").mkdir()
    (tmp_path / "catalog/link.jpg").symlink_to(outside)
    for reference in ("../private.jpg", str(outside), f"file://{outside}", "link.jpg", "gone.jpg"):
        with pytest.raises(InvalidInputError, match="catalog's folder"):
            photo(reference)()


def test_an_archive_is_read_in_place_and_reaches_nothing_outside(read, tmp_path):
    save_content(tmp_path / "private.jpg", b"private")
    files = {"menu.csv": "Name,Image\nA,a.jpg\nB,../private.jpg", "a.jpg": b"a", "../out.csv": "x"}
    inside, outside = read(files, "in/menu.zip").entries
    assert inside.photo() == b"a"
    with pytest.raises(InvalidInputError, match="outside"):
        outside.photo()
    assert not (tmp_path / "out.csv").exists()


def test_a_link_out_of_a_folder_is_not_read(read, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/link.csv").symlink_to(
        save_content(tmp_path / "private.csv", "Name\nSecret")
    )
    reading = read({"menu.csv": "Name\nDal"}, "folder")
    assert [entry.dish.title for entry in reading.entries] == ["Dal"]
    assert "outside" in reading.problems[0].cause


def test_archives_that_unpack_too_far_are_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "BASE_UNPACKED_BYTES", 1_000)
    padded = {"menu.csv": "Name\nDal" + "\n" * 1_000_000}
    for files in (padded, {"inner.zip": padded}):
        with pytest.raises(TooLargeError, match="times its size"):
            read(files, "menu.zip")
    nested = read({"a.zip": {"b.zip": {"menu.csv": "Name\nDal"}}}, "nested.zip")
    assert "an archive in an archive" in nested.problems[0].cause


class PhotoRequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested_paths.append(self.path)
        redirects = {"/moved": "/photo", "/loop": "/loop", "/to-file": "file:///photo.jpg"}
        self.send_response(302 if self.path in redirects else 404 if self.path == "/gone" else 200)
        self.send_header("Location", redirects.get(self.path, ""))
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(b"x" * 2_000 if self.path == "/large" else b"photo")
            while self.path == "/drip" and not self.server.closing.wait(0.02):
                self.wfile.write(b".")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), PhotoRequestHandler) as server:
        server.requested_paths, server.closing = [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.closing.set()
        server.shutdown()


ALLOWED = {"fetch_photos": True, "allow_private_addresses": True}


def test_an_address_is_fetched_only_on_request_and_a_private_one_only_if_allowed(photo, server):
    assert photo(f"{server.url}/photo") is None
    with pytest.raises(InvalidInputError, match="--allow-private-addresses"):
        photo(f"{server.url}/photo", fetch_photos=True)()
    assert server.requested_paths == []
    assert photo(f"{server.url}/moved", **ALLOWED)() == b"photo"


def test_each_redirect_is_checked_again(server):
    answers = iter([True, False])
    with pytest.raises(InvalidInputError, match="private address"):
        downloads.fetch_url(f"{server.url}/moved", lambda address: next(answers))
    assert server.requested_paths == ["/moved"]


@pytest.mark.parametrize(
    ("path", "cause"),
    [("gone", "404"), ("loop", "redirects"), ("to-file", "http"), ("large", "larger")],
)
def test_a_failed_download_names_its_cause(photo, server, monkeypatch, path, cause):
    monkeypatch.setattr(limits, "MAX_PHOTO_BYTES", 1_000)
    with pytest.raises(InvalidInputError, match=cause):
        photo(f"{server.url}/{path}", **ALLOWED)()


def test_servers_that_drip_are_cut_off(photo, server, monkeypatch):
    monkeypatch.setattr(limits, "DOWNLOAD_TIMEOUT_SECONDS", 0.2)
    source = photo(f"{server.url}/drip", **ALLOWED)
    with ThreadPoolExecutor(6) as pool:
        errors = [job.exception() for job in [pool.submit(source) for _ in range(6)]]
    assert all("no answer within" in str(error) for error in errors)


@pytest.mark.parametrize(
    ("address", "public", "allowable"),
    [
        ("93.184.216.34", True, True),
        ("2606:2800:220:1::1", True, True),
        *[(address, False, True) for address in ("127.0.0.1", "10.1.2.3", "100.64.0.1", "::1")],
        *[(address, False, True) for address in ("::ffff:10.0.0.1", "64:ff9b::a00:1", "fc00::1")],
        *[
            (address, False, False)
            for address in ("169.254.1.1", "fe80::1", "0.0.0.0", "224.0.0.1")
        ],
    ],
)
def test_addresses_are_classified(address, public, allowable):
    assert (downloads.is_public(address), downloads.is_unicast(address)) == (public, allowable)
