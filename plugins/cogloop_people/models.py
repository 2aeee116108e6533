"""The two kinds of experiment, and the models that usually take part in each."""

from typing import Any

from cogloop import BatteryExperiment, component

Models = dict[str, dict[str, Any]]

SEARCH = {"restarts": 2, "evaluations": 250, "intervals": False}
"""A shorter search than a single fit's, since a battery makes over a thousand."""
CHOICES = {"choices": {"kind": "trial-choices"}}

STANDARD: Models = {
    "gcm": {"learner": "gcm"},
    "prototype": {"learner": "prototype"},
    "rescorla-wagner": {"learner": "rescorla-wagner"},
    "configural-cue": {"learner": {"kind": "rescorla-wagner", "configural": True, "rate": 0.02}},
    "alcove": {"learner": "alcove"},
    "alcove-noise": {"learner": {"kind": "alcove", "background_noise": True}},
    "sustain": {"learner": "sustain"},
    "rational": {"learner": "rational"},
    "exit": {"learner": "exit"},
}
THESIS: Models = {
    "dpan": {"kind": "dpan", "rate": 0.1},
    "som": {"kind": "som", "rows": 3, "cols": 3, "training": "online", "init": "uniform"},
    "hopfield": {"kind": "hopfield", "rule": "hebbian", "ties": "on"},
}
READ_OUT_KEYS = ["learner.rate", "learner.decisiveness"]


@component
class CategoryLearning(BatteryExperiment):
    """An experiment in which people learn the label `category` from feedback."""

    target = "category"

    def models(self) -> Models:
        read_outs: Models = {
            name: {"learner": {"kind": "read-out", "learner": learner}, "fit.keys": READ_OUT_KEYS}
            for name, learner in THESIS.items()
        }
        read_outs["dpan"]["inhibition"] = "subtract"
        models = STANDARD | read_outs
        return {name: own | self.adjustments().get(name, {}) for name, own in models.items()}

    def adjustments(self) -> Models:
        """Further keys for some models, such as the metric that suits the stimuli."""
        return {}


@component
class Familiarisation(BatteryExperiment):
    """An experiment without feedback, in which a learner's `mismatch` stands for looking time."""

    def models(self) -> Models:
        thesis = {name: {"learner": learner} for name, learner in THESIS.items()}
        return STANDARD | thesis | {"dense-hopfield": {"learner": "dense-hopfield"}}


def configural_bounds(features: int) -> Models:
    """The delta rule diverges unless its rate is below 2 over the number of active cues."""
    keys = {"learner.rate": [0.001, round(1.9 / (2**features - 1), 3)], "learner.decisiveness": []}
    return {"configural-cue": {"fit.keys": keys}}


def in_continuous_space(similarity: str) -> Models:
    """For items with coordinates from multidimensional scaling, which are Euclidean."""
    euclidean = {"learner.distance": "euclidean"}
    scaled = {"stimulus.transforms": [{"kind": "min-max", "per_feature": False}]}
    return {
        **dict.fromkeys(("gcm", "prototype"), euclidean | {"learner.similarity": similarity}),
        **dict.fromkeys(("alcove", "alcove-noise"), euclidean),
        "rescorla-wagner": scaled,
    }


def between_tests(training: dict[str, Any], study: str, phase: str = "test") -> dict[str, Any]:
    """Training between two tests. `study` is the kind of the stimulus and of the objective."""
    objective = {"kind": study, "value": "choices/probability", "where": {"phase": phase}}
    test = {"learn": False, "order": "fixed"}
    return {
        "stimulus": {"kind": study},
        "phases": {"untrained": test, "training": training, "test": test},
        "probes": CHOICES,
        "fit": SEARCH | {"objective": objective},
    }
