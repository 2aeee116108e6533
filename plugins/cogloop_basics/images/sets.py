"""Stimuli that are images: your own, and MNIST."""

import zipfile
from collections import Counter
from pathlib import Path

import attrs
import numpy as np

from cogloop import (
    Array,
    InputError,
    Items,
    Stimulus,
    component,
    factorise,
    has_label,
    list_names,
    located,
    parameter,
    unless_damaged,
)
from cogloop_basics.downloads import data_folder, fetch
from cogloop_basics.images import archives, folders, pictures
from cogloop_basics.images.archives import Album

LABEL = "class"
FULL_SCALES = (1, 255, 65535)
MNIST_ADDRESS = "https://ossci-datasets.s3.amazonaws.com/mnist"
MNIST_SHA256 = {
    "train-images-idx3-ubyte.gz":
        "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
    "train-labels-idx1-ubyte.gz":
        "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
    "t10k-images-idx3-ubyte.gz":
        "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
    "t10k-labels-idx1-ubyte.gz":
        "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
}  # fmt: skip


@component
class _ImageSet(Stimulus):
    random = False

    classes: tuple[int | str, ...] = parameter(
        default=(), help="the classes to keep; by default, all are kept"
    )
    validation: int | None = parameter(
        default=None,
        at_least=1,
        help="this many images from the end of the training part replace the test part, so that "
        "you can choose settings without seeing the test images",
    )
    train_per_class: int | None = parameter(
        default=None,
        at_least=1,
        help="how many training images of each class to keep, from the first",
    )
    test_per_class: int | None = parameter(
        default=None, at_least=1, help="how many test images of each class to keep, from the first"
    )
    size: tuple[int, ...] = parameter(
        default=(),
        at_least=1,
        help="the height and width to resize to, or one number for both; by default, the "
        "commonest size",
    )
    grey: bool = parameter(default=False, help="whether colour images are turned grey")
    background: float = parameter(
        default=1.0, at_least=0, at_most=1, help="the grey level that replaces transparent pixels"
    )

    def validate(self) -> None:
        if len(self.size) > 2:
            raise InputError("must be a height and a width, or one number for both", "size")

    @property
    def _sides(self) -> tuple[int, ...]:
        """Height and width, if `size` gives them."""
        return (self.size * 2)[:2]

    def _from_albums(self, albums: list[Album], files: list[Path]) -> Items:
        """From a training album and, perhaps, a test album."""
        if len(shapes := {album.pixels.shape[1:] for album in albums}) > 1:
            problem = f"its training and test images differ in shape: {sorted(shapes)}"
            raise InputError(problem, file=str(files[0]))
        classes = np.concatenate([album.classes for album in albums])
        first_test = len(albums[0].pixels)
        rows, held_out = self._chosen(classes, np.arange(len(classes)) >= first_test)
        picks = rows[rows < first_test], rows[rows >= first_test] - first_test
        stored = np.concatenate([album.pixels[n] for album, n in zip(albums, picks, strict=False)])
        values = self._recoded(stored.reshape(*stored.shape[:3], -1))
        return Items(
            values, names=rows, labels={LABEL: classes[rows]}, held_out=held_out, files=tuple(files)
        )

    def _recoded(self, stored: Array) -> Array:
        largest = stored.max()
        levels = stored.dtype.kind != "f" or (largest > 1 and not (stored % 1).any())
        full = next((each for each in FULL_SCALES if levels and largest <= each), 1)
        values: Array = np.divide(stored, full, dtype=np.float32)
        if values.shape[-1] == 4:
            values = pictures.on_background(values, self.background)
        if self.grey:
            if values.shape[-1] not in (1, 3):
                raise InputError(f"needs red, green and blue, not {values.shape[-1]} channels")
            values = pictures.in_grey(values)
        if self.size:
            size = self._sides
            archives.check_size(len(values), (*size, values.shape[-1]))
            values = np.stack([pictures.resized(each, size) for each in values])
        return values

    def _chosen(self, classes: Array, held_out: Array) -> tuple[Array, Array]:
        """The rows to keep, and which of them form the test part."""
        rows = np.arange(len(classes))
        if self.validation:
            rows = rows[~held_out]
            if self.validation >= len(rows):
                raise InputError(f"leaves none of the {len(rows):,} training images", "validation")
            steps = np.diff(factorise(classes[rows])[1])
            if steps.any() and (steps >= 0).all():
                problem = "the images are in order of class, so the last ones are no fair sample"
                raise InputError(f"{problem}; use hold_out", "validation")
            held_out = np.arange(len(classes)) >= rows[-self.validation]
        if self.classes:
            with located("classes"):
                wanted = (folders.composed(c) if isinstance(c, str) else c for c in self.classes)
                rows = rows[has_label(classes[rows], tuple(wanted), "class")]
        kept = [
            rows[(classes[rows] == each) & (held_out[rows] == test)][:most]
            for each in np.unique(classes[rows])
            for test, most in ((False, self.train_per_class), (True, self.test_per_class))
        ]
        rows = np.sort(np.concatenate(kept))
        return rows, held_out[rows]


