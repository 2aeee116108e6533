"""DPAN beside the plain per-item version that the tests use as their oracle."""

from functools import partial

import numpy as np
from harness import agreement, operation_seconds, race, versus

import cogloop
from cogloop_basics import Subtract, Taxonomy
from cogloop_dpan import DPAN
from plain.dpan import dpan


def dogs_and_cats(items):
    return np.random.default_rng(0).permutation(Taxonomy().items().values)[:items].astype(float)


def noisy_copies(items, features):
    rng = np.random.default_rng(0)
    copies = rng.random((10, features)).round()[rng.integers(10, size=items)]
    return np.abs(copies - (rng.random(copies.shape) < 0.05))


def training(make, units, epochs):
    """Both are timed on shuffled epochs, and then checked on two in a fixed order."""
    tokens, rng = make(), np.random.default_rng(0)
    start = rng.uniform(0.4, 0.6, (units, tokens.shape[1]))
    learner = DPAN(units=units, settling="gradient")
    train = partial(cogloop.train, learner, tokens, inhibition=Subtract())

    def plain():
        return dpan(start, (each for _ in range(epochs) for each in rng.permutation(tokens)))

    ours, peer = race({"cogloop": partial(train, epochs=epochs), "plain NumPy": plain})
    model = train(epochs=2, order="fixed", start={"weights": start})
    check = agreement(model.arrays["weights"], dpan(start, np.tile(tokens, (2, 1)))[0], 1e-12)
    limit = ours.answer.arrays["wins"].sum() * 2 * start.size * operation_seconds()
    return versus(ours, peer, check=check, target=2, limit=limit)


def cases(options):
    for title, *settings in [
        ("5,000 x 36, 25 units, 8 epochs", partial(dogs_and_cats, 5000), 25, 8),
        ("200 x 36, 25 units, 8 epochs", partial(dogs_and_cats, 200), 25, 8),
        ("16 x 36, 25 units, 500 epochs", partial(dogs_and_cats, 16), 25, 500),
        ("2,000 x 400, 100 units, 4 epochs", partial(noisy_copies, 2000, 400), 100, 4),
    ]:
        yield title, partial(training, *settings)
