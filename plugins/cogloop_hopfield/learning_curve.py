"""Settling from each token just before the thermal rule learns it, in one compiled loop."""

from cogloop import Array, jit, tight
from cogloop_hopfield.rules import Annealing, Pool, thermal
from cogloop_hopfield.settling import Dynamics, Net, Outcomes, round_row, rounded, settle_each


class Settling:
    """Gathers the outcomes of a block's tokens, which may be learned in several pools."""

    def __init__(self, weights: Array, tokens: Array, dynamics: Dynamics, path_steps: int) -> None:
        self.net, self.dynamics, self.earlier = rounded(weights), dynamics, weights.copy()
        self.outcomes, self.done = Outcomes.at(tokens, path_steps), 0

    def before_each_trial(
        self, weights: Array, pool: Pool, rows: Array, annealing: Annealing, draws: Array
    ) -> int:
        """`thermal`, with the net settling before each of its trials."""
        outcomes = Outcomes(*(each[self.done :] for each in self.outcomes))
        self.done += len(rows)
        lesson = weights, pool, rows, annealing, draws
        return settle_and_learn(self.net, self.dynamics, outcomes, self.earlier, lesson)


@jit
def settle_and_learn(
    net: Net,
    dynamics: Dynamics,
    outcomes: Outcomes,
    earlier: Array,
    lesson: tuple[Array, Pool, Array, Annealing, Array],
) -> int:
    (weights, pool, rows, annealing, draws), mistakes = lesson, 0
    state, period, steps, path = outcomes
    for trial in range(len(rows)):
        one = slice(trial, trial + 1)
        settle_each(net, dynamics, Outcomes(state[one], period[one], steps[one], path[one]))
        if thermal(weights, pool, rows[one], annealing, draws[one]):
            mistakes += 1
            round_what_changed(net, earlier)
    return mistakes


@tight
def round_what_changed(net: Net, earlier: Array) -> None:
    """A mistake changes only the weights to the units that were wrong."""
    for i in range(len(earlier)):
        changed = False
        for j in range(len(earlier)):
            changed |= net.weights[i, j] != earlier[i, j]
            earlier[i, j] = net.weights[i, j]
        if changed:
            round_row(net, i)
