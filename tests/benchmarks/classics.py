"""A trial of each standard model, beside one of ALCOVE in plain NumPy, on the six types."""

import runpy
from functools import partial
from pathlib import Path

import numpy as np
from harness import Check, race, versus

import cogloop
from cogloop_basics import Shepard
from cogloop_classics import (
    GCM,
    Alcove,
    Exit,
    Prototype,
    Rational,
    ReadOut,
    RescorlaWagner,
    Sustain,
)

TRIALS = 256
PLAIN = Path(__file__).parents[1] / "plain/alcove.py"
VALUES = {"specificity": 6, "scale": 2, "attention_rate": 0.5, "weight_rate": 0.05}
MODELS = {
    "GCM": (GCM(), 5),
    "prototype": (Prototype(), 5),
    "Rescorla-Wagner": (RescorlaWagner(), 5),
    "configural cues": (RescorlaWagner(configural=True), 5),
    "ALCOVE": (Alcove(), 5),
    "ALCOVE with background noise": (Alcove(background_noise=True), 5),
    "SUSTAIN": (Sustain(), 5),
    "rational, local MAP": (Rational(), 5),
    "rational, 20 particles": (Rational(particles=20), None),
    "EXIT": (Exit(), 5),
    "read-out of DPAN": (ReadOut(learner="dpan"), None),
    "read-out of a SOM": (ReadOut(learner="som"), None),
    "read-out of a Hopfield net": (ReadOut(learner="hopfield"), None),
    "read-out of a dense Hopfield net": (ReadOut(learner="dense-hopfield"), None),
}


def six_runs():
    """The items and classes of one learner of each type."""
    rng = np.random.default_rng(0)
    for number in range(1, 7):
        items = Shepard(type=number).generate(rng)
        rows = np.concatenate([rng.permutation(8) for _ in range(TRIALS // 8)])
        yield items.values[rows], items.classes("category")[1][rows]


def a_trial(learner, target):
    runs, alcove = list(six_runs()), runpy.run_path(PLAIN)["alcove"]
    items, classes = map(np.concatenate, zip(*runs, strict=True))
    trials = cogloop.Trials.of(items, feedback=classes, restart=np.arange(len(items)) % TRIALS == 0)
    learner = learner.changed(target="category")
    (trials.stage,) = learner.stages(1, TRIALS)
    laps = race(
        {
            "cogloop": partial(cogloop.simulate, learner, trials, wanted=["strengths"]),
            "plain ALCOVE": lambda: [alcove(*run, **VALUES) for run in runs],
        },
        seconds=0.5,
    )
    ours, plain = (lap._replace(seconds=lap.seconds / len(items)) for lap in laps)
    right = (ours.answer[0]["strengths"].argmax(axis=1) == classes)[:TRIALS].mean()
    check = Check(f"{right:.0%} right on type I", right > 0.6)
    return versus(ours, plain, check=check, target=target)


def cases(options):
    for title, (learner, target) in MODELS.items():
        yield f"a trial: {title}", partial(a_trial, learner, target)
