"""The text files of SOM_PAK (Kohonen, Hynninen, Kangas and Laaksonen), which SOM Toolbox shares.

The first line gives the number of features and, in a codebook, the lattice, its columns, its rows
and the neighbourhood. Each further line is a vector, with x for a missing value, and then labels.
"""

from __future__ import annotations

import math
import re
import sys
import textwrap
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote, unquote

import attrs
import numpy as np

from cogloop import (
    Array,
    InputError,
    Items,
    Model,
    NoInhibition,
    Stimulus,
    as_items,
    component,
    factorise,
    located,
    parameter,
)
from cogloop_som.learner import SOM
from cogloop_som.measures import as_som

if TYPE_CHECKING:
    import pandas as pd

COUNT = re.compile(r"0{0,9}[1-9][0-9]{0,17}")
LATTICES = {"rect": "rect", "hexa": "hex"}
NEIGHBOURHOODS = {"gaussian": "gaussian", "bubble": "bubble", "cutgauss": "cut-gaussian"}
# SOM_PAK takes these for comments. The first is SOM Toolbox's line of feature names; the second
# keeps their spaces, so that a codebook still fits the table that it was trained on.
NAMES, QUOTED_NAMES, TOROIDAL, CUT = "#n", "#quoted", "#toroidal", "#cutgauss"
LONGEST_LINE = 9_998
"""In bytes. SOM_PAK 3.1 has room for 10,000, with the line's end."""


class Contents(NamedTuple):
    header: list[str]
    comments: dict[str, list[str]]
    values: Array
    labels: list[list[str]]

    @property
    def features(self) -> Array:
        quoted, count = self.comments.get(QUOTED_NAMES, []), self.values.shape[1]
        names = list(map(unquote, quoted)) or self.comments.get(NAMES, [])
        return np.array(names) if len(set(names)) == len(names) == count else np.arange(count)

    def label(self, nth: int) -> list[str]:
        return [words[nth] if nth < len(words) else "" for words in self.labels]


@component
class SomPak(Stimulus):
    """Your own items, from a data file in the format of Kohonen's program SOM_PAK.

    The words after each vector become the labels `label`, `label_2` and so on.
    """

    random = False

    path: Path = parameter(help="the file, relative to the scenario")

    def generate(self, rng: np.random.Generator) -> Items:
        try:
            return attrs.evolve(
                as_items(read_data(self.path), allow_missing=True), files=(self.path,)
            )
        except InputError as error:
            raise InputError(f"{self.path.name}: {error.problem}", "path") from error


def read_data(path: str | PathLike[str]) -> pd.DataFrame:
    """A row an item. Missing values are NaN, and labels are further levels of the index."""
    import pandas as pd

    contents = _read(Path(path))
    frame = pd.DataFrame(contents.values, columns=contents.features).rename_axis("item")
    levels = [
        pd.Index(contents.label(nth), name=f"label_{nth + 1}" if nth else "label")
        for nth in range(max(map(len, contents.labels)))
    ]
    return frame.set_index(list(levels), append=True) if levels else frame


def write_data(items: Any, path: str | PathLike[str], *, long_lines: bool = False) -> None:
    """Write an array, DataFrame or DataArray. Text names and labels follow each vector."""
    checked = as_items(items, allow_missing=True)
    values = checked.values.astype(np.float64, copy=False)
    if values.ndim != 2:
        raise InputError(f"SOM_PAK takes vectors, not items of shape {values.shape[1:]}")
    names = [checked.names] if checked.names.dtype.kind == "U" else []
    labels = [*names, *checked.labels.values()]
    _write(Path(path), [], checked.features, values, labels, [], long_lines)


def read_codebook(path: str | PathLike[str]) -> Model:
    """A trained map. If its units have labels, it predicts each one's first."""
    contents = _read(Path(path))
    with located(file=str(path)):
        learner = _described(contents)
        units, features = contents.values.shape
        if units != learner.grid.units:
            raise InputError(f"the first line calls for {learner.grid.units} units, not {units}")
        if (gaps := ~np.isfinite(contents.values).all(axis=1)).any():
            raise InputError(f"unit {gaps.argmax()} lacks a weight")
        learner.check(Items(contents.values))
    state, classes = learner.state_with(contents.values), np.arange(0)
    if any(contents.labels):
        classes, codes = factorise(np.array(contents.label(0)))
        learner = learner.changed(target="label")
        state["label_weights"] = (codes[:, None] == np.arange(len(classes))).astype(float)
    return Model(
        learner=learner,
        inhibition=NoInhibition(),
        arrays=state,
        shape=(features,),
        features=contents.features,
        classes=classes,
        seed=0,
    )


