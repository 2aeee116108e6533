"""Folders of pictures: which belong to which class, and which to the test part."""

import unicodedata
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TypeAlias

from cogloop import InputError, list_names

SUFFIXES = ".bmp .gif .jfif .jpeg .jpg .pbm .pgm .png .ppm .tif .tiff .webp".split()  # noqa: SIM905
PART_NAMES = ("train", "training"), ("test", "testing", "val", "valid", "validation")

Entry: TypeAlias = Path | zipfile.Path
"""A file or a folder, on disk or inside a zip file."""


class Picture(NamedTuple):
    path: Entry
    label: str
    """The name of its class's folder; empty if there are no classes."""
    held_out: bool


def zip_file(path: Path) -> Path | None:
    """The zip file that a path names, or that is a folder's only source of pictures."""
    entries = _visible(path) if path.is_dir() else [path]
    sources = [each for each in entries if each.is_dir() or _suffix(each) in (*SUFFIXES, ".zip")]
    alone = len(sources) == 1 and sources[0].is_file() and _suffix(sources[0]) == ".zip"
    return Path(str(sources[0])) if alone else None


def pictures_in(folder: Entry) -> list[Picture]:
    """The pictures of a folder with a subfolder a class, or of its folders `train` and `test`."""
    found: list[Picture] = []
    spellings: dict[str, tuple[str, Entry]] = {}
    for number, part in enumerate(_parts(folder)):
        for name, paths in _by_class(part):
            # A class keeps the spelling that it has in the training part.
            label, first_in = spellings.setdefault(name.strip().casefold(), (name, part))
            if label != name and first_in == part:
                problem = f"has the folders {label!r} and {name!r}; merge them, or rename one"
                raise InputError(problem, file=str(part))
            found += [Picture(path, label, held_out=bool(number)) for path in paths]
    if not found:
        problem = (
            f"holds no IDX files under MNIST's names, and no pictures ({list_names(SUFFIXES)})"
        )
        raise InputError(problem, file=str(folder))
    return found


def _parts(folder: Entry) -> list[Entry]:
    """The folder of the training part and, if there is one, that of the test part."""
    below = {each.name.lower(): each for each in _visible(folder) if each.is_dir()}
    training, test = ([below[name] for name in names if name in below] for names in PART_NAMES)
    if training and test:
        return [training[0], test[0]]
    # An unpacked archive often has one folder round the others, which is no class.
    wrappers = [each for each in below.values() if any(e.is_dir() for e in _visible(each))]
    return _parts(wrappers[0]) if len(below) == len(wrappers) == 1 else [folder]


def _by_class(folder: Entry) -> list[tuple[str, list[Entry]]]:
    below = [(composed(each.name), list(_walk(each))) for each in _visible(folder) if each.is_dir()]
    return [(name, paths) for name, paths in below if paths] or [("", list(_walk(folder)))]


def _walk(folder: Entry) -> Iterator[Entry]:
    for each in _visible(folder):
        if each.is_dir():
            yield from _walk(each)
        elif _suffix(each) in SUFFIXES:
            yield each


def _suffix(file: Entry) -> str:
    return file.suffix.lower()


def _visible(folder: Entry) -> list[Entry]:
    visible = (each for each in folder.iterdir() if not each.name.startswith((".", "__MACOSX")))
    # Paths would sort in one way on Windows, and in another where accents are stored apart.
    return sorted(visible, key=lambda each: (composed(each.name), each.name))


def composed(name: str) -> str:
    """With each accented letter as one character, which is how people type it."""
    return unicodedata.normalize("NFC", name)
