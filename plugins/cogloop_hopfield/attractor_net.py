"""What the binary and the dense Hopfield net have in common."""

from abc import abstractmethod

from cogloop import Array, Arrays, Block, Learner, component, join, parameter


@component
class AttractorNet(Learner):
    """A net with a unit for each feature, which answers with the state that it settles in."""

    takes_images = False
    attends_to = ("cue", "barred", "settling")

    max_steps: int = parameter(
        default=1000, at_least=1, at_most=10**9, help="updates of all units before it gives up"
    )
    max_answers: int = parameter(
        default=2, at_least=1, at_most=1000, help="the most answers in an episode"
    )

    def centre(self, state: Arrays) -> Array | float:
        """The point from which it measures items."""
        return 0.0

    def learn(self, state: Arrays, block: Block) -> Arrays:
        if not block.wanted:
            self._update(state, block.indices, block)
            return {}
        given = []
        for row in block.indices[:, None]:
            responses = self._responses(state, block.inputs.values[row], block)
            given.append({name: responses[name] for name in block.wanted})
            self._update(state, row, block)
        return join(given)

    def respond(self, state: Arrays, block: Block) -> Arrays:
        return self._responses(state, block.tokens, block)

    @abstractmethod
    def _update(self, state: Arrays, rows: Array, block: Block) -> None:
        """Learn these rows of the block's inputs."""

    @abstractmethod
    def _responses(self, state: Arrays, items: Array, block: Block) -> Arrays:
        """Settle from each item."""
