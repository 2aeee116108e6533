"""From the text of a scenario file, or of a `--set`, to plain data of a bounded depth."""

import datetime
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cogloop.components.parameters import WINDOWS_PATHS
from cogloop.errors import InputError, located

DATA_ENDINGS = (".csv", ".tsv", ".xlsx", ".npy", ".nc")
MOST_DEPTH = 50
TOO_DEEP = f"is nested too deeply; the limit is {MOST_DEPTH} levels"
# Found before parsing, since tomllib needs memory in the square of a dotted key's length.
LONG_KEY = re.compile(rf"""(\.[ \t]*+(["']?)[\w-]++\2[ \t]*+){{{MOST_DEPTH}}}""")


def read_toml(path: Path) -> dict[str, Any]:
    if path.suffix.casefold() in DATA_ENDINGS:
        raise InputError('is no scenario; data goes in the `path` of a stimulus of kind "table"')
    try:
        return _parsed(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError("is not UTF-8 text; save it as UTF-8") from error
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"is not valid TOML: {error}{_advice(str(error))}") from error


def parse_setting(text: str) -> tuple[str, Any]:
    """Read KEY=VALUE. The value is TOML, or else a bare word."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not key:
        raise InputError(f"--set takes KEY=VALUE, such as learner.units=40, not {text!r}")
    key = key.replace('"', "")
    try:
        with located(key):
            return key, _parsed(f"value = {value}")["value"]
    except InputError:
        raise
    except ValueError:
        return key, value


def plain(value: Any, depth: int = 0) -> Any:
    """Tables and lists, if they are not too deep. A date or time is taken as its text."""
    if depth > MOST_DEPTH:
        raise InputError(TOO_DEEP)
    if isinstance(value, Mapping):
        return {key: plain(each, depth + 1 + str(key).count(".")) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each, depth + 1) for each in value]
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else value


def _parsed(text: str) -> dict[str, Any]:
    if LONG_KEY.search(text):
        raise InputError(TOO_DEEP)
    try:
        return dict(plain(tomllib.loads(text)))
    except RecursionError:
        raise InputError(TOO_DEEP) from None


def _advice(complaint: str) -> str:
    if complaint.startswith(("Unescaped", "Invalid hex")):
        return f"; {WINDOWS_PATHS}"
    if complaint.startswith("Invalid value"):
        return "; text needs straight quotes, and true and false are in lower case"
    return ""
