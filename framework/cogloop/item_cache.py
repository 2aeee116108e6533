"""Items that runs share, with the hashes that their files had when they were read."""

from typing import NamedTuple

from cogloop.errors import located
from cogloop.fingerprint.files import sha256
from cogloop.interfaces.stimulus import Stimulus
from cogloop.items import Items

KEPT_STIMULI = 4


class Loaded(NamedTuple):
    items: Items
    hashes: dict[str, str]


class ItemCache:
    """The items of the last few stimuli, each for the seed last asked for."""

    def __init__(self) -> None:
        self.kept: list[tuple[Stimulus, int, Loaded]] = []

    def get(self, stimulus: Stimulus, seed: int) -> Loaded:
        for kept, kept_seed, loaded in self.kept:
            if kept == stimulus and kept_seed == stimulus.data_seed(seed):
                return loaded
        with located("stimulus"):
            items = stimulus.items(seed)
        loaded = Loaded(items, {str(file): sha256(file) for file in items.files})
        self.put(stimulus, seed, loaded)
        return loaded

    def put(self, stimulus: Stimulus, seed: int, loaded: Loaded) -> None:
        others = [each for each in self.kept if each[0] != stimulus]
        self.kept = [(stimulus, stimulus.data_seed(seed), loaded), *others][:KEPT_STIMULI]