@component
class MNIST(_ImageSet):
    """60,000 training and 10,000 test images of handwritten digits, with the label `class`.

    From LeCun, Cortes and Burges. The files are downloaded once, into the folder that COGLOOP_DATA
    names or else the user's cache.
    """

    def generate(self, rng: np.random.Generator) -> Items:
        files = [
            fetch(f"mnist/{name}", f"{MNIST_ADDRESS}/{name}", digest)
            for name, digest in MNIST_SHA256.items()
        ]
        return self._from_albums(archives.read_idx_albums(files), files)


@component
class Images(_ImageSet):
    """Your own images, grey or colour, with values from 0 to 1 and the label `class`."""

    path: Path | None = parameter(
        default=None,
        help="a folder of IDX files under MNIST's names, an npz, or a folder or zip file with a "
        "subfolder of pictures for each class",
    )
    data_set: str | None = parameter(
        default=None,
        help="if there is no `path`, the name of a folder with your own copy of a data set; it is "
        "looked for in the folder that COGLOOP_DATA names, or else in your user cache",
    )
    test_share: float | None = parameter(
        default=None,
        above=0,
        at_most=0.5,
        help="the share of each class to draw as a test part, if the images have none and "
        "`hold_out` is not set",
    )
    novel_classes: bool = parameter(
        default=False, help="whether the test part may have classes that the training part lacks"
    )

    def validate(self) -> None:
        super().validate()
        if self.path is None and self.data_set is None:
            raise InputError("is missing: say which folder or file holds the images", "path")

    def generate(self, rng: np.random.Generator) -> Items:
        source = self.path or self._own_copy(str(self.data_set))
        items = self._read(source)
        if LABEL in items.labels and not (self.novel_classes or self.validation):
            with located(file=str(source)):
                self._check_test_classes(items.labels[LABEL], items.held_out)
        if self.test_share and self.hold_out is None and not items.held_out.any():
            return attrs.evolve(items, held_out=_share_of_each_class(items, self.test_share, rng))
        return items

    def _own_copy(self, name: str) -> Path:
        folder = data_folder() / name
        if not (folder.is_dir() and any(folder.iterdir())):
            raise InputError(
                f"there is no copy of {name} in {folder}, and cogloop cannot download one. Save "
                f"your own as {folder / name}.zip, or unpack it there: it needs the folders train "
                "and test, each with a subfolder of pictures for each class. Or set COGLOOP_DATA "
                f"to a folder that holds {name}, or stimulus.path to any other pictures"
            )
        return folder

    def _check_test_classes(self, classes: Array, held_out: Array) -> None:
        novel = np.setdiff1d(classes[held_out], classes[~held_out]).tolist()
        if novel:
            problem = (
                "the test pictures lie in no class's folder; sort them as the training pictures are"
                if novel == [""]
                else f"the test part has the classes {list_names(novel)}, "
                "which the training part lacks"
            )
            remedy = "If that is meant, say novel_classes = true"
            raise InputError(f"{problem}. {remedy}")

    def _read(self, source: Path) -> Items:
        if not source.exists():
            raise InputError(f"there is no file or folder {source}", "path")
        if source.is_dir() and (files := archives.idx_files(source)):
            return self._from_albums(archives.read_idx_albums(files), files)
        if packed := folders.zip_file(source):
            with unless_damaged("is damaged, or is not a zip file", packed):
                archive = zipfile.ZipFile(packed)
            with archive:
                return self._from_pictures(zipfile.Path(archive), packed)
        if source.is_file():
            return self._from_albums(archives.read_npz_albums(source), [source])
        return self._from_pictures(source)

    def _from_pictures(self, folder: folders.Entry, zip_file: Path | None = None) -> Items:
        found = folders.pictures_in(folder)
        paths, classes, held_out = (np.array(column) for column in zip(*found, strict=True))
        rows, held_out = self._chosen(classes, held_out)
        paths, classes = paths[rows].tolist(), classes[rows]
        size = self._sides or Counter(map(pictures.measure, paths)).most_common(1)[0][0]
        with located("size"):
            archives.check_size(len(paths), (*size, 1 if self.grey else 3))
        values = np.empty((len(paths), *size, 1), np.float32)
        for row, path in enumerate(paths):
            pixels = pictures.read_picture(path, self.background)
            pixels = pictures.in_grey(pixels) if self.grey else pixels
            if pixels.shape[-1] > values.shape[-1]:  # One picture in colour makes all so.
                values = values.repeat(3, axis=-1)
            values[row] = pictures.resized(pixels, size)
        inside = (Path(str(path)).relative_to(str(folder)) for path in paths)
        return Items(
            values,
            names=[folders.composed(path.as_posix()) for path in inside],
            labels={LABEL: classes} if any(classes) else {},
            held_out=held_out,
            files=(zip_file,) if zip_file else tuple(paths),
        )


def _share_of_each_class(items: Items, share: float, rng: np.random.Generator) -> Array:
    """Which items are drawn. A class of two or more gives at least one, and keeps at least one."""
    classes, drawn = items.labels.get(LABEL, np.zeros(len(items))), np.zeros(len(items), bool)
    for each in np.unique(classes):
        rows = rng.permutation(np.flatnonzero(classes == each))
        drawn[rows[1:][: max(1, round(share * len(rows)))]] = True
    return drawn
