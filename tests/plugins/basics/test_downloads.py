import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from cogloop import InputError
from cogloop_basics.downloads import fetch

CONTENT = b"norms" * 10_000


@pytest.fixture
def download(tmp_path, monkeypatch):
    """Fetches from a server on this machine, which gives these statuses and then repeats one."""
    monkeypatch.setenv("COGLOOP_DATA", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("time.sleep", lambda seconds: None)

    def run(statuses, sent=CONTENT, announces_length=True):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(statuses.pop(0) if statuses[1:] else statuses[0])
                if announces_length:
                    self.send_header("Content-Length", str(len(CONTENT)))
                self.end_headers()
                self.wfile.write(sent)

        with HTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            address = f"http://127.0.0.1:{server.server_port}/a.csv"
            try:
                return fetch("norms/a.csv", address, hashlib.sha256(CONTENT).hexdigest())
            finally:
                server.shutdown()

    return run


@pytest.mark.parametrize("announces_length", [True, False])
def test_a_download_that_breaks_off_leaves_nothing(tmp_path, download, announces_length):
    with pytest.raises(InputError, match=r"a\.csv is missing, and downloading it"):
        download([200], CONTENT[:20_000], announces_length)
    assert not list(tmp_path.glob("norms/*"))


def test_a_busy_server_is_asked_again(download):
    assert download([429, 503, 200]).read_bytes() == CONTENT


def test_a_refusal_gives_its_status(download):
    with pytest.raises(InputError, match="answered 429 Too Many Requests"):
        download([429])


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o007, 0o660)])
def test_a_download_has_the_permissions_of_any_new_file(download, umask, mode):
    before = os.umask(umask)
    try:
        assert download([200]).stat().st_mode & 0o777 == mode
    finally:
        os.umask(before)
