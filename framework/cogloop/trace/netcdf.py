"""Writing and opening trace.nc, with damage, a lock and a full disk each told for what it is.

HDF5 has no checksum for most of a file, and can loop for ever on a damaged one. So a trace ends
in a seal, the checksum of all before it. HDF5 ignores what follows the end of its data, and cuts
it off when it writes to the file. A trace that its owner has added to is therefore unsealed, like
one from release 0.2.0, and opens unchecked.
"""

from __future__ import annotations

import errno
import io
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from cogloop.errors import InputError, unless_damaged
from cogloop.files import storage

if TYPE_CHECKING:
    import xarray as xr

TRACE = "trace.nc"
SEAL = b"cogloop crc32 "
SEAL_BYTES = len(SEAL) + 8
CHUNK_BYTES = 1 << 20
END_OF_DATA = slice(40, 48)
"""Where the header of an HDF5 file of version 0, as h5py writes it, gives the file's length."""
HEADER = b"\x89HDF\r\n\x1a\n\0"


@contextmanager
def writing(path: Path) -> Iterator[Draft]:
    """Give a file to write a trace to. It is sealed, and then takes the place of `path`."""
    with storage.replacing(path) as draft:
        with Draft(draft) as file:
            try:
                yield file
            finally:
                file.require_room()
        with draft.open("r+b") as whole:
            whole.write(_seal(whole, draft.stat().st_size))


def open_trace(path: Path, *, just_written: bool = False) -> xr.DataTree:
    """Check a trace and open it. Arrays are read when they are used, until the tree is closed."""
    import xarray as xr

    if not path.is_file():
        raise InputError("no such file", file=str(path))
    with unless_damaged("is damaged, or is not a cogloop trace", path), ExitStack() as on_error:
        settings = require_readable(path)
        if not just_written and is_damaged(path):
            raise InputError(
                "is damaged: it no longer matches its checksum. Copy it again or, if its folder "
                "still has saved-runs, write it again with `cogloop run --resume`",
                file=str(path),
            )
        tree = xr.open_datatree(path, engine="h5netcdf", cache=False, driver_kwds=settings)
        on_error.enter_context(tree)
        storage.check_stamp(tree.attrs, "trace", path)
        for name in ("scenario", "versions", "input_sha256"):
            json.loads(tree.attrs[name])
        tree["runs/status"].load()
        on_error.pop_all()
    return tree


def is_sealed(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - SEAL_BYTES))
        return file.read().startswith(SEAL)


def is_damaged(path: Path) -> bool:
    size = path.stat().st_size
    with path.open("rb") as file:
        if is_sealed(path):
            return _seal(file, size - SEAL_BYTES) != file.read()
        header = file.read(END_OF_DATA.stop)
    # Something follows the data, but is no seal: the damage has hit the seal itself.
    beyond = size - int.from_bytes(header[END_OF_DATA], "little")
    return header.startswith(HEADER) and 0 < beyond <= SEAL_BYTES


def _seal(file: BinaryIO, length: int) -> bytes:
    """For the first `length` bytes, after which it leaves the file's position."""
    checksum = 0
    for start in range(0, length, CHUNK_BYTES):
        checksum = zlib.crc32(file.read(min(CHUNK_BYTES, length - start)), checksum)
    return SEAL + b"%08x" % checksum


def require_readable(path: Path) -> dict[str, Any]:
    """Refuse a file that another program is writing to. Gives what h5py needs on this disk."""
    import h5py

    try:
        h5py.File(path, "r").close()
    except OSError as error:
        if error.errno in storage.NO_LOCKS:
            return {"locking": False}
        if error.errno == errno.EAGAIN or "unable to lock" in str(error).lower():
            raise InputError(
                "is open for writing in another program; close it there", file=str(path)
            ) from error
        raise
    return {}


class Draft(io.FileIO):
    """Keeps a failure to write from HDF5, which would answer with tracebacks or a crash.

    Since HDF5 does not open the file itself, it also takes no lock, which some disks lack.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path, "w+")
        self.failure: OSError | None = None

    def require_room(self) -> None:
        """Call before HDF5 opens the draft again, which it does not survive if a write failed."""
        if self.failure:
            raise self.failure

    def write(self, content: Any) -> int:
        rest = memoryview(content).cast("B")
        length = len(rest)
        with self._noting_failure():
            while rest:
                rest = rest[os.write(self.fileno(), rest) :]
        return length

    def truncate(self, size: int | None = None) -> int:
        with self._noting_failure():
            return super().truncate(size)
        return 0

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = self.failure or error
