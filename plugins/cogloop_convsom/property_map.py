"""Inhibition of return on images: the thesis's second hypothesis (section 5.1.3)."""

from functools import cached_property

import attrs
import numpy as np

from cogloop import (
    Array,
    Arrays,
    Block,
    InputError,
    Inputs,
    Items,
    Learner,
    Model,
    NoInhibition,
    Stage,
    SupervisedLearner,
    Variable,
    Variables,
    component,
    factorise,
    located,
    parameter,
    unknown_name,
)
from cogloop_convsom.layers import as_vectors
from cogloop_convsom.learner import ConvSOM
from cogloop_convsom.sampling import Derived
from cogloop_som import Lattice, Map, Neighbourhood, Schedule, starting_weights

STAGE = "properties"
OWN = {
    "category": Variable(help="the category that it names"),
    "properties": Variable("mention", help="the property map's winners in order, then -1"),
    "token": Variable("attended", help="the classifier's activity for the item"),
    "prototype": Variable("attended", help="the mean of that activity in the category named"),
    "residual": Variable("attended", help="what the inhibition leaves of the token"),
}


@component
class PropertyMap(SupervisedLearner):
    """Names an item's category, inhibits that, and says what is left.

    A classifier learns first. Then a small SOM learns, with no labels, from what the inhibition
    leaves of some of its layers. Its units come to stand for properties.
    """

    usual_choice = "luce"
    attends_to = ("cue",)

    classifier: Learner = parameter(default=ConvSOM(), help="the learner that names the category")
    layers: tuple[str, ...] = parameter(
        default=("features",),
        help="the classifier's responses that make up the token, each scaled to unit length",
    )
    rows: int = parameter(default=6, at_least=1, at_most=100, help="rows of the property map")
    cols: int = parameter(default=6, at_least=1, at_most=100, help="units in a row")
    epochs: int = parameter(default=20, at_least=1, help="the epochs that train the property map")
    sigma_end: float = parameter(default=0.3, at_least=0.001, help="the property map's last radius")
    least_share: float = parameter(
        default=0.0,
        at_least=0,
        at_most=1,
        help="a unit answers only if it has won more than this share",
    )
    mentions: int = parameter(default=2, at_least=1, at_most=100, help="inhibitions of one token")
    separator: str = parameter(
        default="", help="if the target is a description, what follows the category in it"
    )

    def validate(self) -> None:
        classifier, responses = self.classifier, self.classifier.declare_responses()
        if not classifier.takes_labels or isinstance(classifier, PropertyMap):
            raise InputError("must be a learner that is taught a label", "classifier")
        if classifier.taught_label not in (None, self.target):
            raise InputError("is given to the property map instead", "classifier.target")
        for layer in self.layers or [""]:
            if layer not in responses:
                raise InputError(unknown_name("response", layer, responses), "layers")

    @cached_property
    def namer(self) -> Learner:
        return self.classifier.changed(target=self.target)

    def check(self, items: Items) -> None:
        super().check(items)
        self.namer.check(items)

    def check_learning(self, items: Items) -> None:
        with located("classifier"):
            self.namer.check_learning(items)

    def declare_state(self) -> Variables:
        return {
            **self.namer.declare_state(),
            "categories": Variable("target", help="each class's category"),
            "prototypes": Variable("kind", "attended", help="each category's mean activity"),
            "property_weights": Variable(
                "property_unit", "attended", help="the property map's weights"
            ),
            "property_hits": Variable("property_unit", help="its wins in the latest epoch"),
        }

    def declare_responses(self) -> Variables:
        return {**self.namer.declare_responses(), **OWN}

    def usual_responses(self) -> tuple[str, ...]:
        return (*self.namer.usual_responses(), "category", "properties")

    def categories(self, classes: Array) -> tuple[Array, Array]:
        """The categories' names, and each class's index among them."""
        if self.separator:
            classes = np.char.partition(classes.astype(str), self.separator)[:, 0]
        return factorise(classes)

    def start(self, inputs: Inputs, rng: np.random.Generator) -> Arrays:
        state = {name: np.asarray(each) for name, each in self.namer.start(inputs, rng).items()}
        names, categories = self.categories(inputs.classes)
        width = self._attended(state, inputs, inputs.values[:1]).shape[1]
        return state | {
            "categories": categories,
            "prototypes": np.zeros((len(names), width)),
            "property_weights": np.zeros((self.rows * self.cols, width)),
            "property_hits": np.zeros(self.rows * self.cols, np.int64),
        }

    def stages(self, epochs: int | None, trials: int) -> tuple[Stage, ...]:
        own = Stage(self.epochs * (epochs != 0), STAGE, batch="epoch", shuffled=False)
        return (*self.namer.stages(epochs, trials), own)

    def stage_inputs(
        self, state: Arrays, stage: Stage, inputs: Inputs, rng: np.random.Generator
    ) -> Inputs:
        if stage.name != STAGE:
            return self.namer.stage_inputs(state, stage, inputs, rng)
        tokens = self._attended(state, inputs, inputs.values)
        return Derived.of(inputs, tokens, np.arange(len(inputs)))

    def converged(self, state: Arrays, stage: Stage) -> bool:
        return stage.name != STAGE and self.namer.converged(state, stage)

    def learn(self, state: Arrays, block: Block) -> Arrays:
        responses = Derived.responses(block, lambda shown: self.respond(state, shown))
        if block.stage.name != STAGE:
            self.namer.learn(state, attrs.evolve(block, wanted=frozenset()))
            return responses
        from cogloop_convsom.episode import note_residual

        categories = state["categories"][block.targets]
        for each in np.unique(categories):
            state["prototypes"][each] = block.tokens[categories == each].mean(axis=0)
        residuals, left = np.zeros(block.tokens.shape), np.zeros(len(block), dtype=bool)
        given = state["prototypes"][categories], residuals, left
        note_residual(block.inhibition, block.memory, given, block.tokens, units=1, steps=2)
        if left.any():
            som, residuals = self._map(state), residuals[left]
            if not som.weights.any():
                som.weights[:] = starting_weights("pca", som.lattice, residuals, block.rng)
            sigma = Schedule(lattice=som.lattice, sigma_end=self.sigma_end).sigma(block)
            som.learn_batch(residuals, Neighbourhood.of("gaussian", sigma))
        return responses

    def respond(self, state: Arrays, block: Block) -> Arrays:
        theirs = block.wanted - set(OWN)
        needed = theirs if theirs == block.wanted else theirs | {"prediction", *self.layers}
        given = self.namer.respond(state, attrs.evolve(block, wanted=needed))
        return given if theirs == block.wanted else given | self._episodes(state, given, block)

    def _episodes(self, state: Arrays, named: Arrays, block: Block) -> Arrays:
        from cogloop_basics.inhibitions.left_over import left_over
        from cogloop_convsom.episode import mention

        # A unit that seldom wins lies between two properties, and stands for neither.
        hits = state["property_hits"]
        units = np.flatnonzero(hits > self.least_share * hits.sum())
        tokens = self._tokens(named)
        category = state["categories"][named["prediction"]]
        prototypes = state["prototypes"][category]
        mentioned = np.full((len(block), self.mentions), -1)
        given = prototypes, state["property_weights"][units], mentioned
        mention(block.inhibition, block.memory, given, tokens, units=1, steps=1 + self.mentions)
        properties = np.append(units, -1)[mentioned]
        residuals, _ = left_over(block.inhibition, block.memory, tokens, prototypes)
        values = category, properties, tokens, prototypes, residuals
        return dict(zip(OWN, values, strict=True))

    def _map(self, state: Arrays) -> Map:
        weights, hits = state["property_weights"], state["property_hits"]
        return Map(lattice=Lattice(self.rows, self.cols), weights=weights, hits=hits)

    def _attended(self, state: Arrays, inputs: Inputs, items: Array) -> Array:
        model = Model(
            learner=self.namer,
            inhibition=NoInhibition(),
            arrays=state,
            shape=items.shape[1:],
            features=np.arange(items.shape[-1]),
            classes=inputs.classes,
            seed=0,
        )
        return self._tokens(model.responses(items, self.layers))

    def _tokens(self, responses: Arrays) -> Array:
        rows = [as_vectors(np, responses[name], unit_length=True) for name in self.layers]
        return np.hstack(rows)
