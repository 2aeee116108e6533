"""Picture files, and the recoding that makes them alike."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from cogloop import Array, InputError, located, unless_damaged

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

    from cogloop_basics.images.folders import Entry

FORMATS = ("BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")
# ITU-R BT.601's weights for red, green and blue.
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
EXIF_ORIENTATION, QUARTER_TURNS = 0x0112, (5, 6, 7, 8)
TIFF_BITS, TIFF_PHOTOMETRIC, TIFF_SAMPLE_FORMAT = 258, 262, 339
WHITE_IS_ZERO, SIGNED = 0, 2


def measure(path: Entry) -> tuple[int, int]:
    """A picture's height and width when it is upright."""
    with _opened(path) as image:
        # The header's own record: `getexif` would decode a whole PNG to look for another.
        turned = "exif" in image.info and image.getexif().get(EXIF_ORIENTATION) in QUARTER_TURNS
        return image.size if turned else image.size[::-1]


def read_picture(path: Entry, background: float) -> Array:
    """Values from 0 to 1 over (y, x, channel), with one channel if the picture is all grey."""
    from PIL import ImageOps

    with _opened(path) as image:
        tags = getattr(image, "tag_v2", {})
        bits = _checked_depth(image, tags)
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):  # Pillow would clip these to 8 bits.
            full = 1 if image.mode == "F" else 2**bits - 1
            levels = np.asarray(image, np.float32)[..., None] / full
            if not 0 <= levels.min() <= levels.max() <= 1:
                raise InputError(
                    f"holds 32-bit values from {levels.min():g} to {levels.max():g}, so its full "
                    "scale is unknown; scale them from 0 to 1, or save it with 8 or 16 bits"
                )
            return 1 - levels if tags.get(TIFF_PHOTOMETRIC) == WHITE_IS_ZERO else levels
        rgba = np.asarray(image.convert("RGBA"))
    grey = (rgba[..., 1:3] == rgba[..., :1]).all()
    return on_background(rgba[..., [0, 3] if grey else slice(4)] / np.float32(255), background)


def _checked_depth(image: ImageFile, tags: Mapping[int, Any]) -> int:
    """The bits of each value, in a picture that can be read whole."""
    # A phone's JPEG (MPO) keeps previews as further frames.
    if image.format != "MPO" and (pages := getattr(image, "n_frames", 1)) > 1:
        raise InputError(f"has {pages} pages or frames; save each as a picture of its own")
    # Pillow shows the depth of a PNG or a PPM only in its decoder's arguments.
    deep = image.mode.startswith("I") or re.search(r";16B'|', \d{4,5}\)", str(image.tile[:1]))
    bits: int = max(tags.get(TIFF_BITS, [16 if deep else 8]))
    if bits > 8 and not image.mode.startswith(("I", "F")):
        raise InputError(
            f"has several channels of {bits} bits, of which only 8 could be read; save it with 8 "
            "bits, or put its values in an npz archive"
        )
    if image.mode != "F" and (bits > 16 or SIGNED in tags.get(TIFF_SAMPLE_FORMAT, ())):
        raise InputError(
            f"holds signed or 32-bit whole numbers ({bits} bits), so its full scale is unknown; "
            "save it with 8 or 16 bits, unsigned"
        )
    return bits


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
def _opened(path: Entry) -> Iterator[ImageFile]:
    from PIL import Image

    with (
        located(file=str(path)),
        unless_damaged("is damaged, is too large, or is not a picture"),
        path.open("rb") as file,  # Given a path, Pillow maps the file, and scrambles a turned TIFF.
        Image.open(file, formats=FORMATS) as image,
    ):
        yield image
