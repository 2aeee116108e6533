"""Probes that record a learner's state and responses as they are."""

from typing import Any

from cogloop import (
    Arrays,
    InputError,
    Items,
    Learner,
    Moment,
    Observer,
    Probe,
    ScheduledObserver,
    Variable,
    Variables,
    component,
    parameter,
    unknown_name,
)


def pick(names: str | tuple[str, ...], declared: Variables, what: str) -> dict[str, Variable]:
    """The declarations that a probe's `variable` names, or all of them if it names none."""
    for name in _several(names):
        if name not in declared:
            raise InputError(unknown_name(what, name, declared), "variable")
    return {name: declared[name] for name in _several(names) or declared}


@component
class State(Probe):
    """Records what the learner has learned, such as its weights."""

    variable: str | tuple[str, ...] = parameter(
        default=(), help="the arrays to record; by default, all are recorded"
    )

    def declare(self, learner: Learner, items: Items) -> Variables:
        state = learner.declare_state()
        picked = pick(self.variable, state, "state variable")
        dims = {dim for variable in picked.values() for dim in variable.dims}
        return picked | {n: v for n, v in state.items() if v.coordinate and set(v.dims) <= dims}

    def observe(self, moment: Moment) -> Arrays:
        return moment.model.arrays


@component
class Response(Probe):
    """Presents items without learning, and records the responses."""

    variable: str | tuple[str, ...] = parameter(
        default=(),
        help="the responses to record; by default, the learner's usual ones, which leave out the "
        "activity of image layers",
    )

    def declare(self, learner: Learner, items: Items) -> Variables:
        names = self.variable or learner.usual_responses()
        picked = pick(names, learner.declare_responses(), "response")
        return {name: variable.over("item") for name, variable in picked.items()}

    def observe(self, moment: Moment) -> Arrays:
        names = _several(self.variable) or moment.model.learner.usual_responses()
        return moment.model.with_classes(moment.model.responses(moment.items.values, names))


@component
class TrialRecord(Observer):
    """Records the response on every trial as it happens, with the trial's item and labels."""

    by_trial = True

    variable: str | tuple[str, ...] = parameter(help="the responses to record")

    def validate(self) -> None:
        if not self.variable:
            raise InputError("needs at least one response", "variable")

    def declare(self, learner: Learner, items: Items) -> Variables:
        picked = pick(self.variable, learner.declare_responses(), "response")
        return {name: variable.over("trial") for name, variable in picked.items()}

    def follows(self) -> tuple[str, ...]:
        return _several(self.variable)

    def observe(self, moment: Moment) -> Arrays:
        return moment.model.with_classes(moment.notes)


@component
class MeanResponse(ScheduledObserver):
    """Records a response's mean over the trials since it last recorded: a learning curve."""

    variable: str = parameter(help="the response to average")

    def validate(self) -> None:
        super().validate()
        if self.variable == "prediction":
            raise InputError("is a class, which has no mean; try the probe `accuracy`", "variable")

    def declare(self, learner: Learner, items: Items) -> Variables:
        return pick(self.variable, learner.declare_responses(), "response")

    def follows(self) -> tuple[str, ...]:
        return (self.variable,)

    def observe(self, moment: Moment) -> dict[str, Any]:
        return {self.variable: moment.notes[self.variable].mean(axis=0)}


def _several(names: str | tuple[str, ...]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else names
