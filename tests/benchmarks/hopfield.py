"""The Hopfield net beside a plain implementation, which costs what the thesis's listing costs.

The baseline has a class `Hopfield(units, rng)` with `w` (receiver, sender), `fit(tokens)`, which
gives the epochs run, and `probe(start)`, which gives whether it settled, its steps and its last
state, first.
"""

from functools import partial

import numpy as np
from harness import Check, Lap, baseline, operation_seconds, race, versus

import cogloop
from cogloop_hopfield import Hopfield, Prototypes

# Units, classes, tokens of each, data sets, and the targets for training and probing.
NETS = [
    (36, 2, 6, 2, None, None),
    (100, 1, 50, 3, 25, 700),
    (400, 2, 50, 1, 25, 60),
    (731, 3, 3, 1, None, None),
]
THESIS = Hopfield(rule="thermal", ties="on")
PLAIN_PROBES, PROBES = 100, 5000
once = partial(race, turns=1, seconds=0, warm_up=False)
briefly = partial(race, seconds=0.3)


def tokens_of(sizes, seed):
    return Prototypes(**sizes).items(seed).values.astype(float)


def laps(times):
    ours, theirs = np.mean(times, axis=0)
    return Lap("cogloop", ours), Lap("baseline", theirs)


def training(plain, sizes, seeds, target):
    """The two draw different noise, so they are compared by the features that they hold stable."""
    times, stable = [], []
    for seed in range(seeds):
        tokens = tokens_of(sizes, seed)
        net = plain["Hopfield"](sizes["units"], np.random.default_rng(seed))
        (peer,) = once({"baseline": partial(net.fit, tokens)})
        (ours,) = briefly({"cogloop": partial(cogloop.train, THESIS, tokens, seed=seed)})
        # Either may stop early. A scenario with the same seed repeats the run, and has its length.
        study = {"stimulus": {"kind": "prototypes", **sizes}, "learner": THESIS}
        epochs = cogloop.run(study | {"seeds": [seed]})["runs/epochs"].item()
        times.append((ours.seconds / epochs, peer.seconds / peer.answer))
        both = (ours.answer.arrays["weights"], net.w)
        stable.append([np.mean(tokens @ weights.T * tokens > 0) for weights in both])
    our_share, their_share = np.mean(stable, axis=0)
    text = f"{our_share:.1%} of features stable, against {their_share:.1%}"
    check = Check(text, our_share > their_share - 0.01)
    limit = len(tokens) * 2 * net.w.size * operation_seconds()
    return versus(*laps(times), check=check, target=target, limit=limit)


def probing(plain, sizes, seeds, target):
    times, differing = [], 0
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        model = cogloop.train(THESIS, tokens_of(sizes, seed), seed=seed)
        net = plain["Hopfield"](sizes["units"], rng)
        net.w, starts = model.arrays["weights"], rng.choice([-1.0, 1.0], (PROBES, sizes["units"]))
        (peer,) = once({"baseline": partial(list, map(net.probe, starts[:PLAIN_PROBES]))})
        (ours,) = briefly({"cogloop": partial(model.respond, starts)})
        times.append((ours.seconds / PROBES, peer.seconds / PLAIN_PROBES))
        given = (ours.answer[name].values for name in ("settled", "steps", "state"))
        for expected, *outcome in zip(peer.answer, *given, strict=False):
            differing += not all(map(np.array_equal, outcome, expected))
    check = Check(f"{differing} differ" if differing else "identical", not differing)
    return versus(*laps(times), check=check, target=target)


def cases(options):
    if not (plain := baseline(options)):
        return
    for number, (name, work) in enumerate({"an epoch": training, "a probe": probing}.items()):
        for units, classes, tokens, seeds, *targets in NETS:
            sizes = {"units": units, "classes": classes, "tokens": tokens}
            title = f"{name}, {units} units, {classes} x {tokens} tokens"
            yield title, partial(work, plain, sizes, seeds, targets[number])
