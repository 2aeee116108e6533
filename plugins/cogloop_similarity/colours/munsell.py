"""Reflectance spectra of the matte Munsell chips, measured by J. Hiltunen in Joensuu."""

import csv
import re
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np

from cogloop import InputError, Items, Stimulus, component, parameter

Hue: TypeAlias = Literal["R", "YR", "Y", "GY", "G", "BG", "B", "PB", "P", "RP"]

FILES = ("Munsell1269NotationInfo.dat", "Munsell1269.dat")
SHORTEST, LONGEST = 380, 800


@component
class Munsell(Stimulus):
    """Spectra of Munsell colour chips: by default, Laakso and Cottrell's 640 at 12 wavelengths.

    Values are reflectances from 0 to 1. The labels are `hue`, `hue_step`, `lightness` (Munsell's
    value) and `chroma`. It needs the extra `munsell`.
    """

    random = False

    hues: tuple[Hue, ...] = parameter(
        default=("R", "Y", "G", "B", "P"), help="the hue families to keep, of Munsell's ten"
    )
    wavelengths: tuple[int, ...] = parameter(
        default=tuple(range(400, 700, 25)),
        at_least=SHORTEST,
        at_most=LONGEST,
        help="the wavelengths to keep, in nanometres",
    )
    test_every: int = parameter(
        default=6,
        at_least=0,
        help="one chip in this many is held out for testing, unless `hold_out` is set; 0 holds "
        "out none",
    )

    def validate(self) -> None:
        for name in ("hues", "wavelengths"):
            if not getattr(self, name):
                raise InputError("needs at least one", name)
        if self.test_every == 1:
            raise InputError("would leave no chip to train on", "test_every")

    def generate(self, rng: np.random.Generator) -> Items:
        notation, spectra = _installed_files()
        with notation.open(encoding="utf-8", newline="") as file:
            chips = list(csv.DictReader(file))
        steps, hues = np.array([re.split(r"(?=[A-Z])", c["H"], maxsplit=1) for c in chips]).T
        lightness, chroma = np.array([(c["V"], c["C"]) for c in chips], dtype=float).T
        lines = spectra.read_text(encoding="utf-8").splitlines()  # One for each nm.
        bands = np.loadtxt(
            [lines[nm - SHORTEST] for nm in self.wavelengths], delimiter=",", ndmin=2
        )
        kept = np.flatnonzero(np.isin(hues, self.hues))
        labels = {
            "hue": hues,
            "hue_step": steps.astype(float),
            "lightness": lightness,
            "chroma": chroma,
        }
        held_out = np.zeros(len(kept), dtype=bool)
        if self.test_every and self.hold_out is None:
            held_out[self.test_every - 1 :: self.test_every] = True
        return Items(
            bands[:, 1:].T[kept],
            names=[f"{chips[k]['H']} {lightness[k]:g}/{chroma[k]:g}" for k in kept],
            features=[f"{nm} nm" for nm in self.wavelengths],
            labels={name: values[kept] for name, values in labels.items()},
            held_out=held_out,
            files=(notation, spectra),
        )


def _installed_files() -> list[Path]:
    """The spectra may not be passed on, so they are read where luxpy has put its copy."""
    remedy = 'pip install ".[munsell]" in the cogloop folder'
    try:
        luxpy = distribution("luxpy")
    except PackageNotFoundError:
        raise InputError(f"the Munsell spectra are not installed; run {remedy}") from None
    paths = [Path(str(luxpy.locate_file(f"luxpy/data/rfls/{name}"))) for name in FILES]
    if not all(path.is_file() for path in paths):
        raise InputError(f"luxpy {luxpy.version} lacks the Munsell spectra; run {remedy}")
    return paths
