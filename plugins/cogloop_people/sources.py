"""Where people's data are published. Each file is downloaded once, and pinned by its hash."""

from __future__ import annotations

import warnings
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cogloop_basics.downloads import fetch

if TYPE_CHECKING:
    import pandas as pd

HOST = "https://raw.githubusercontent.com"
CATLEARN = f"{HOST}/ajwills72/catlearn/cc8b192cf12d04cf3f873568b168f5190b4fad2c/data"
SIX_PROBLEMS = f"{HOST}/ajwills72/sixproblems/3b850a8d7989ef6805dcfaf62e15449a1dd4a3ea/data"
COGNITIVE_MODELS = (
    f"{HOST}/JanaJarecki/cognitivemodels/a5d779981ec45aeef363f6101d954048f616835b/data"
)
VISUAL_CATEGORIZATION = (
    f"{HOST}/harishbalakrishnan3/Visual-Categorization/"
    "28c5fc4695fca931bb2a49697cf1776dae1e8259/datasets"
)


class DataFile(NamedTuple):
    """A table in a CSV file, or in one of R's."""

    folder: str
    name: str
    sha256: str
    prefix: str = ""
    """Goes before the name of the local copy."""

    def path(self) -> Path:
        return fetch(f"human/{self.prefix}{self.name}", f"{self.folder}/{self.name}", self.sha256)

    def table(self) -> pd.DataFrame:
        return _read(self.path()).copy()


@cache  # The largest takes seconds to read.
def _read(path: Path) -> pd.DataFrame:
    import pandas as pd
    import rdata

    if path.suffix == ".csv":
        return pd.read_csv(path)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Missing constructor")  # A tibble is read as a table.
        table: pd.DataFrame = rdata.read_rda(path)[path.stem]
    return table.rename(columns=str)
