import threading

import pytest
import scipy.linalg  # noqa: F401  (so that its BLAS is there from the start)
from threadpoolctl import threadpool_info, threadpool_limits

import cogloop


@pytest.mark.parametrize("threads", [1, 3])
def test_tiles_come_back_in_order_from_no_more_threads_than_allowed(threads, monkeypatch):
    monkeypatch.setenv("COGLOOP_THREADS", str(threads))
    results = list(cogloop.map_tiles(lambda tile: (tile**2, threading.get_ident()), range(20)))
    assert [square for square, _ in results] == [tile**2 for tile in range(20)]
    assert len({thread for _, thread in results}) <= threads


def test_blas_is_held_to_one_thread_until_the_last_holder_leaves():
    def counts():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        with cogloop.one_blas_thread():
            with cogloop.one_blas_thread():
                assert counts() == {1}
            assert counts() == {1}
        assert counts() == {2}
