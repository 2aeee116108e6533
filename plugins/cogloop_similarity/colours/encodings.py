"""Laakso and Cottrell's four encodings of a spectrum, which stand for different sense organs."""

from abc import abstractmethod

import attrs
import numpy as np

from cogloop import Array, Arrays, InputError, Items, Transform, component, parameter

BITS = 8
TOP = 2**BITS - 1


@component
class _BandEncoding(Transform):
    full_scale: float = parameter(
        default=1.0,
        above=0,
        help="the value that stands for total reflectance, such as 100 for percentages",
    )

    @abstractmethod
    def encode(self, levels: Array) -> dict[str, Array]:
        """The units of each band, by the ending of their names, for levels from 0 to 255."""

    def recode(self, items: Items, statistics: Arrays) -> Items:
        if items.values.ndim != 2:
            raise InputError(f"takes spectra, not items of shape {items.values.shape[1:]}")
        if (outside := (items.values < 0) | (items.values > self.full_scale)).any():
            raise InputError(
                f"takes values from 0 to {self.full_scale:g}, but {items.locate(outside)}; "
                'set full_scale, or put "min-max" before it'
            )
        # The spectrophotometer's 12 bits, cut to 8.
        readings = np.rint(4096 * (items.values / self.full_scale)).astype(np.int64)
        units = self.encode(readings.clip(max=4095) // 16)
        return attrs.evolve(
            items,
            values=np.stack(list(units.values()), axis=-1, dtype=float).reshape(len(items), -1),
            features=[f"{band}{ending}" for band in items.features for ending in units],
        )


@component
class BinaryEncoding(_BandEncoding):
    """Codes each wavelength's level (0 to 255) in a spectrum as 8 bits, the highest first."""

    def encode(self, levels: Array) -> dict[str, Array]:
        return {f" bit {bit}": levels >> bit & 1 for bit in reversed(range(BITS))}


@component
class RealEncoding(_BandEncoding):
    """Codes each wavelength's level (0 to 255) in a spectrum as one unit from 0 to 1."""

    def encode(self, levels: Array) -> dict[str, Array]:
        return {"": levels / TOP}


@component
class GaussianEncoding(_BandEncoding):
    """Codes each wavelength's level (0 to 255) by several units, tuned to evenly spaced levels."""

    units: int = parameter(
        default=5, at_least=2, at_most=TOP + 1, help="the number of units for each wavelength"
    )
    width: float = parameter(
        default=32.0, above=0, help="the standard deviation of each unit's tuning curve, in levels"
    )

    def encode(self, levels: Array) -> dict[str, Array]:
        return {
            f" unit {number}": np.exp(-(((levels - centre) / self.width) ** 2) / 2)
            for number, centre in enumerate(np.linspace(0, TOP, self.units), start=1)
        }


@component
class SequentialEncoding(Transform):
    """Replaces an item's features with the digits of its number (from 1), each divided by 10."""

    digits: int | None = parameter(
        default=None,
        at_least=1,
        at_most=18,
        help="the number of digits; by default, as many as the last item needs",
    )

    def apply(self, items: Items, training: Items) -> Items:
        needed = len(str(len(items)))
        if self.digits and self.digits < needed:
            raise InputError(f"must be at least {needed}, for {len(items)} items", "digits")
        places = 10 ** np.arange(self.digits or needed)[::-1]
        numbers = np.arange(1, len(items) + 1)
        return attrs.evolve(
            items,
            values=numbers[:, None] // places % 10 / 10,
            features=[f"{place}s" for place in places],
            dims=("feature",),
        )
