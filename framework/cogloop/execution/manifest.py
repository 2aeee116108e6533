"""The identity of a result folder: the scenario, input files and code that made its runs."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, get_type_hints

import attrs

from cogloop.components.parameters import Origin
from cogloop.components.registry import registry
from cogloop.errors import InputError, list_names, unless_damaged
from cogloop.execution.job import key_stem
from cogloop.files import migration, storage
from cogloop.fingerprint.sources import DIGITS
from cogloop.scenario.experiment import Pairing
from cogloop.scenario.plan import Plan


@attrs.frozen(kw_only=True)
class Manifest:
    axes: list[str]
    seeds: list[int]
    titles: list[str]
    """The conditions that the trace holds. The folder may keep the runs of others."""
    conditions: dict[str, str]
    """Each condition's settings, by its title."""
    stored_as: dict[str, str]
    """Those settings as an earlier release wrote them. Its runs are named after these."""
    data: dict[str, str]
    """For each condition, one hash of its whole set of input files."""
    inputs: dict[str, str]
    """The hash of each input file, by which a message can say which has changed."""
    versions: dict[str, str]
    """Of packages and of source code. Where runs were made with several, all, joined by commas."""

    @staticmethod
    def of(plan: Plan) -> "Manifest":
        conditions = {str(condition): condition for condition in plan.conditions}
        return Manifest(
            axes=sorted(axis.name for axis in plan.axes),
            seeds=list(plan.seeds),
            titles=list(conditions),
            conditions={title: each.settings for title, each in conditions.items()},
            stored_as={},
            data={title: plan.data_hash(each.pairing) for title, each in conditions.items()},
            inputs=plan.input_hashes(),
            versions=plan.versions | registry().code(plan.classes),
        )

    @staticmethod
    def read(path: Path, plan: Plan) -> "Manifest":
        """With its settings as they would be written now, when components have more parameters."""
        with unless_damaged("is damaged; start again with --overwrite", path):
            saved = json.loads(path.read_bytes())
            storage.check_stamp(saved, "sweep", path)
            saved = migration.manifest(saved, (each.name for each in path.parent.iterdir()))
            types = get_type_hints(Manifest)
            found = Manifest(**{name: kind(saved[name]) for name, kind in types.items()})
            current = {condition.settings for condition in plan.conditions}
            origin = Origin(plan.scenario.origin.folder)
            for title, settings in found.conditions.items():
                if settings not in current:
                    with suppress(InputError):  # Then it is no condition of this plan.
                        pairing = Pairing.of(json.loads(settings), origin)
                        found.conditions[title] = pairing.settings(origin)
                        found.stored_as.setdefault(title, settings)
        return found

    def to_bytes(self) -> bytes:
        return json.dumps(storage.stamp("sweep") | attrs.asdict(self)).encode()

    def stored_stems(self, plan: Plan) -> dict[str, str]:
        """The key stems under which runs are stored, where they are not what they would be now."""
        stems = {}
        for condition in plan.conditions:
            if stored := self.stored_as.get(str(condition)):
                for probes in set(
                    map(condition.pairing.experiment.probes_at, range(len(plan.seeds)))
                ):
                    stems[key_stem(condition.settings, probes)] = key_stem(stored, probes)
        return stems

    def changed_study(self, now: "Manifest") -> str | None:
        """What has changed in the settings or the data. Seeds and sweep values may be added."""
        kept = {settings: title for title, settings in now.conditions.items()}
        for title, settings in self.conditions.items():
            if settings in kept:
                if not self._has_same_data(title, now, kept[settings]):
                    return _file_difference(self.inputs, now.inputs)
            elif title in now.conditions or (self.axes != now.axes and title in self.titles):
                successor = now.conditions.get(title) or next(iter(now.conditions.values()))
                return _difference(json.loads(settings), json.loads(successor), "")
        return None

    def changed_code(self, now: "Manifest") -> str | None:
        for name, version in now.versions.items():
            if version not in (before := self.versions.get(name, version)).split(", "):
                edited = re.fullmatch(f"[0-9a-f]{{{DIGITS}}}", version)
                cause = ", since its code has changed" if edited else ""
                return f"{name} was version {before} and is now {version}{cause}"
        return None

    def left_out(self, now: "Manifest") -> str | None:
        """The seeds or conditions that the trace would lose."""
        if seeds := sorted(set(self.seeds) - set(now.seeds)):
            counted = self.seeds == list(range(len(self.seeds)))
            earlier = f" of the earlier --seeds {len(self.seeds)}" if counted else ""
            return f"the seeds {list_names(seeds)}{earlier}"
        kept = set(now.conditions.values())
        titles = [title for title in self.titles if self.conditions[title] not in kept]
        return f"the conditions {list_names(titles)}" if titles else None

    def extended(self, now: "Manifest") -> "Manifest":
        versions = now.versions | self.versions
        for name, version in now.versions.items():
            if version not in versions[name].split(", "):
                versions[name] += f", {version}"
        stored = {self.conditions[title]: each for title, each in self.stored_as.items()}
        conditions = self.conditions | now.conditions
        return attrs.evolve(
            now,
            conditions=conditions,
            stored_as={t: stored[each] for t, each in conditions.items() if each in stored},
            data=self.data | now.data,
            versions=versions,
        )

    def _has_same_data(self, title: str, now: "Manifest", title_now: str) -> bool:
        if title in self.data:
            return self.data[title] == now.data[title_now]
        return sorted(self.inputs.values()) == sorted(now.inputs.values())


def _file_difference(before: dict[str, str], now: dict[str, str]) -> str:
    changes = {
        "has changed": [name for name in now if before.get(name, now[name]) != now[name]],
        "is gone": [name for name in before if name not in now],
        "is new": [name for name in now if name not in before],
    }
    for change, names in changes.items():
        if names:
            others = f", like {len(names) - 1} more" if names[1:] else ""
            return f"the input file {names[0]} {change}{others}"
    return "input files were moved or changed"


def _difference(before: Any, now: Any, key: str) -> str:
    if isinstance(before, dict) and isinstance(now, dict):
        for name in {**before, **now}:
            if before.get(name) != now.get(name):
                return _difference(before.get(name), now.get(name), f"{key}.{name}".lstrip("."))
        return "the order of its tables has changed"
    was, is_now = ("left out" if each is None else json.dumps(each) for each in (before, now))
    return f"{key} was {was} and is now {is_now}"
