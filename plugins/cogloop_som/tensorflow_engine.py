"""The engine for a GPU, in `keras.ops`: TensorFlow runs it, or JAX if KERAS_BACKEND says so.

The device works in single precision on centred tokens. Where rounding leaves a winner in doubt, the
CPU's exact search decides, so both engines give the same winners for the same weights.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from cogloop import Array, component, parameter
from cogloop_basics.devices import load_keras, require_tensorflow
from cogloop_som.engine import CPU
from cogloop_som.metric import Metric, Teaching, no_teaching
from cogloop_som.tiling import tiles

ROUNDING = float(np.finfo(np.float32).eps)
UNDERFLOW = 1e-30
CENTRED_ON = 1024


class Resident(NamedTuple):
    centre: Array
    first_rows: Any
    """As many tokens as may stay on the device, less the centre."""


class Held(np.ndarray[Any, Any]):
    """Tokens that know of their copy on the device, as do views of all of them but no others."""

    resident: Resident | None

    def __array_finalize__(self, source: Any) -> None:
        def place(array: Any) -> tuple[Any, ...]:
            return array.ctypes.data, array.shape, array.strides, array.dtype

        same = isinstance(source, Held) and place(source) == place(self)
        self.resident = source.resident if same else None


@component
class TensorFlow(CPU):
    """Finds winners and runs a ConvSOM's layers on a GPU if there is one.

    Online training, and distances other than the Euclidean, stay on the CPU. It needs the extra
    `tensorflow`.
    """

    tile_cells = 1 << 24

    memory: float = parameter(
        default=2.0,
        at_least=0,
        help="how many gigabytes of items stay on the GPU; the rest are sent in each epoch",
    )

    def check(self) -> None:
        require_tensorflow("the engine", "keras")

    @property
    def ops(self) -> Any:
        return load_keras().ops

    def to_numpy(self, tensor: Any) -> Array:
        return np.asarray(self.ops.convert_to_numpy(tensor))

    def hold(self, tokens: Array) -> Array:
        held, centre = tokens.view(Held), _centre(tokens)
        rows = int(self.memory * 1e9) // (4 * tokens.shape[1])
        held.resident = Resident(centre, self.ops.array(_centred(tokens[:rows], centre)))
        return held

    def nearest(
        self,
        tokens: Array,
        weights: Array,
        metric: Metric,
        count: int = 1,
        teaching: Teaching | None = None,
    ) -> Array:
        if metric.order != 2:
            return super().nearest(tokens, weights, metric, count, teaching)
        targets, costs = teaching or no_teaching(len(tokens), len(weights))
        ops, units, centre = self.ops, len(weights), _centre(tokens)
        # Less what all units share, a cost is x · slope + offset.
        slopes = -2 * metric.gains * (weights - centre)
        offsets = costs + (metric.gains * (weights - centre) ** 2).sum(axis=1)
        error = ROUNDING * (weights.shape[1] + 4)
        steepest, highest = np.linalg.norm(slopes, axis=1).max(), offsets.max()
        slopes, offsets, numbers = (
            ops.array(_single(slopes.T)),
            ops.array(_single(offsets)),
            ops.arange(units),
        )

        winners, sure = np.empty((len(tokens), count), np.int64), np.ones(len(tokens), dtype=bool)
        for rows, x in self._tiles(tokens, centre, units):
            offset = (
                ops.take(offsets, targets[rows].astype(np.int32), axis=0) if teaching else offsets
            )
            scores = ops.matmul(x, slopes) + offset
            lengths = ops.sqrt(ops.sum(x * x, axis=1, keepdims=True) + UNDERFLOW)
            doubt = lengths * _single(error * steepest) + _single(error * highest + UNDERFLOW)
            for rank in range(count):
                best = ops.argmin(scores, axis=1)
                rivals = ops.count_nonzero(scores <= ops.min(scores, 1, keepdims=True) + doubt, 1)
                winners[rows, rank] = self.to_numpy(best)
                sure[rows] &= self.to_numpy(rivals) == 1
                if rank + 1 < count:
                    scores = ops.where(numbers == best[:, None], np.inf, scores)
        if (rows_in_doubt := np.flatnonzero(~sure)).size:
            again = Teaching(targets[rows_in_doubt], costs)
            doubtful = np.asarray(tokens[rows_in_doubt])
            winners[rows_in_doubt] = super().nearest(doubtful, weights, metric, count, again)
        return winners

    def sums(self, tokens: Array, winners: Array, units: int) -> Array:
        # A product rather than a scatter, whose order of adding, and so rounding, varies on a GPU.
        ops, centre = self.ops, _centre(tokens)
        sums: Array = np.bincount(winners, minlength=units)[:, None] * centre
        for rows, x in self._tiles(tokens, centre, units):
            won = ops.one_hot(winners[rows].astype(np.int32), units, axis=0, dtype="float32")
            sums += self.to_numpy(ops.matmul(won, x))
        return sums

    def _tiles(self, tokens: Array, centre: Array, units: int) -> Iterator[tuple[slice, Any]]:
        resident = getattr(tokens, "resident", None)
        for rows in tiles(len(tokens), max(1, 4 * self.tile_cells // (units + tokens.shape[1]))):
            if resident and min(rows.stop, len(tokens)) <= resident.first_rows.shape[0]:
                yield rows, resident.first_rows[rows]
            else:
                yield rows, self.ops.array(_centred(tokens[rows], centre))


def _centre(tokens: Array) -> Array:
    """Somewhere among the tokens, so that single precision is spent on how they differ."""
    if resident := getattr(tokens, "resident", None):
        return np.asarray(resident.centre)
    some = np.asarray(tokens[:: 1 + len(tokens) // CENTRED_ON], np.float64)
    return np.asarray(np.median(np.nan_to_num(some), axis=0))


def _centred(tokens: Array, centre: Array) -> Array:
    centred = np.empty(tokens.shape, np.float32)
    np.subtract(np.asarray(tokens), centre, out=centred)
    return centred


def _single(values: Any) -> Array:
    with np.errstate(over="ignore"):  # What overflows is in doubt.
        return np.asarray(values, np.float32)
