"""Picture files, and the recoding that makes them alike."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cogloop import Array, InputError, listed, unless_damaged

if TYPE_CHECKING:
    from PIL.Image import Image

FORMATS = ("BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")
SUFFIXES = ".bmp .gif .jfif .jpeg .jpg .pbm .pgm .png .ppm .tif .tiff .webp".split()  # noqa: SIM905
# ITU-R BT.601's weights for red, green and blue.
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
PART_NAMES = ("train", "training"), ("test", "testing", "val", "valid", "validation")
EXIF_ORIENTATION, QUARTER_TURNS = 0x0112, (5, 6, 7, 8)


class Picture(NamedTuple):
    path: Path
    label: str
    """The name of its class's folder; empty if there are no classes."""
    held_out: bool


def pictures_in(folder: Path) -> list[Picture]:
    """The pictures of a folder with a subfolder a class, or of its folders `train` and `test`."""
    found = [
        Picture(path, label, held_out=bool(number))
        for number, part in enumerate(_parts(folder))
        for label, paths in _by_class(part).items()
        for path in paths
    ]
    if not found:
        problem = f"holds no IDX files under MNIST's names, and no pictures ({listed(SUFFIXES)})"
        raise InputError(problem, file=str(folder))
    return found


def _parts(folder: Path) -> list[Path]:
    """The folder of the training part and, if there is one, that of the test part."""
    below = {each.name.lower(): each for each in _visible(folder) if each.is_dir()}
    training, test = ([below[name] for name in names if name in below] for names in PART_NAMES)
    if training and test:
        return [training[0], test[0]]
    # An unpacked archive often has one folder round the others, which is no class.
    wrappers = [each for each in below.values() if any(map(Path.is_dir, _visible(each)))]
    return _parts(wrappers[0]) if len(below) == len(wrappers) == 1 else [folder]


def _by_class(folder: Path) -> dict[str, list[Path]]:
    classes = {each.name: list(_walk(each)) for each in _visible(folder) if each.is_dir()}
    return classes if any(classes.values()) else {"": list(_walk(folder))}


def _walk(folder: Path) -> Iterator[Path]:
    for each in _visible(folder):
        if each.is_dir():
            yield from _walk(each)
        elif each.suffix.lower() in SUFFIXES:
            yield each


def _visible(folder: Path) -> list[Path]:
    return sorted(each for each in folder.iterdir() if not each.name.startswith((".", "__MACOSX")))


def measure(path: Path) -> tuple[int, int]:
    """A picture's height and width when it is upright."""
    with _opened(path) as image:
        # The header's own record: `getexif` would decode a whole PNG to look for another.
        turned = "exif" in image.info and image.getexif().get(EXIF_ORIENTATION) in QUARTER_TURNS
        return image.size if turned else image.size[::-1]


def read_picture(path: Path, background: float) -> Array:
    """Values from 0 to 1 over (y, x, channel), with one channel if the picture is all grey."""
    from PIL import ImageOps

    with _opened(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):  # Pillow would clip these to 8 bits.
            full = 1 if image.mode == "F" else 65535
            return np.asarray(image, np.float32)[..., None] / full
        rgba = np.asarray(image.convert("RGBA"))
    grey = (rgba[..., 1:3] == rgba[..., :1]).all()
    return on_background(rgba[..., [0, 3] if grey else slice(4)] / np.float32(255), background)


def on_background(pixels: Array, background: float) -> Array:
    """Without the last channel, which says how opaque each pixel is."""
    opacity = pixels[..., -1:]
    shown: Array = pixels[..., :-1] * opacity + background * (1 - opacity)
    return shown


def resized(pixels: Array, size: tuple[int, ...]) -> Array:
    """One image at another height and width, channel by channel so as to keep its precision."""
    from PIL import Image

    if pixels.shape[:2] == size:
        return pixels
    planes = (Image.fromarray(plane) for plane in np.moveaxis(pixels, -1, 0))
    height, width = size
    scaled = np.dstack(
        [np.asarray(each.resize((width, height), Image.Resampling.BILINEAR)) for each in planes]
    )
    return np.asarray(scaled.clip(pixels.min(), pixels.max()))


def in_grey(pixels: Array) -> Array:
    return pixels if pixels.shape[-1] == 1 else (pixels @ LUMA)[..., None].clip(max=pixels.max())


@contextmanager
def _opened(path: Path) -> Iterator[Image]:
    from PIL import Image

    with (
        unless_damaged("is damaged, is too large, or is not a picture", path),
        Image.open(path, formats=FORMATS) as image,
    ):
        yield image
