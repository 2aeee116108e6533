"""A toy stimulus for maps."""

import numpy as np

from cogloop import InputError, Items, Stimulus, component, parameter

MOST_CELLS = 1 << 28


@component
class Clusters(Stimulus):
    """Gaussian clusters of equal size, with the label `cluster`, round random centres."""

    clusters: int = parameter(
        default=3,
        at_least=1,
        help="the number of clusters, whose centres are drawn uniformly from 0 to 1",
    )
    count: int = parameter(default=1024, at_least=1, help="the total number of items")
    features: int = parameter(default=10, at_least=1, help="the number of features")
    spread: float = parameter(
        default=0.1, at_least=0, help="each feature's standard deviation within a cluster"
    )

    def validate(self) -> None:
        if self.clusters > self.count:
            raise InputError(f"must not be more than the {self.count} items", "clusters")
        if self.count * self.features > MOST_CELLS:
            raise InputError(f"count times features must be at most {MOST_CELLS:,}")

    def generate(self, rng: np.random.Generator) -> Items:
        centres = rng.random((self.clusters, self.features))
        cluster = np.arange(self.count) % self.clusters
        return Items(rng.normal(centres[cluster], self.spread), labels={"cluster": cluster + 1})