def write_codebook(model: Model, path: str | PathLike[str], *, long_lines: bool = False) -> None:
    """Write a map's weights. If it has a target, each unit is labelled with its strongest class."""
    som, state = as_som(model.learner), model.arrays
    lattice = {ours: theirs for theirs, ours in LATTICES.items()}[som.lattice]
    cut = som.neighbourhood == "cut-gaussian"  # SOM_PAK lacks it, so it travels in a comment.
    header = [lattice, str(som.cols), str(som.rows), "gaussian" if cut else som.neighbourhood]
    labels = [model.classes[state["label_weights"].argmax(axis=1)]] if som.target else []
    comments = [TOROIDAL] * som.toroidal + [CUT] * cut
    _write(Path(path), header, model.features, state["weights"], labels, comments, long_lines)


def _described(contents: Contents) -> SOM:
    match [word.lower() for word in contents.header]:
        case [_, lattice, cols, rows, shape] if (
            lattice in LATTICES
            and shape in NEIGHBOURHOODS
            and COUNT.fullmatch(cols)
            and COUNT.fullmatch(rows)
        ):
            return SOM().changed(
                rows=int(rows),
                cols=int(cols),
                lattice=LATTICES[lattice],
                neighbourhood=NEIGHBOURHOODS["cutgauss" if CUT in contents.comments else shape],
                toroidal=TOROIDAL in contents.comments,
            )
    given = " ".join(contents.header)
    raise InputError(f'a codebook starts like "5 hexa 12 8 gaussian", not "{given}"')


def _read(path: Path) -> Contents:
    with located(file=str(path)):
        try:
            with path.open(encoding="utf-8-sig") as file:
                return _parse(file)
        except OSError as error:
            raise InputError(f"cannot be read ({error.strerror})") from error
        except UnicodeDecodeError as error:
            raise InputError("is not text in ASCII or UTF-8") from error


def _parse(lines: Iterable[str]) -> Contents:
    header: list[str] = []
    comments: dict[str, list[str]] = {}
    vectors, labels = [], []
    for number, words in enumerate(map(str.split, lines), start=1):
        if not words:
            continue
        if words[0].startswith("#"):
            comments.setdefault(words[0], []).extend(words[1:])
        elif header:
            vectors.append(_vector(words, int(header[0]), number))
            labels.append(words[int(header[0]) :])
        elif COUNT.fullmatch(words[0]):
            header = words
        else:
            raise InputError(f"line {number} must give the number of features, not {words[0]!r}")
    if not vectors:
        raise InputError("holds no vectors")
    return Contents(header, comments, np.array(vectors), labels)


def _vector(words: list[str], features: int, line: int) -> Array:
    if len(words) < features:
        raise InputError(f"line {line} has {len(words)} values, not {features}")
    for word in words[features:]:
        if word.startswith(("weight=", "fixed=")):
            raise InputError(f"line {line} has {word}, which is not supported; remove it")
    try:
        return np.array([math.nan if word == "x" else float(word) for word in words[:features]])
    except ValueError as error:
        raise InputError(f"line {line}: {error}") from error


def _write(
    path: Path,
    header: list[str],
    features: Array,
    values: Array,
    labels: Sequence[Array],
    comments: Sequence[str],
    long_lines: bool,
) -> None:
    room = sys.maxsize if long_lines else LONGEST_LINE
    lines = [" ".join([str(values.shape[1]), *header])]
    if features.dtype.kind == "U":
        lines += _comment(NAMES, map(_word, features), room)
        if any(name != _word(name) for name in features):
            lines += _comment(QUOTED_NAMES, map(quote, features), room)
    lines += comments
    lines += (_line(vector, words, room) for vector, *words in zip(values, *labels, strict=True))
    if (longest := max(len(line.encode()) for line in lines)) > room:
        raise InputError(
            f"{len(features):,} features need lines of {longest:,} characters, and SOM_PAK reads "
            f"at most {room:,}; long_lines=True writes a file for cogloop or SOM Toolbox",
            file=str(path),
        )
    with path.open("w", encoding="utf-8", newline="\n") as file:
        print(*lines, sep="\n", file=file)


def _comment(mark: str, words: Iterable[str], room: int) -> list[str]:
    text = " ".join(words)
    if len(f"{mark} {text}".encode()) <= room:
        return [f"{mark} {text}"]
    # A character takes at most 4 bytes.
    parts = textwrap.wrap(text, room // 5, break_long_words=False, break_on_hyphens=False)
    return [f"{mark} {part}" for part in parts]


def _line(vector: Array, labels: list[Any], room: int) -> str:
    """Values are exact if there is room. If not, they have six digits, as SOM_PAK's own do."""
    while labels and not str(labels[-1]):
        labels.pop()
    for style in ("", "g"):
        cells = " ".join(format(value, style) for value in vector.tolist()).replace("nan", "x")
        line = " ".join([cells, *map(_word, labels)])
        if len(line.encode()) <= room:
            break
    return line


def _word(text: object) -> str:
    return "_".join(str(text).split()) or "-"
