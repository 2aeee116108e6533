"""The Hopfield net beside the plain version that the tests use as their oracle."""

from functools import partial

import numpy as np
from harness import Check, Lap, operation_seconds, race, versus

import cogloop
from cogloop_hopfield import Hopfield, Prototypes
from plain import hopfield as plain

# Units, classes, tokens of each, and data sets.
NETS = [(36, 2, 6, 2), (100, 1, 50, 3), (400, 2, 50, 1), (731, 3, 3, 1)]
THESIS = Hopfield(rule="thermal", ties="on")
PLAIN_PROBES, PROBES = 100, 5000
once = partial(race, turns=1, seconds=0, warm_up=False)
briefly = partial(race, seconds=0.3)


def tokens_of(sizes, seed):
    return Prototypes(**sizes).items(seed).values.astype(float)


def laps(times):
    ours, theirs = np.mean(times, axis=0)
    return Lap("cogloop", ours), Lap("plain NumPy", theirs)


def training(sizes, seeds):
    """The two draw different noise, so they are compared by the features that they hold stable."""
    times, stable = [], []
    for seed in range(seeds):
        tokens = tokens_of(sizes, seed)
        (peer,) = once({"plain": partial(plain.train, tokens, np.random.default_rng(seed))})
        plain_weights, plain_epochs = peer.answer
        (ours,) = briefly({"cogloop": partial(cogloop.train, THESIS, tokens, seed=seed)})
        # Either may stop early. A scenario with the same seed repeats the run, and has its length.
        study = {"stimulus": {"kind": "prototypes", **sizes}, "learner": THESIS}
        epochs = cogloop.run(study | {"seeds": [seed]})["runs/epochs"].item()
        times.append((ours.seconds / epochs, peer.seconds / plain_epochs))
        both = (ours.answer.arrays["weights"], plain_weights)
        stable.append([np.mean(tokens @ weights.T * tokens > 0) for weights in both])
    our_share, their_share = np.mean(stable, axis=0)
    text = f"{our_share:.1%} of features stable, against {their_share:.1%}"
    check = Check(text, our_share > their_share - 0.01)
    limit = len(tokens) * 2 * plain_weights.size * operation_seconds()
    return versus(*laps(times), check=check, target=2, limit=limit)


def probing(sizes, seeds):
    times, differing = [], 0
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        model = cogloop.train(THESIS, tokens_of(sizes, seed), seed=seed)
        settle = partial(plain.settle, model.arrays["weights"])
        starts = rng.choice([-1.0, 1.0], (PROBES, sizes["units"]))
        (peer,) = once({"plain": partial(list, map(settle, starts[:PLAIN_PROBES]))})
        (ours,) = briefly({"cogloop": partial(model.respond, starts)})
        times.append((ours.seconds / PROBES, peer.seconds / PLAIN_PROBES))
        given = (ours.answer[name].values for name in ("settled", "steps", "state"))
        for expected, *outcome in zip(peer.answer, *given, strict=False):
            differing += not all(map(np.array_equal, outcome, expected))
    check = Check(f"{differing} differ" if differing else "identical", not differing)
    return versus(*laps(times), check=check, target=2)


def cases(options):
    for name, work in {"an epoch": training, "a probe": probing}.items():
        for units, classes, tokens, seeds in NETS:
            sizes = {"units": units, "classes": classes, "tokens": tokens}
            yield f"{name}, {units} units, {classes} x {tokens} tokens", partial(work, sizes, seeds)
