"""trace.nc on real disks: damaged, added to, locked, without locks, and out of room."""

import errno
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import cogloop
from cogloop import InputError
from cogloop.trace.netcdf import open_trace
from toys import Gaps, scenario

TABLES = scenario(probes={"p": "state"}, analyses={"gaps": Gaps(value="p/seen")}, seeds=2)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    cogloop.run(TABLES, out=(out := tmp_path_factory.mktemp("whole")))
    return (out / "trace.nc").read_bytes()


@given(st.data(), st.sampled_from([1, 4096]))
def test_damage_anywhere_in_a_lone_trace_is_noticed(tmp_path_factory, whole, data, length):
    start = data.draw(st.integers(0, len(whole) - 1) | st.integers(len(whole) - 30, len(whole) - 1))
    damaged = np.frombuffer(whole, np.uint8).copy()
    damaged[start : start + length] = 0 if damaged[start : start + length].any() else 255
    (path := tmp_path_factory.mktemp("alone") / "trace.nc").write_bytes(damaged)
    with pytest.raises(InputError, match="is damaged"):
        open_trace(path)


def test_a_damaged_trace_is_written_again_by_resuming(cli, whole):
    trace = cogloop.run(TABLES, out="out")
    Path("out/trace.nc").write_bytes(whole[:-4096] + bytes(4096))
    assert "is damaged" in cli("report", "out")[2]
    assert cogloop.run(TABLES, out="out", resume=True).identical(trace)
    assert cli("report", "out")[0] == 0


def test_what_a_user_adds_to_a_trace_opens_and_is_never_lost(cli):
    cogloop.run(TABLES, out="out")
    mine = xr.Dataset({"score": ("rater", [1, 2])})
    mine.to_netcdf("out/trace.nc", mode="a", group="mine", engine="h5netcdf")
    assert cli("report", "out")[0] == 0
    for _ in range(2):
        cogloop.run(TABLES, out="out", resume=True)
    (kept,) = Path("out").glob("trace-*.nc")
    assert xr.load_datatree(kept)["mine"].to_dataset().identical(mine)


def test_a_trace_that_is_open_for_writing_is_said_to_be(cli):
    cogloop.run(TABLES, out="out")
    code = "import h5py; file = h5py.File('out/trace.nc', 'r+'); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as writer:
        writer.stdout.readline()
        assert "trace.nc: is open for writing in another program" in cli("report", "out")[2]
        with pytest.raises(InputError, match="is open for writing"):
            cogloop.run(TABLES, out="out", resume=True)
        writer.communicate(b"\n")
    assert cli("report", "out")[0] == 0


def test_a_disk_without_locks_works_and_still_serves_one_command(cli, monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.ENOLCK, "No locks available")

    def open_unless_locking(file, name, *arguments, **keys):
        if isinstance(name, str | Path) and keys.get("locking") is not False:
            refuse()
        h5py_open(file, name, *arguments, **keys)

    h5py_open = h5py.File.__init__
    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    monkeypatch.setattr(h5py.File, "__init__", open_unless_locking)
    for _ in range(2):
        assert cogloop.run(TABLES, out="out", resume=True)["gaps/gap"].size == 4
    assert cli("report", "out")[0] == 0
    Path("out/saved-runs/in-use").touch()
    with pytest.raises(InputError, match=r"is in use .* delete .*in-use"):
        cogloop.run(TABLES, out="out", resume=True)


FILLING = """
import resource, signal, sys, toys, cogloop.cli.commands as commands, cogloop.cli.execution
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
sys.argv = "cogloop run s.toml --out out --resume".split()
commands.main()
"""


@pytest.mark.parametrize("share", [0.3, 0.97], ids=["probes", "analyses"])
def test_running_out_of_room_ends_in_one_message(tmp_path, monkeypatch, whole, share):
    """A limit on the size of files makes writing fail as a full disk does."""
    pytest.importorskip("resource")
    (tmp_path / "s.toml").write_text(cogloop.Scenario(TABLES).to_toml())
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    command = [sys.executable, "-B", "-c", FILLING, str(int(share * len(whole)))]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 2
    assert "Traceback" not in ended.stderr
    assert ended.stderr.splitlines()[-1].startswith("error: there is no room on the disk for out")
    assert len(list(tmp_path.glob("out/*/*.run.zip"))) == 2
    assert not list(tmp_path.glob("out/trace*"))
