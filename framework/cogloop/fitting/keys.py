"""Which keys a fit searches, and between which bounds."""

from collections.abc import Iterator, Mapping
from typing import Any, get_args

from cogloop.components.parameters import Spec, parameters
from cogloop.errors import InputError, located, unknown_name
from cogloop.fitting.space import Range, Shares, Space, Values
from cogloop.scenario.experiment import Pairing
from cogloop.scenario.fit import Fit


class FreeKeys:
    """The free keys of one model. A key that only another model of the sweep has is left out."""

    def __init__(self, fit: Fit, pairing: Pairing, features: int) -> None:
        agent, self.features = pairing.agent, features
        roots = {
            name: getattr(each, name)
            for each in (pairing.experiment, agent)
            for name in parameters(type(each))
        }
        roots["choice"] = agent.choice_rule if agent.chooses else agent.choice
        self.found = {key: (value, field) for key, value, field in _walk(roots, "", None)}
        self.lists: list[str] = []
        """The keys whose elements are fitted, and which a scenario must be given whole."""
        fitted_roots = ("learner.", "choice.") if agent.learner.fits_choice else ("learner.",)
        usual = [
            k
            for k, (_, f) in self.found.items()
            if k.startswith(fitted_roots) and f and f.metadata.get("fit")
        ]
        groups = self._groups(fit)
        named = fit.bounds() or dict.fromkeys(usual, ())
        self.unknown = [
            key for key in (*named, *fit.fixed, *sum(groups, ())) if not self._exists(key)
        ]
        parts: list[Range | Shares] = [self._shares(g) for g in groups if all(map(self._exists, g))]
        for key, bounds in named.items():
            if self._exists(key) and key not in (*fit.fixed, *sum(groups, ())):
                with located(f"keys.{key}"):
                    parts.append(self._part(key, bounds))
        self.space = Space(tuple(part for part in parts if part.size))

    @property
    def given(self) -> Values:
        """The scenario's own values, which are one of the starts."""
        values = {key: self.found.get(key, (None,))[0] for key in self.space.keys}
        return {key: value for key, value in values.items() if isinstance(value, int | float)}

    def all_start_with(self, prefixes: tuple[str, ...]) -> bool:
        return all(key.startswith(prefixes) for key in self.space.keys)

    def refusal(self, key: str) -> InputError:
        numbers = [
            name for name, (value, _) in self.found.items() if not isinstance(value, Spec | Mapping)
        ]
        return InputError(
            f"is not a parameter of the runs: {unknown_name('key', key, numbers)}", f"keys.{key}"
        )

    def _exists(self, key: str) -> bool:
        return key in self.found or isinstance(
            self.found.get(key.rpartition(".")[0], (0,))[0], dict
        )

    def _groups(self, fit: Fit) -> list[tuple[str, ...]]:
        """Names that are not lists, written side by side, make one group."""
        names = [each for each in fit.sum_to_one if isinstance(each, str)]
        lists = [name for name in names if isinstance(self.found.get(name, (0,))[0], tuple)]
        groups = [each for each in fit.sum_to_one if isinstance(each, tuple)]
        loose = tuple(name for name in names if name not in lists)
        return [*groups, *((name,) for name in lists), *filter(None, [loose])]

    def _shares(self, group: tuple[str, ...]) -> Shares:
        if len(group) > 1:
            return Shares(group)
        value = self.found[group[0]][0]
        if not isinstance(value, tuple):
            raise InputError(
                f"{group[0]} is one number, so it has nothing to sum with", "sum_to_one"
            )
        self.lists.append(group[0])
        return Shares(tuple(f"{group[0]}.{n}" for n in range(len(value) or self.features)))

    def _part(self, key: str, bounds: tuple[float, ...]) -> Range | Shares:
        value, field = self.found.get(key, (1.0, None))
        metadata = field.metadata if field else {}
        if metadata.get("fit") == "shares" and not bounds:
            return self._shares((key,))
        limits = metadata.get("bounds", {})
        low, high = bounds or metadata.get("fit") or (limits.get("at least"), limits.get("at most"))
        if low is None or high is None:
            raise InputError("has no usual bounds; give its [low, high]")
        types = (get_args(field.type) or (field.type,)) if field else (type(value),)
        return Range(key, float(low), float(high), whole=int in types and float not in types)


def _walk(value: Any, key: str, field: Any) -> Iterator[tuple[str, Any, Any]]:
    """Every dotted key, with its value and its declaration if it is a parameter."""
    yield key, value, field
    fields = parameters(type(value)) if isinstance(value, Spec) else {}
    inner = {name: getattr(value, name) for name in fields}
    if isinstance(value, Mapping | tuple):
        inner = (
            dict(value) if isinstance(value, Mapping) else {str(n): v for n, v in enumerate(value)}
        )
    for name, each in inner.items():
        yield from _walk(each, f"{key}.{name}".lstrip("."), fields.get(name))
