"""Anderson's rational model (1991), with the particle filter of Sanborn et al. (2010)."""

import math
from typing import Any

import numpy as np

from cogloop import (
    Array,
    Arrays,
    InputError,
    Inputs,
    Items,
    Trial,
    Variable,
    Variables,
    compiled,
    component,
    parameter,
)
from cogloop_classics.base import TIED, StandardModel, strongest, with_row
from cogloop_classics.features import UNSEEN, encode, require_nominal


@component
class Rational(StandardModel):
    """Infers which cluster each item comes from. The label is one more feature of the cluster.

    Each particle is one way of clustering the items so far. The local MAP form has a single one.
    """

    random = True
    takes_missing = True
    needs_target = False
    needs_feedback = False
    usual_choice = "luce"
    grows = ("cluster", "level")

    coupling: float = parameter(
        default=0.3, above=0, fit=(0.01, 0.99), help="c: the chance that two items share a cluster"
    )
    feature_prior: float = parameter(
        default=0.5, above=0, fit=(0.01, 10), help="β: a new cluster's count of each value"
    )
    label_prior: float = parameter(
        default=0.1, above=0, fit=(0.001, 10), help="β for the label: its count of each class"
    )
    particles: int | None = parameter(
        default=None,
        at_least=1,
        at_most=10_000,
        help="the particles of a filter; by default, an item joins its likeliest cluster (local "
        "MAP)",
    )

    def validate(self) -> None:
        if self.coupling >= 1:
            raise InputError(f"must be below 1, not {self.coupling}", "coupling")

    @property
    def samples(self) -> bool:
        return self.particles is not None

    def declare_state(self) -> Variables:
        by_cluster = ("cluster", "particle")
        return {
            "levels": Variable("level", help="the values that features have had"),
            "options": Variable("feature", help="V: how many values each feature can have"),
            "members": Variable(*by_cluster, help="n: the items in each; the last has none"),
            "counts": Variable(*by_cluster, "feature", "level", help="those with each value"),
            "labels": Variable(*by_cluster, "target", help="those with each class"),
        }

    def declare_responses(self) -> Variables:
        return self.responses(
            strengths="the probability of each class",
            mismatch="1 minus the item's probability, as a geometric mean over its features",
        ) | {
            "winner": Variable(help="the first particle's likeliest cluster, which may be new"),
            "evidence": Variable("cluster", help="q in that particle: prior times likelihood"),
        }

    def usual_responses(self) -> tuple[str, ...]:
        return tuple(name for name in self.declare_responses() if name != "evidence")

    def sizes(self, items: Items) -> dict[str, int]:
        return {"cluster": len(items) + 1, "particle": self.particles or 1}

    def check(self, items: Items) -> None:
        super().check(items)
        require_nominal(items, "the rational model")

    def start(self, inputs: Inputs, rng: np.random.Generator) -> Arrays:
        options = 1.0 + (np.diff(np.sort(inputs.distinct, axis=0), axis=0) > 0).sum(axis=0)
        shape = 1, self.particles or 1
        return {
            "levels": np.zeros(0),
            "options": np.maximum(options, 2),
            "members": np.zeros(shape),
            "counts": np.zeros((*shape, len(options), 0)),
            "labels": np.zeros((*shape, len(inputs.classes))),
        }

    @compiled
    def trial(self, state: Arrays, trial: Trial) -> dict[str, Any]:
        x, levels, counts = encode(trial.token, state["levels"], state["counts"])
        n, labels, b = state["members"], state["labels"], self.label_prior
        clusters, particles, classes = labels.shape
        log_q = log_evidence(x, n, counts, state["options"], self.coupling, self.feature_prior)
        # q is measured against the largest, so that it cannot round to 0 everywhere.
        probability, largest = np.zeros(classes), log_q.max()
        q = np.exp(log_q.ravel() - largest)
        log_item = largest + math.log(q.sum() / particles)
        for p in range(particles):
            posterior = np.exp(log_q[p] - log_q[p].max())
            total = posterior.sum()
            for k in range(clusters):
                labelled = labels[k, p].sum()
                for v in range(classes):
                    f = (labels[k, p, v] + b) / (labelled + classes * b)
                    probability[v] += f * posterior[k] / total / particles
                    if v == trial.target:
                        q[p * clusters + k] *= f
        if trial.learning:
            # Each new particle is an old one, and the cluster in it that the item joins.
            drawn = draw(q, particles, 0.0 if self.samples else TIED * q.max(), trial.rng)
            if particles > 1:
                n, counts, labels = heirs(n, drawn), heirs(counts, drawn), heirs(labels, drawn)
            for p in range(particles):
                k = drawn[p] % clusters
                n[k, p] += 1
                for i in range(len(x)):
                    if x[i] != UNSEEN:
                        counts[k, p, i, x[i]] += 1
                if trial.target is not None:
                    labels[k, p, trial.target] += 1
            if n[-1].sum():
                n, counts, labels = with_row(n), with_row(counts), with_row(labels)
            state["levels"], state["members"] = levels, n
            state["counts"], state["labels"] = counts, labels
        return {
            "strengths": probability,
            "prediction": strongest(probability),
            "mismatch": 1 - math.exp(log_item / max(1, (x != UNSEEN).sum())),
            "winner": log_q[0].argmax(),
            "evidence": np.exp(log_q[0]),
        }


def log_evidence(x: Array, n: Array, counts: Array, options: Array, c: float, b: float) -> Array:
    """log q over (particle, cluster). The first cluster without members is the new one."""
    clusters, particles = n.shape
    log_q, items = np.full((particles, clusters), -np.inf), n.sum() / particles
    for p in range(particles):
        for k in range(clusters):
            log_q[p, k] = math.log((c * n[k, p] or 1 - c) / (1 - c + c * items))
            for i in range(len(x)):
                if x[i] != UNSEEN:
                    seen = 0.0
                    for level in range(counts.shape[3]):
                        seen += counts[k, p, i, level]
                    log_q[p, k] += math.log((counts[k, p, i, x[i]] + b) / (seen + options[i] * b))
            if not n[k, p]:
                break
    return log_q


def draw(q: Array, count: int, least: float, rng: np.random.Generator) -> Array:
    """Indices drawn in proportion to q, from among those whose q is at least `least`."""
    ends, total = np.empty(len(q)), 0.0
    for j in range(len(q)):
        total += q[j] if q[j] >= least else 0.0
        ends[j] = total
    drawn = np.empty(count, np.int64)
    for p in range(count):
        drawn[p] = np.searchsorted(ends, rng.random() * total, side="right")
    return drawn


def heirs(array: Array, drawn: Array) -> Array:
    """An array over (cluster, particle, ...), with each particle a copy of the one drawn for it."""
    clusters, particles = array.shape[:2]
    new = array.copy()
    source, target, cells = array.ravel(), new.ravel(), array.size // (clusters * particles)
    for k in range(clusters):
        for p in range(particles):
            heir, parent = k * particles + p, k * particles + drawn[p] // clusters
            for cell in range(cells):
                target[heir * cells + cell] = source[parent * cells + cell]
    return new
