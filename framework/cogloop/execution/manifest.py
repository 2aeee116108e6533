"""What a folder's saved runs were made from, and whether a plan may add to them."""

import json
import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs

from cogloop import storage
from cogloop.errors import InputError, unless_damaged
from cogloop.execution.job import key_stem
from cogloop.scenario.experiment import Experiment
from cogloop.scenario.plan import LIBRARIES, Plan, settings_of
from cogloop.spec import Origin, conform

log = logging.getLogger("cogloop")


@attrs.frozen
class Manifest:
    axes: list[str]
    versions: dict[str, str]
    """Where runs were made with several versions of a package, all of them, joined by commas."""
    inputs: dict[str, str]
    conditions: dict[str, str]
    """Each condition's settings, by its title."""

    @staticmethod
    def of(plan: Plan) -> "Manifest":
        conditions = {str(condition): condition.settings for condition in plan.conditions}
        axes = sorted(axis.name for axis in plan.axes)
        return Manifest(axes, plan.versions, plan.input_hashes(), conditions)

    @staticmethod
    def read(path: Path) -> "Manifest":
        with unless_damaged("is damaged; start again with --overwrite", path):
            saved = json.loads(path.read_bytes())
            storage.check_stamp(saved, "sweep", path)
            tables = (
                {name: str(text) for name, text in saved[section].items()}
                for section in ("versions", "inputs", "conditions")
            )
            manifest = Manifest(saved["axes"], *tables)
            for settings in manifest.conditions.values():
                json.loads(settings)
        return manifest

    def to_bytes(self) -> bytes:
        return json.dumps(storage.stamp("sweep") | attrs.asdict(self)).encode()

    def restated(self, plan: Plan) -> tuple["Manifest", dict[str, str]]:
        """The conditions as they would be written now, and the new stem of each key that changes.

        A component may since have gained a parameter, which the saved runs had at its default.
        """
        origin = Origin(plan.scenario.origin.folder)
        current = {condition.settings for condition in plan.conditions}
        conditions, stems = dict(self.conditions), dict[str, str]()
        for title, settings in self.conditions.items():
            if settings not in current:
                with suppress(InputError):  # Then it is no condition of this plan.
                    experiment = conform(json.loads(settings), Experiment, origin)
                    conditions[title] = settings_of(experiment, origin)
                    stems |= dict(_stems(experiment, settings, conditions[title]))
        return attrs.evolve(self, conditions=conditions), stems

    def conflict(self, now: "Manifest") -> str | None:
        """What has changed that matters. Seeds and sweep values may come and go."""
        for name, number in now.versions.items():
            if name not in LIBRARIES and self.versions.get(name, number) != number:
                return f"{name} was version {self.versions[name]} and is now {number}"
        for name, digest in now.inputs.items():
            if self.inputs.get(name, digest) != digest:
                return f"the input file {name} has changed"
        kept = set(now.conditions.values())
        for title, settings in self.conditions.items():
            if settings not in kept and (title in now.conditions or self.axes != now.axes):
                successor = now.conditions.get(title) or next(iter(now.conditions.values()))
                return _difference(json.loads(settings), json.loads(successor), "")
        return None

    def extended(self, now: "Manifest") -> "Manifest":
        versions = now.versions | self.versions
        for name, number in now.versions.items():
            if number not in versions[name].split(", "):
                log.warning(
                    f"warning: the saved runs were made with {name} {versions[name]}, and the rest "
                    f"will use {number}; the trace records both"
                )
                versions[name] += f", {number}"
        inputs, conditions = self.inputs | now.inputs, self.conditions | now.conditions
        return Manifest(now.axes, versions, inputs, conditions)


def _stems(experiment: Experiment, old: str, new: str) -> Iterator[tuple[str, str]]:
    for place in {0, *(probe.first_seeds or 0 for probe in experiment.probes.values())}:
        probes = experiment.probes_at(place)
        if old != new:
            yield key_stem(old, probes), key_stem(new, probes)


def _difference(before: Any, now: Any, key: str) -> str:
    if isinstance(before, dict) and isinstance(now, dict):
        for name in {**before, **now}:
            if before.get(name) != now.get(name):
                return _difference(before.get(name), now.get(name), f"{key}.{name}".lstrip("."))
        return "the order of its tables has changed"
    was, is_now = ("left out" if each is None else json.dumps(each) for each in (before, now))
    return f"{key} was {was} and is now {is_now}"
