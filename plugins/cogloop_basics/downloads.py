"""Named data sets: fetched once, pinned by hash."""

import os
from pathlib import Path

from cogloop import InputError


def fetch(name: str, url: str, sha256: str) -> Path:
    """The file `name` under the data folder, downloaded from `url` unless it is there."""
    import pooch

    path = Path(os.environ.get("COGLOOP_DATA") or pooch.os_cache("cogloop")).expanduser() / name
    try:
        return Path(pooch.retrieve(url, f"sha256:{sha256}", path.name, path.parent))
    except (OSError, ValueError) as error:
        state = "is not the published file" if path.exists() else "is missing"
        cause = "gave another file" if isinstance(error, ValueError) else "failed"
        raise InputError(
            f"{path} {state}, and downloading it {cause} ({type(error).__name__}). Save {url} "
            f"there, or set COGLOOP_DATA to a folder that holds {name}"
        ) from error
