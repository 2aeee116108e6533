import multiprocessing
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import scipy.linalg  # noqa: F401  (so that its BLAS is there from the start)
from threadpoolctl import threadpool_info, threadpool_limits

import cogloop
from cogloop.execution.processes import affordable
from cogloop.machine import quotas, threads


def counts():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


@pytest.mark.parametrize("allowed", [1, 3])
def test_tiles_come_back_in_order_from_no_more_threads_than_allowed(allowed, monkeypatch):
    monkeypatch.setenv("COGLOOP_THREADS", str(allowed))
    results = list(cogloop.map_tiles(lambda tile: (tile**2, threading.get_ident()), range(20)))
    assert [square for square, _ in results] == [tile**2 for tile in range(20)]
    assert len({thread for _, thread in results}) <= allowed


def total_of_tiles(count):
    return sum(cogloop.map_tiles(abs, range(count)))


def test_a_tile_can_have_tiles_of_its_own(monkeypatch):
    monkeypatch.setenv("COGLOOP_THREADS", "2")
    assert list(cogloop.map_tiles(total_of_tiles, range(2, 7))) == [1, 3, 6, 10, 15]


def test_no_tile_is_still_at_work_when_anothers_error_arrives(monkeypatch):
    monkeypatch.setenv("COGLOOP_THREADS", "2")
    finished = []

    def work(tile):
        time.sleep(0.05 / tile)
        finished.append(tile)

    with pytest.raises(ZeroDivisionError):
        list(cogloop.map_tiles(work, [0, 1]))
    assert finished == [1]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system does not fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_tiles_work_in_a_process_that_is_forked_after_some_have_run(monkeypatch):
    monkeypatch.setenv("COGLOOP_THREADS", "2")
    assert total_of_tiles(50) == 1225
    child = multiprocessing.get_context("fork").Process(target=total_of_tiles, args=[50])
    child.start()
    child.join(20)
    child.kill()
    assert child.exitcode == 0


def test_blas_is_held_to_one_thread_until_the_last_holder_leaves():
    with threadpool_limits(2, "blas"):
        with cogloop.one_blas_thread():
            with cogloop.one_blas_thread():
                assert counts() == {1}
            assert counts() == {1}
        assert counts() == {2}


def test_blas_is_held_in_a_second_thread_after_a_run_in_the_first():
    held = cogloop.one_blas_thread()(counts)
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as second:
        assert [held(), second.submit(held).result(), held()] == [{1}] * 3
        assert counts() == {2}


def test_a_blas_with_a_setting_for_each_thread_is_held_in_tiles_too(monkeypatch):
    class LikeMKL(threading.local):
        num_threads = 8

        def set_num_threads(self, count):
            self.num_threads = count

    library = LikeMKL()
    monkeypatch.setattr(threads, "_blas_libraries", lambda: [library])
    monkeypatch.setenv("COGLOOP_THREADS", "3")
    with cogloop.one_blas_thread():
        assert set(cogloop.map_tiles(lambda _: library.num_threads, range(9))) == {1}
    assert library.num_threads == 8


@pytest.fixture
def host(monkeypatch, tmp_path):
    """A machine of 64 cores, whose control groups are files under the folder that is given."""
    monkeypatch.setattr("loky.cpu_count", lambda: 64)
    monkeypatch.setattr(quotas, "ROOT", tmp_path)
    for name in ("CPUS_PER_TASK", "CPUS_ON_NODE", "MEM_PER_NODE", "MEM_PER_CPU"):
        monkeypatch.delenv(f"SLURM_{name}", raising=False)
    monkeypatch.delenv("COGLOOP_THREADS", raising=False)
    quotas.core_quota.cache_clear()
    yield tmp_path
    quotas.core_quota.cache_clear()


@pytest.mark.parametrize(
    ("job", "cores", "mebibytes"),
    [
        ({"MEM_PER_NODE": "300"}, 64, 300),
        ({"CPUS_ON_NODE": "6", "MEM_PER_CPU": "10"}, 6, 60),
        ({"CPUS_ON_NODE": "6", "CPUS_PER_TASK": "3", "MEM_PER_CPU": "10"}, 3, 30),
    ],
)
def test_a_slurm_job_has_what_it_asked_for(host, monkeypatch, job, cores, mebibytes):
    for name, value in job.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    assert (cogloop.thread_count(), quotas.memory_quota()) == (cores, mebibytes << 20)


@pytest.mark.parametrize(
    ("group", "limits"),
    [
        ("0::/", {"memory.max": "5000000\n"}),
        ("0::/job/step", {"job/step/memory.max": "max\n", "job/memory.max": "5000000\n"}),
        ("5:cpu:/\n4:memory:/docker/1f", {"memory/memory.limit_in_bytes": "5000000\n"}),
    ],
)
def test_no_worker_is_started_that_a_control_group_has_no_memory_for(host, group, limits):
    files = {f"sys/fs/cgroup/{name}": text for name, text in limits.items()}
    for name, text in (files | {"proc/self/cgroup": group}).items():
        (host / name).parent.mkdir(parents=True, exist_ok=True)
        (host / name).write_text(text)
    assert quotas.memory_quota() == 5_000_000
    assert affordable() < 1
