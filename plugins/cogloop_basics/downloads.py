"""Named data sets: fetched once, pinned by hash."""

import os
from pathlib import Path

from cogloop import InputError, sha256

RETRIES = 3


def data_folder() -> Path:
    """The folder that COGLOOP_DATA names, or else the user's cache."""
    import pooch

    return Path(os.environ.get("COGLOOP_DATA") or pooch.os_cache("cogloop")).expanduser()


def fetch(name: str, url: str, digest: str) -> Path:
    """The file `name` under the data folder, downloaded from `url` unless it is there."""
    import pooch

    path = data_folder() / name
    if path.is_file() and sha256(path) == digest:
        return path

    def download(address: str, draft: str, _: object) -> None:
        Path(draft).unlink()  # pooch makes it private. Made anew, it has the usual permissions.
        pooch.HTTPDownloader()(address, draft, None)

    source = pooch.Pooch(
        path.parent, "", {path.name: f"sha256:{digest}"}, {path.name: url}, retry_if_failed=RETRIES
    )
    try:
        return Path(source.fetch(path.name, downloader=download))
    except (OSError, ValueError) as error:
        state = "is not the published file" if path.exists() else "is missing"
        raise InputError(
            f"{path} {state}, and downloading it {_outcome(error)}. Save {url} there, or set "
            f"COGLOOP_DATA to a folder that holds {name}"
        ) from error


def _outcome(error: OSError | ValueError) -> str:
    if (response := getattr(error, "response", None)) is not None:
        return f"failed (the server answered {response.status_code} {response.reason})"
    if isinstance(error, OSError):
        return f"failed ({error.strerror or type(error).__name__})"
    return "gave another file"
