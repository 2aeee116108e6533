"""Named data sets: fetched once, pinned by hash."""

import os
from pathlib import Path

from cogloop import InputError, sha256


def fetch(name: str, url: str, digest: str) -> Path:
    """The file `name` under the data folder, downloaded from `url` unless it is there."""
    import pooch

    path = Path(os.environ.get("COGLOOP_DATA") or pooch.os_cache("cogloop")).expanduser() / name
    if path.is_file() and sha256(path) == digest:
        return path
    try:
        return Path(pooch.retrieve(url, f"sha256:{digest}", path.name, path.parent))
    except (OSError, ValueError) as error:
        state = "is not the published file" if path.exists() else "is missing"
        cause = "gave another file" if isinstance(error, ValueError) else "failed"
        raise InputError(
            f"{path} {state}, and downloading it {cause} ({type(error).__name__}). Save {url} "
            f"there, or set COGLOOP_DATA to a folder that holds {name}"
        ) from error
