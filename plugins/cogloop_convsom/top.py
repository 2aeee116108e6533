"""The semi-supervised map at the top (thesis section 5.4.3)."""

import math
from typing import Any, Literal

import attrs
import numpy as np

from cogloop import Array, Arrays, Block, InputError, Variable, Variables, component, parameter
from cogloop_convsom.distortion import distorted
from cogloop_convsom.layers import TINY, Shape, Tensor, as_vectors
from cogloop_convsom.maps import HITS, MapLayer, Sample
from cogloop_som import Engine, Map


@component
class Top(MapLayer):
    """A map of whole images, in which the label counts towards the distance while it learns."""

    rows: int = parameter(default=16, at_least=1, at_most=1000, help="rows of units")
    cols: int = parameter(default=16, at_least=1, at_most=1000, help="units in a row")
    eta: float = parameter(default=0.3, at_least=0, at_most=1e12, help="the label's weight (5.12)")
    unit_length: bool = parameter(default=True, help="whether its input is scaled to length 1")
    sensitivity: float = parameter(
        default=12.0,
        above=0,
        help="how sharply activity falls with the distance d, as exp(-sensitivity d²)",
    )
    answer: Literal["winner", "reconstruction"] = parameter(
        default="winner",
        help="whose label weights name the image: the nearest unit's, or all units' averaged by "
        "their activity (section 5.4.4)",
    )
    lvq: Literal["nearest", "soft"] = parameter(
        default="nearest",
        help="what an image moves: the nearest right and wrong units, or all by their activity",
    )
    lvq_epochs: int = parameter(
        default=8,
        at_least=0,
        help="further epochs of learning vector quantisation, which is supervised",
    )
    lvq_rate: float = parameter(
        default=0.3, above=0, help="the first learning rate of LVQ, which falls to 0"
    )
    reference_images: int | None = parameter(
        default=None,
        at_least=1,
        help="the number of training images that `sensitivity` and `lvq_rate` suit; soft LVQ then "
        "adjusts both to the number that it is given",
    )
    most_images: int | None = parameter(
        default=None,
        at_least=1,
        help="to save memory, learn from a random sample of so many training images if there are "
        "more; by default, from all",
    )
    copies: int = parameter(
        default=0, at_least=0, at_most=100, help="distorted copies of each image that it learns too"
    )
    distortion: float = parameter(
        default=0.15,
        at_least=0,
        at_most=0.45,
        help="how far a copy is sheared, stretched and shifted",
    )

    def validate(self) -> None:
        super().validate()
        if self.lvq == "soft" and self.distance != "cosine":
            raise InputError('"soft" goes with distance = "cosine"', "lvq")
        if self.reference_images and self.lvq != "soft":
            raise InputError('goes with lvq = "soft"', "reference_images")

    def shape_above(self, below: Shape) -> Shape:
        self.lattice.check_weights(below.size)
        return Shape(self.lattice.units, 1, 1)

    def declare(self) -> Variables:
        return {
            "weights": Variable("unit", "feature", help="each unit's prototype"),
            "label_weights": Variable("unit", "target", help="each unit's weight for each class"),
            "hits": HITS,
        }

    def check_classes(self, classes: int) -> None:
        if self.lvq == "soft" and (units := self.lattice.units) < classes:
            raise InputError(
                f"the top map has {units} units for {classes} classes, and needs one for each; "
                f"set its rows and cols to {math.ceil(classes**0.5)} or more"
            )

    def start(self, below: Shape, classes: int, rng: np.random.Generator) -> Arrays:
        units = self.lattice.units
        return {
            "weights": self.features(np, rng.random((units, below.size))),
            "label_weights": rng.random((units, classes)),
            "hits": np.zeros(units, np.int64),
        }

    def features(self, ops: Any, below: Tensor) -> Tensor:
        return as_vectors(ops, below, unit_length=self.unit_length)

    def up(self, ops: Any, own: Arrays, below: Tensor) -> Tensor:
        tokens = self.features(ops, below)[:, :, None]
        if self.distance == "euclidean":
            weights = own["weights"].astype(np.float32)
            products = ops.matmul(weights, tokens)
            score = self.sensitivity * (2 * products - (weights**2).sum(axis=1, keepdims=True))
        else:
            score = -self.sensitivity * self.costs(ops, own["weights"], tokens)
        activity = ops.exp(score - ops.max(score, axis=1, keepdims=True))
        return (activity / ops.sum(activity, axis=1, keepdims=True))[..., None]

    def down(self, own: Arrays, activity: Array, below: Shape) -> Array:
        """x = W ŷ (5.11)."""
        return np.asarray(activity[:, :, 0, 0] @ own["weights"]).reshape(-1, *below)

    def reconstructed_label(self, own: Arrays, features: Array) -> Arrays:
        """The responses that `answer = "reconstruction"` replaces."""
        activity = self.up(np, own, features)[:, :, 0, 0]
        weights = (activity[:, None] @ own["label_weights"])[:, 0]
        best, confidence = weights.argmax(axis=1), weights.max(axis=1)
        return {
            "strengths": weights * (weights > 0),
            "label_weights": weights,
            "prediction": best,
            "confidence": confidence,
        }

    def evoked_by_labels(self, own: Arrays) -> Array:
        """Its activity for each label alone, over (class, unit): each unit's share of the class."""
        mass = own["label_weights"].T * own["hits"] + TINY
        return np.asarray(mass / mass.sum(axis=1, keepdims=True))

    def stage_length(self, epochs: int | None) -> int:
        ordering = super().stage_length(epochs)
        return ordering and ordering + self.lvq_epochs

    def choose(self, images: Array, places: int, rng: np.random.Generator) -> Sample:
        rows = np.arange(len(images))
        if self.most_images and len(images) > self.most_images:
            rows = rng.permutation(rows)[: self.most_images]
            images = images[rows]
        rows = np.tile(rows, 1 + self.copies)
        copies = [distorted(images, self.distortion, rng) for _ in range(self.copies)]
        return Sample(np.concatenate([images, *copies]) if copies else images, rows, len(rows))

    def sample_cells(self, below: Shape, images: int) -> int:
        return min(images, self.most_images or images) * (1 + self.copies) * below.size

    def tokens(self, ops: Any, below: Tensor) -> Tensor:
        return self.features(ops, below)[:, None]

    def map(self, own: Arrays, engine: Engine) -> Map:
        som = super().map(own, engine)
        return attrs.evolve(som, label_weights=own["label_weights"], eta=self.eta)

    def learn(self, own: Arrays, block: Block, engine: Engine) -> None:
        som, ordering = self.map(own, engine), block.stage.epochs - self.lvq_epochs
        if block.epoch < ordering:
            self.organise(som, block, ordering, block.targets)
            return
        from cogloop_convsom import lvq, soft_lvq

        left = block.stage.epochs - block.epoch
        first, last = (self.lvq_rate * each / self.lvq_epochs for each in (left, left - 1))
        targets = np.asarray(block.targets)
        if self.lvq == "nearest":
            lvq.refine(som, block.tokens, targets, first, last, block.rng)
            return
        if block.epoch == ordering:
            soft_lvq.gather_classes(som, block.tokens, targets)
        # Few images give few steps, and are learned by heart unless the activity is broader.
        share = len(targets) / (self.reference_images or len(targets))
        first, last, sensitivity = (
            first / share**0.5,
            last / share**0.5,
            self.sensitivity * share ** (1 / 3),
        )
        soft_lvq.refine(som, block.tokens, targets, first, last, block.rng, sensitivity)
