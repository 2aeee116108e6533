"""Plain data with arrays in it, as a zip file: quick, checksummed, and free of pickle.

Each part is two members: NAME.json, and NAME.bin with the bytes of its arrays.
"""

import io
import json
import math
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cogloop.errors import InputError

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
    try:
        with zipfile.ZipFile(
            io.BytesIO(source) if isinstance(source, bytes) else source
        ) as archive:
            if f"{name}.json" not in archive.namelist():
                return None
            return _decode(archive.read(f"{name}.json"), archive.read(f"{name}.bin"))
    except (zipfile.BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            "is damaged", file=str(source) if isinstance(source, Path) else ""
        ) from error


def is_intact(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except (OSError, EOFError, zipfile.BadZipFile):
        return False


def _encode(part: Any) -> tuple[str, bytes]:
    cells = io.BytesIO()

    def place(value: Any) -> dict[str, Any]:
        array = np.asarray(value)
        if array.dtype.hasobject:
            raise TypeError(f"only plain data and arrays can be saved, not {type(value).__name__}")
        reference = {ARRAY: [array.dtype.str, array.shape, cells.tell()]}
        cells.write(array.tobytes())
        return reference

    return json.dumps(part, default=place), cells.getvalue()


def _decode(text: bytes, cells: bytes) -> Any:
    def fetch(table: dict[str, Any]) -> Any:
        if ARRAY not in table:
            return table
        dtype, shape, offset = table[ARRAY]
        return np.frombuffer(cells, dtype, math.prod(shape), offset).reshape(shape).copy()

    return json.loads(text, object_hook=fetch)
