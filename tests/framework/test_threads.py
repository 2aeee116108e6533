import threading

import pytest

import cogloop


@pytest.mark.parametrize("threads", [1, 3])
def test_tiles_come_back_in_order_from_no_more_threads_than_allowed(threads, monkeypatch):
    monkeypatch.setenv("COGLOOP_THREADS", str(threads))
    results = list(cogloop.map_tiles(lambda tile: (tile**2, threading.get_ident()), range(20)))
    assert [square for square, _ in results] == [tile**2 for tile in range(20)]
    assert len({thread for _, thread in results}) <= threads
