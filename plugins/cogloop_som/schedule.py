"""How the radius and the learning rate fall in the course of a learning phase."""

import math
from typing import Literal, TypeAlias

import attrs
import numpy as np

from cogloop import Array, Block, Stage
from cogloop_som.lattice import Lattice

Course: TypeAlias = Literal["geometric", "linear", "toolbox"]

USUAL_SIGMA_END = 0.6
BATCH_EPOCHS = 30
ONLINE_EPOCHS = 5
ONLINE_TRIALS_A_UNIT = 200
ORDERING, TUNING = "ordering", "tuning"


@attrs.frozen(kw_only=True)
class Schedule:
    """Its values follow from a trial's place in its stage alone, so a run can be resumed."""

    lattice: Lattice
    course: Course = "geometric"
    online: bool = False
    sigma_start: float | None = None
    sigma_end: float | None = None

    def stages(self, epochs: int | None, trials: int) -> tuple[Stage, ...]:
        """SOM Toolbox orders a map for 10 trials a unit, then tunes it for 40."""
        units = self.lattice.units
        if self.course != "toolbox":
            enough = max(ONLINE_EPOCHS, math.ceil(ONLINE_TRIALS_A_UNIT * units / trials))
            usual = enough if self.online else BATCH_EPOCHS
            lengths = {"": usual if epochs is None else epochs}
        elif epochs is None:
            lengths = {ORDERING: -(-10 * units // trials), TUNING: -(-40 * units // trials)}
        else:
            lengths = {ORDERING: round(epochs / 5), TUNING: epochs - round(epochs / 5)}
        batch = None if self.online else trials
        return tuple(Stage(n, name, batch, shuffled=self.online) for name, n in lengths.items())

    def sigma(self, block: Block) -> float | Array:
        """The radius for a batch, or for each trial of an online block."""
        longer, toolbox = max(self.lattice.rows, self.lattice.cols), self.course == "toolbox"
        end = self.sigma_end or min(self.sigma_start or math.inf, 1 if toolbox else USUAL_SIGMA_END)
        start = self.sigma_start or max(end, 1, math.ceil(longer / 4) if toolbox else longer / 4)
        if toolbox:
            return self.between(start, max(end, start / 4), end, block)
        return self.between(start, start, end, block)

    def rates(self, start: float, end: float, block: Block) -> Array:
        middle = max(end, start / 10) if self.course == "toolbox" else start
        return np.asarray(self.between(start, middle, end, block))

    def between(self, start: float, middle: float, end: float, block: Block) -> float | Array:
        """An ordering stage goes from the start to the middle; any other, from there to the end."""
        ordering = block.stage.name == ORDERING
        first, last = (start, middle) if ordering else (middle, end)
        step: int | Array = block.epoch
        steps = block.stage.epochs
        if self.online:
            step = block.epoch * block.epoch_length + block.start + np.arange(len(block))
            steps *= block.epoch_length
        # A stage of a single step takes the value that the whole phase starts or ends with.
        done = step / (steps - 1) if steps > 1 else step + (not ordering)
        value: float | Array = (
            first ** (1 - done) * last**done
            if self.course == "geometric"
            else first * (1 - done) + last * done
        )
        return value
