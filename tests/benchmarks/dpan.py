"""DPAN beside a plain per-item implementation, which costs what the thesis's listing costs.

The baseline has `dog_cat_tokens(n, rng)`, and a class `Dpan(rng, features, units)` with `w`
(feature, unit) and `episode(token)`.
"""

from functools import partial

import numpy as np
from harness import agreement, baseline, operation_seconds, race, versus

import cogloop
from cogloop_basics import Subtract
from cogloop_dpan import DPAN


def dogs_and_cats(plain, items):
    return plain["dog_cat_tokens"](items, np.random.default_rng(0))[0]


def noisy_copies(items, features):
    rng = np.random.default_rng(0)
    copies = rng.random((10, features)).round()[rng.integers(10, size=items)]
    return np.abs(copies - (rng.random(copies.shape) < 0.05))


def training(plain, make, units, epochs, target=None):
    """Both are timed on shuffled epochs, and then checked on one in a fixed order."""
    tokens, rng = make(), np.random.default_rng(0)
    learner = DPAN(units=units, settling="gradient")
    train = partial(cogloop.train, learner, tokens, inhibition=Subtract())
    net = partial(plain["Dpan"], rng, tokens.shape[1], units)
    (ours,) = race({"cogloop": partial(train, epochs=epochs)})
    (peer,) = race({"baseline": lambda: net().fit(tokens, epochs, rng)}, turns=1, warm_up=False)

    checked = net()
    model = train(epochs=2, order="fixed", start={"weights": checked.w.T})
    for token in np.tile(tokens, (2, 1)):
        checked.episode(token)
    check = agreement(model.arrays["weights"], checked.w.T, 1e-12)
    limit = ours.answer.arrays["wins"].sum() * 2 * checked.w.size * operation_seconds()
    return versus(ours, peer, check=check, target=target, limit=limit)


def cases(options):
    if not (plain := baseline(options)):
        return
    for title, make, *settings in [
        ("5,000 x 36, 25 units, 8 epochs", partial(dogs_and_cats, plain, 5000), 25, 8, 500),
        ("200 x 36, 25 units, 8 epochs", partial(dogs_and_cats, plain, 200), 25, 8),
        ("2,000 x 400, 100 units, 4 epochs", partial(noisy_copies, 2000, 400), 100, 4),
    ]:
        yield title, partial(training, plain, make, *settings)
