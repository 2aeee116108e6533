"""Matrices from MATLAB files: plain arrays, cells, or the RSA toolbox's structures."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from cogloop import Array, InputError, list_names, unknown_name, unless_damaged

SESSION = re.compile(r"\s*\|\s*Session:?\s*\d+", re.IGNORECASE)


def matlab_matrices(path: Path, variable: str | None) -> Any:
    """One variable of the file, in a form that `evaluate` takes."""
    from scipy.io import loadmat, matlab

    with unless_damaged("is damaged, or is not a MATLAB file"):
        if matlab.matfile_version(path)[0] > 1:
            raise InputError("is in MATLAB's format 7.3; save it again with the option -v7")
        stored = {name: each for name, each in loadmat(path).items() if not name.startswith("__")}
    if variable is None and len(stored) != 1:
        raise InputError(f'has the variables {list_names(stored)}; choose with variable = "NAME"')
    if variable is not None and variable not in stored:
        raise InputError(unknown_name("variable", variable, stored))
    values = stored[variable or next(iter(stored))]
    if fields := getattr(values.dtype, "names", None):
        if "RDM" not in fields:
            raise InputError(f"holds structures with {list_names(fields)}, but no field RDM")
        return _by_name(values.ravel())
    return list(map(np.squeeze, values.ravel())) if values.dtype == object else values.squeeze()


def _by_name(structures: Array) -> dict[Any, Array]:
    """The toolbox names a matrix "REGION | SUBJECT | Session: N". Sessions are averaged, since
    two scans of one person are not two subjects."""
    sessions: dict[Any, dict[str, Array]] = {}
    for number, structure in enumerate(structures):
        named = "name" in structure.dtype.names and structure["name"].size
        name = str(structure["name"].item()) if named else str(number)
        own = sessions.setdefault(SESSION.sub("", name), {})
        if name in own:
            raise InputError(f"has more than one matrix named {name!r}")
        own[name] = structure["RDM"].squeeze()
    with unless_damaged("has a subject whose sessions are not matrices of one size"):
        return {
            name: np.mean([*own.values()], axis=0, dtype=float) for name, own in sessions.items()
        }
