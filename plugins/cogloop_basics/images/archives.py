"""Images that come as arrays: IDX files, as MNIST's are, and npz archives."""

import gzip
import math
import struct
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

import numpy as np
from numpy.lib.npyio import NpzFile

from cogloop import Array, InputError, list_names, located, unless_damaged

MOST_PIXELS = 2048 * 2048
MOST_CELLS = 1 << 32
IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
IDX_NAMES = (
    ("train-images-idx3-ubyte", "train-labels-idx1-ubyte"),
    ("t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte"),
)
NPZ_NAMES: tuple[tuple[tuple[str, str], ...], ...] = (
    (("x_train", "y_train"), ("x_test", "y_test")),
    (("train_images", "train_labels"), ("test_images", "test_labels")),
    (("images", "labels"),),
    (("x", "y"),),
)


class Album(NamedTuple):
    """Images as they are stored, over (item, y, x) or (item, y, x, channel), and their classes."""

    pixels: Array
    classes: Array


def check_size(count: int, shape: tuple[int, ...]) -> None:
    if math.prod(shape[:2]) > MOST_PIXELS:
        raise InputError(f"images of {shape[0]} x {shape[1]} have more than {MOST_PIXELS:,} pixels")
    if count * math.prod(shape) > MOST_CELLS:
        size = " x ".join(map(str, shape))
        raise InputError(f"{count:,} images of {size} are more than {MOST_CELLS:,} values")


def idx_files(folder: Path) -> list[Path]:
    """Training images and labels and then, if it has them, test images and labels."""
    found = {
        file.name.lower().removesuffix(".gz").replace(".", "-"): file
        for file in sorted(folder.iterdir())
        if file.is_file()
    }
    present = [name for pair in IDX_NAMES for name in pair if name in found]
    needed = [*IDX_NAMES[0], *(IDX_NAMES[1] if set(IDX_NAMES[1]) & set(present) else ())]
    if present and (missing := [name for name in needed if name not in found]):
        raise InputError(
            f"has {list_names(present)}, but not {list_names(missing)}", file=str(folder)
        )
    return [found[name] for name in present]


def read_idx_albums(files: list[Path]) -> list[Album]:
    pairs = zip(files[::2], files[1::2], strict=True)
    return [_album(read_idx(images), read_idx(labels), images) for images, labels in pairs]


def read_idx(path: Path) -> Array:
    """The array in an IDX file, which is gzipped if its name ends in .gz."""
    return _read_idx(path.absolute(), path.stat().st_mtime_ns)


@lru_cache(maxsize=4)  # A sweep over subsets asks for the same four files at each point.
def _read_idx(path: Path, changed: int) -> Array:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    problem = "is damaged, or is not an IDX file"
    with located(file=str(path)), unless_damaged(problem), opener(path, "rb") as file:
        zero, kind, rank = struct.unpack(">HBB", file.read(4))
        if zero or kind not in IDX_TYPES or not 1 <= rank <= 4:
            raise InputError(problem)
        count, *shape = struct.unpack(f">{rank}I", file.read(4 * rank))
        check_size(count, tuple(shape))
        # Read what is there, not what the header says: a damaged one may ask for gigabytes.
        values, promised = np.frombuffer(file.read(), IDX_TYPES[kind]), count * math.prod(shape)
        if values.size != promised:
            raise InputError(
                f"is damaged: it has {values.size:,} values of the {promised:,} promised"
            )
        return values.reshape(count, *shape)


def read_npz_albums(path: Path) -> list[Album]:
    problem = (
        "is damaged, or is not an npz archive of numbers and text; IDX files go by their folder"
    )
    with (
        located(file=str(path)),
        unless_damaged(problem),
        path.open("rb") as file,
        NpzFile(file) as archive,
    ):
        keys = {key.lower(): key for key in archive}
        pairs = next((pairs for pairs in NPZ_NAMES if set(pairs[0]) <= set(keys)), None)
        if pairs is None:
            wanted = "; ".join(" and ".join(pairs[0]) for pairs in NPZ_NAMES)
            raise InputError(f"holds {list_names(keys.values())}, but needs one of: {wanted}")
        pairs = tuple(pair for pair in pairs if set(pair) & set(keys))
        for name in (name for pair in pairs for name in pair):
            if name not in keys:
                raise InputError(f"holds {list_names(keys.values())}, but not {name}")
            with ZipFile(file).open(f"{keys[name]}.npy") as member:
                np.lib.format.read_magic(member)
                count, *shape = np.lib.format.read_array_header_1_0(member)[0]
            check_size(count, tuple(shape))
        return [_album(archive[keys[x]], archive[keys[y]], path) for x, y in pairs]


def _album(pixels: Array, classes: Array, path: Path) -> Album:
    if pixels.ndim not in (3, 4) or not pixels.size or pixels.dtype.kind not in "biuf":
        problem = f"needs numbers over (item, y, x) or (item, y, x, channel), not {pixels.shape}"
        raise InputError(problem, file=str(path))
    if pixels.ndim == 4 and pixels.shape[3] > 4 >= pixels.shape[1]:
        problem = f"has the shape {pixels.shape}; put the channels last: (item, y, x, channel)"
        raise InputError(problem, file=str(path))
    if classes.size != len(pixels):
        problem = f"has {len(pixels):,} images, which need one class each, not {classes.shape}"
        raise InputError(problem, file=str(path))
    return Album(pixels, classes.ravel().astype(classes.dtype.newbyteorder("=")))
