"""Plain data with arrays in it, as a zip file: quick, checksummed, and free of pickle.

Each part is two members: NAME.json, and NAME.bin with the bytes of its arrays.
"""

import io
import json
import math
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from cogloop.errors import InputError, unless_damaged

ARRAY = "\0array"


def pack(parts: Mapping[str, Any]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, part in parts.items():
            text, cells = _encode(part)
            archive.writestr(f"{name}.json", text)
            archive.writestr(f"{name}.bin", cells)
    return packed.getvalue()


def unpack(source: Path | bytes, name: str) -> Any:
    """One part, or None if there is none of that name."""
    file = io.BytesIO(source) if isinstance(source, bytes) else source
    with (
        unless_damaged("is damaged", source if isinstance(source, Path) else ""),
        zipfile.ZipFile(file) as archive,
    ):
        if not _holds(archive, name):
            return None
        return _decode(archive.read(f"{name}.json"), archive.read(f"{name}.bin"))


def unpack_all(path: Path) -> dict[str, Any]:
    with zipfile.ZipFile(path) as archive:
        names = [
            name.removesuffix(".json") for name in archive.namelist() if name.endswith(".json")
        ]
    return {name: unpack(path, name) for name in names}


def is_intact(path: Path, name: str) -> bool:
    """Whether a file holds this part, and all its checksums are right."""
    with suppress(InputError), unless_damaged("is damaged"), zipfile.ZipFile(path) as archive:
        return _holds(archive, name) and archive.testzip() is None
    return False


def _holds(archive: zipfile.ZipFile, name: str) -> bool:
    # We compress nothing, so what is read is never larger than the file.
    plain = all(each.compress_type == zipfile.ZIP_STORED for each in archive.infolist())
    return plain and f"{name}.json" in archive.namelist()


def _encode(part: Any) -> tuple[str, bytes]:
    cells: list[Any] = []
    ends = [0]

    def place(value: Any) -> dict[str, Any]:
        array = np.asarray(value)
        if array.dtype.hasobject:
            raise TypeError(f"only plain data and arrays can be saved, not {type(value).__name__}")
        cells.append(array.ravel().view(np.uint8) if array.nbytes else b"")
        ends.append(ends[-1] + array.nbytes)
        return {ARRAY: [array.dtype.str, array.shape, ends[-2]]}

    return json.dumps(part, default=place), b"".join(cells)


def _decode(text: bytes, cells: bytes) -> Any:
    def fetch(table: dict[str, Any]) -> Any:
        if ARRAY not in table:
            return table
        dtype, shape, offset = table[ARRAY]
        return np.frombuffer(cells, dtype, math.prod(shape), offset).reshape(shape).copy()

    return json.loads(text, object_hook=fetch)
