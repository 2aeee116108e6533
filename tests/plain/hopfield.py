"""The Hopfield net of the thesis's chapter 4. Weights lie over (receiver, sender)."""

from itertools import islice, pairwise

import numpy as np

GRID = 2**32
"""Steps are rounded to multiples of 1 / GRID, as cogloop's are, so that sums are exact."""


def thermal_epoch(weights, tokens, rate, temperature, noise, factor, self_connections=False):
    """Change the weights by equation 4.3, and count the tokens that the net got wrong."""
    mistakes = 0
    for x, added in zip(tokens, noise, strict=True):
        h = weights @ x + added
        y = np.where(h >= 0, 1, -1)
        if (x != y).any():
            mistakes += 1
            step = np.rint(2 * rate * np.exp(-np.abs(h) / temperature) * GRID) / GRID
            weights += np.outer((x - y) / 2, x) * (step if factor == "sender" else step[:, None])
            if not self_connections:
                np.fill_diagonal(weights, 0)
    return mistakes


def train(tokens, rng, epochs=500):
    """The weights, and how many epochs it took. A faultless epoch is the last."""
    units = tokens.shape[1]
    weights = rng.random((units, units)) * (1 - np.eye(units))
    for epoch in range(epochs):
        rate, noise = 1 / (1 + 100 * epoch / epochs), rng.normal(0, units / 10, tokens.shape)
        shuffled = rng.permutation(tokens)
        if not thermal_epoch(weights, shuffled, rate, 128 * rate + 1, noise, "sender"):
            break
    return weights, epoch + 1


def states(weights, state, ties="on", order=None, product=np.matmul):
    """The start, and the state after each step, for ever. With no `order`, all update at once."""
    while True:
        yield state
        state = state.copy()
        for units in [slice(None)] if order is None else order:
            h = product(weights[units], state)
            tied = {"on": 1, "off": -1, "keep": state[units]}[ties]
            state[units] = np.where(h == 0, tied, np.sign(h))


def settle(weights, start, max_steps=1000):
    """Whether it reaches a fixed point, the steps that changed the state, and the last state."""
    for step, (before, after) in enumerate(islice(pairwise(states(weights, start)), max_steps)):
        if np.array_equal(before, after):
            return True, step, after
    return False, max_steps, after
