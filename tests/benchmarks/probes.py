"""What ordinary probes add to a run."""

from functools import partial

import numpy as np
from harness import Row, duration, flagged, race

import cogloop

MOST = 0.1
TAXONOMY = {"kind": "taxonomy", "seed": 0}


def weights(**schedule):
    return {"kind": "state", "variable": "weights", **schedule}


def overhead(study, probes, most=MOST):
    """Both record the last weights, which must not depend on the other probes."""
    bare, probed = (study | {"probes": {"end": weights(), **more}} for more in ({}, probes))
    cogloop.run(probed | {"training": {"epochs": 1}})
    runs = {"bare": partial(cogloop.run, bare), "probed": partial(cogloop.run, probed)}
    bare, probed = race(runs, turns=5, warm_up=False)
    extra = probed.seconds / bare.seconds - 1
    met = extra <= most
    same = np.array_equal(*(lap.answer["end/weights"] for lap in (bare, probed)))
    cells = {
        "without probes": duration(bare.seconds),
        "with": duration(probed.seconds),
        "added": flagged(f"{extra:+,.0%}", met),
        "target, at most": f"{most:.0%}",
        "weights": flagged("identical" if same else "different", same),
    }
    return Row(cells, met, same)


def cases(options):
    winners = {"kind": "response", "variable": "winner"}
    curve = {"kind": "mean-response", "variable": "mismatch", "every": 1}
    dpan = {
        "stimulus": TAXONOMY,
        "learner": {"kind": "dpan", "settling": "gradient", "max_winners": 2},
        "inhibition": "subtract",
        "training": {"epochs": 600},
    }
    yield (
        "DPAN: weights every 5 epochs, a learning curve, and winners at the end",
        partial(overhead, dpan, {"w": weights(every=5), "curve": curve, "winners": winners}),
    )
    som = {"stimulus": TAXONOMY, "learner": "som", "training": {"epochs": 1500}}
    yield (
        "SOM: weights every 5 epochs, and errors and winners at the end",
        partial(overhead, som, {"w": weights(every=5), "e": "som-errors", "winners": winners}),
    )
    hopfield = {
        "stimulus": {"kind": "prototypes", "units": 400, "classes": 4, "tokens": 50},
        "learner": {"kind": "hopfield", "rule": "thermal"},
        "training": {"epochs": 1000},
    }
    mistakes = {"kind": "state", "variable": "mistakes", "every": 1}
    yield (
        "Hopfield net: mistakes every epoch, weights every 100, and responses at the end",
        partial(overhead, hopfield, {"m": mistakes, "w": weights(every=100), "r": "response"}),
    )
    small = {"stimulus": "prototypes", "learner": hopfield["learner"], "training": {"epochs": 50}}
    yield (
        "a small Hopfield net: a learning curve, for which it settles on every trial",
        partial(overhead, small, {"curve": curve}, 4),
    )
