"""From points to their Euclidean distances, and from those back to inner products."""

import numpy as np

from cogloop import Array, jit
from cogloop_similarity.compiled.pairs import row

CANCELLATION = 1e-3
"""|x|² + |y|² - 2xy has lost too many digits when it is a smaller share than this of its terms."""


@jit
def centre_features(values: Array, epsilon: float, points: Array) -> None:
    """Move the mean item to the origin, and zero the features that vary by rounding alone."""
    first = values[0]
    total, varies = np.zeros(len(first)), np.zeros(len(first))
    for item in values:
        for feature in range(len(first)):
            total[feature] += item[feature] - first[feature]
    for feature in range(len(first)):
        for i in range(1, len(values)):
            if abs(values[i, feature] - first[feature]) > epsilon * abs(first[feature]):
                varies[feature] = 1
                break
    mean = first + total / len(values)
    for i in range(len(values)):
        for feature in range(len(first)):
            points[i, feature] = (values[i, feature] - mean[feature]) * varies[feature]


@jit
def fill_distances(
    pairs: Array, points: Array, squares: Array, products: Array, first: int, noise: Array
) -> None:
    """Euclidean distances from some points, starting at `first`, to all that follow them.

    `products` are those of these points with all from `first` on, and `squares` are each point's
    with itself. Two points within their `noise` of each other coincide.
    """
    for tile_row in range(len(products)):
        i = first + tile_row
        out, dots = row(pairs, len(points), i), products[tile_row, tile_row + 1 :]
        own, others, doubtful = squares[i], squares[i + 1 :], 0
        own_noise, noises = noise[i], noise[i + 1 :]
        for j in range(len(out)):
            square = own + others[j] - 2 * dots[j]
            reliable = square > CANCELLATION * (own + others[j]) + (own_noise + noises[j]) ** 2
            out[j] = np.sqrt(square if reliable else 0.0)
            doubtful += not reliable
        for j in range(len(out) if doubtful else 0):
            if out[j] == 0:
                distance = _distance(points[i], points[i + 1 + j])
                out[j] = distance if distance > own_noise + noises[j] else 0.0


@jit
def _distance(x: Array, y: Array) -> float:
    square = 0.0
    for feature in range(len(x)):
        square += (x[feature] - y[feature]) ** 2
    return float(np.sqrt(square))


@jit
def centred_products(pairs: Array, diagonal: Array) -> None:
    """Turn Euclidean distances into the inner products of the centred points, in place.

    That is K = -H D² H / 2. Each pair stands for two cells of K, so is weighted by √2.
    """
    items = len(diagonal)
    means = np.zeros(items)
    for i in range(items):
        distances, others, total = row(pairs, items, i), means[i + 1 :], 0.0
        for j in range(len(distances)):
            total += distances[j] ** 2
            others[j] += distances[j] ** 2
        means[i] = (means[i] + total) / items
    diagonal[:] = means - means.mean() / 2
    for i in range(items):
        distances, own, others = row(pairs, items, i), diagonal[i], diagonal[i + 1 :]
        for j in range(len(distances)):
            distances[j] = (own + others[j] - distances[j] ** 2) * np.sqrt(0.5)
