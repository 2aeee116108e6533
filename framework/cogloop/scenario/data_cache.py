"""The data that runs share, with the hashes that its files had when they were read."""

from typing import NamedTuple

from cogloop.data.items import Items
from cogloop.data.records import TrialRecords
from cogloop.errors import located
from cogloop.fingerprint.files import sha256
from cogloop.scenario.experiment import Experiment

MOST_KEPT = 4


class Loaded(NamedTuple):
    items: Items
    records: TrialRecords | None
    hashes: dict[str, str]


class DataCache:
    """The data of the last few experiments, each for the seed last asked for."""

    def __init__(self) -> None:
        self.kept: list[tuple[object, int, Loaded]] = []

    def get(self, experiment: Experiment, seed: int) -> Loaded:
        wanted = (experiment.stimulus, experiment.trials), experiment.data_seed(seed)
        loaded = next((each[2] for each in self.kept if each[:2] == wanted), None)
        if loaded is None:
            self.put(experiment, seed, loaded := _load(experiment, seed))
        return loaded

    def put(self, experiment: Experiment, seed: int, loaded: Loaded) -> None:
        source = experiment.stimulus, experiment.trials
        others = [each for each in self.kept if each[0] != source]
        self.kept = [(source, experiment.data_seed(seed), loaded), *others][:MOST_KEPT]


def _load(experiment: Experiment, seed: int) -> Loaded:
    with located("stimulus"):
        items = experiment.stimulus.items(seed) if experiment.stimulus else None
    with located("trials"):
        records = experiment.trials.load(items) if experiment.trials else None
    items = records.items if records else items
    assert items is not None
    files = (*items.files, *(records.files if records else ()))
    return Loaded(items, records, {str(file): sha256(file) for file in files})
