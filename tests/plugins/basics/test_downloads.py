import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from cogloop import InputError
from cogloop_basics.downloads import fetch

CONTENT = b"norms" * 10_000


@pytest.mark.parametrize("announces_length", [True, False])
def test_a_download_that_breaks_off_leaves_nothing(tmp_path, monkeypatch, announces_length):
    class BreakingOff(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            if announces_length:
                self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write(CONTENT[:20_000])

    monkeypatch.setenv("COGLOOP_DATA", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), BreakingOff) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/a.csv"
        with pytest.raises(InputError, match=r"a\.csv is missing, and downloading it"):
            fetch("a.csv", address, hashlib.sha256(CONTENT).hexdigest())
    assert not list(tmp_path.iterdir())
