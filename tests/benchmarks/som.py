"""The batch SOM on rectangles, and its measures, beside fastersom and three other peers.

In a race all get the same float32 items, the same radii and the same starting weights.
SciPy works out each one's quantisation error.
"""

import subprocess
import sys
from functools import cache, partial
from statistics import geometric_mean
from unittest.mock import patch

import numpy as np
from harness import Check, Row, agreement, figure, flagged, operation_seconds, race, release, versus
from scipy.spatial.distance import cdist
from som_work import (
    LAST_SIGMA,
    Shape,
    cauchy_noise,
    clusters,
    digits,
    labelled_mnist,
    mnist_patches,
    mnist_pixels,
    train_fastersom,
    train_ours,
    train_python_som,
    train_xpysom,
    uniform_noise,
)

import cogloop
from cogloop_som import SOM, Lattice, Map, Neighbourhood, map_of
from cogloop_som.search import pruning

ETA = 0.3
SCOUTED_PRODUCTS = 1e8
SLOW_PRODUCTS = 1e10


BATCH = [
    Shape(clusters, 500, 3, 2, 3, 100),
    Shape(clusters, 533, 12, 13, 9, 100),
    Shape(clusters, 1_000_000, 3, 2, 3),
    Shape(clusters, 200_000, 3, 10, 15),
    Shape(mnist_patches, 100_000, 25, 10, 10),
    Shape(clusters, 100_000, 64, 19, 19),
    Shape(uniform_noise, 100_000, 64, 19, 19),
    Shape(cauchy_noise, 100_000, 64, 19, 19),
    Shape(clusters, 1_000_000, 64, 19, 19, 5),
    Shape(clusters, 5_000, 30, 45, 60),
    Shape(clusters, 5_000, 16, 100, 100),
    Shape(mnist_pixels, 10_000, 784, 24, 24),
    Shape(uniform_noise, 10_000, 784, 24, 24),
    Shape(clusters, 10_000, 3_000, 30, 30),
    Shape(clusters, 2_000, 3_000, 2, 3),
    Shape(clusters, 500, 3_000, 10, 10),
]
TAUGHT = Shape(labelled_mnist, 60_000, 784, 24, 24)
MEASURED = [
    Shape(clusters, 533, 12, 13, 9, 1),
    Shape(clusters, 20_000, 12, 13, 9, 1),
    Shape(clusters, 50_000, 64, 19, 19, 1),
    Shape(mnist_pixels, 10_000, 784, 24, 24, 1),
]


def quantisation_error(items, weights):
    some = items[:: 1 + items.size * len(weights) // 300_000_000][:10_000]
    return cdist(some, weights).min(axis=1).mean()


def as_good(items, ours, peer, worse_by=0.01):
    excess = quantisation_error(items, ours.answer) / quantisation_error(items, peer.answer) - 1
    return Check(f"error {excess:+.1%}", excess <= worse_by)


def product_seconds(shape):
    """Of every item with every unit, in single precision at the machine's peak."""
    return 2 * shape.products * operation_seconds("float32")


def contenders(shape, items, start):
    """fastersom, and any other that takes under 1.5 times the best time on a shorter run."""
    if shape.lattice == "hex":
        return {"XPySom": train_xpysom}  # The others have no hexagons.
    peers = {"fastersom": train_fastersom, "XPySom": train_xpysom, "python-som": train_python_som}
    some = items[: np.clip(int(SCOUTED_PRODUCTS / start.size), 100, 20_000)]
    short = shape._replace(epochs=3)
    heats = {name: partial(train, short, some, start) for name, train in peers.items()}
    laps = race(heats, turns=1, seconds=0.5, warm_up=shape == BATCH[0])
    least = min(lap.seconds for lap in laps)
    close = [lap.name for lap in laps if lap.seconds < 1.5 * least]
    return {name: peers[name] for name in ("fastersom", *close)}


def batch(shape, ratios):
    items, start = shape.data()
    peers = {release(name): train for name, train in contenders(shape, items, start).items()}
    train_ours(shape._replace(epochs=1), items[:500], start)  # To compile.
    runs = {"cogloop": train_ours, **peers}
    ours, *peers = race(
        {name: partial(train, shape, items, start) for name, train in runs.items()},
        turns=1 if shape.products > SLOW_PRODUCTS else 2,
        warm_up=False,
    )
    peer = min(peers, key=lambda lap: lap.seconds)
    ratios[shape] = peer.seconds / ours.seconds
    check = as_good(items, ours, peer)
    return versus(ours, peer, check=check, target=2, limit=product_seconds(shape))


def taught(shape):
    """The peer gets the labels as further features, which is the same distance (5.12)."""
    items, start = shape.data()
    targets, undecided = digits().classes("class")[1][: len(items)], np.full((len(start), 10), 0.1)
    joined, joined_start = (
        np.hstack([each, ETA**0.5 * labels], dtype=np.float32)
        for each, labels in ((items, np.eye(10)[targets]), (start, undecided))
    )

    def train():
        lattice = Lattice(shape.rows, shape.cols)
        som = Map(lattice=lattice, weights=start, label_weights=undecided.copy(), eta=ETA)
        for sigma in np.geomspace(shape.first_sigma, LAST_SIGMA, shape.epochs):
            som.learn_batch(items, Neighbourhood.of("gaussian", sigma), targets)
        return np.hstack([som.weights, ETA**0.5 * som.label_weights])

    peer = partial(train_fastersom, shape, joined, joined_start)
    ours, peer = race({"cogloop": train, release("fastersom"): peer}, turns=1, warm_up=False)
    check = as_good(joined, ours, peer)
    return versus(ours, peer, check=check, target=2, limit=product_seconds(shape))


@cache
def trained(shape):
    """The items, and one trained map as a model and in both peers."""
    import fastersom
    from minisom import MiniSom

    items, size = shape.data()[0], (shape.rows, shape.cols)
    model = cogloop.train(SOM(rows=shape.rows, cols=shape.cols), items, epochs=10)
    mini, weights = MiniSom(*size, shape.features), model.arrays["weights"]
    mini.get_weights()[:] = weights.reshape(*size, -1)
    return items, model, fastersom.SOM.from_weights(weights, *size, device="cpu"), mini


def winners(shape, through):
    items, model, faster, mini = trained(shape)
    ways = {
        "Map": lambda: map_of(model).winners(items),
        "respond": lambda: model.respond(items, "winner")["winner"].values,
    }
    runs = {
        "cogloop": ways[through],
        release("fastersom"): lambda: faster.predict(items),
        release("MiniSom"): lambda: mini.quantization(items),  # Its quickest way to them.
    }
    ours, *peers = race(runs, turns=1, seconds=0.5)
    exact = cdist(items[:500], model.arrays["weights"]).argmin(axis=1)
    check = agreement(ours.answer[:500], exact)
    target = 1 if through == "respond" and len(items) < 10_000 else 2  # It also labels its answer.
    return versus(ours, *peers, check=check, target=target, limit=product_seconds(shape))


def errors(shape):
    """The peers count diagonal units as adjacent, so only the quantisation error is compared."""
    items, model, faster, mini = trained(shape)

    def both(som):
        return som.quantization_error(items), som.topographic_error(items)

    runs = {
        "cogloop": lambda: map_of(model).errors(items),
        release("fastersom"): partial(both, faster),
        release("MiniSom"): partial(both, mini),
    }
    ours, *peers = race(runs, turns=1, seconds=0.5)
    check = agreement(ours.answer["quantisation_error"], peers[1].answer[0], 1e-9)
    return versus(ours, *peers, check=check, target=2, limit=product_seconds(shape))


def u_matrix(shape):
    """The peers take in diagonal units too, so the answer is checked against SciPy."""
    _, model, faster, mini = trained(shape)
    som = map_of(model)
    runs = {
        "cogloop": som.u_matrix,
        release("fastersom"): faster.distance_map,
        release("MiniSom"): mini.distance_map,
    }
    ours, *peers = race(runs, turns=2, seconds=0.2)
    adjacent = cdist(som.lattice.positions, som.lattice.positions) == 1
    heights = cdist(som.weights, som.weights).mean(axis=1, where=adjacent)
    return versus(ours, *peers, check=agreement(ours.answer, heights, 1e-9), target=2)


def against(measured, target, met):
    return Row({"measured": flagged(measured, met), "target": target}, met)


def mean_speed_up(ratios):
    if len(ratios) < len(BATCH):
        return against("needs all the batch rows", "at least 3", met=True)
    mean = geometric_mean(ratios.values())
    return against(figure(mean), "at least 3", mean >= 3)


def vain_pruning(shape):
    """Weights drawn from noise have no principal directions to find."""
    items, start = shape.data()
    som = Map(lattice=Lattice(shape.rows, shape.cols), weights=start)
    search = partial(som.winners, items)
    tried, untried = race({"with": search, "without": patch.object(pruning, "RANKS", ())(search)})
    extra = tried.seconds / untried.seconds - 1
    return against(f"{extra:+.0%}", "at most +10%", extra <= 0.1)


def memory():
    """In a process of its own, so that its peak counts all that it imports and nothing else."""
    spare = float(subprocess.check_output([sys.executable, __file__]))
    return against(f"{spare:.0f} MB", "at most 500 MB", spare <= 500)


def megabytes_beside_a_million():
    import resource

    items = clusters(1_000_000, 64)
    cogloop.train(SOM(rows=19, cols=19), items, epochs=2).respond(items, "winner", "distance")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return (peak * (1 if sys.platform == "darwin" else 1024) - items.nbytes) / 1e6


def quality(trainer):
    """Quantisation / topographic error on 10x10, over ten seeds, with diagonals as adjacent."""
    from sklearn import datasets

    def both(items, seed):
        distances = cdist(items, np.reshape(trainer(items, seed), (100, -1)))
        rows, columns = np.divmod(np.argpartition(distances, 1)[:, :2], 10)
        apart = (np.ptp(rows, axis=1) > 1) | (np.ptp(columns, axis=1) > 1)
        return distances.min(axis=1).mean(), apart.mean()

    sets = {name: getattr(datasets, f"load_{name}")().data for name in ("iris", "digits")}
    means = {name: np.mean([both(sets[name], seed) for seed in range(10)], 0) for name in sets}
    return Row({name: "{:#.3g} / {:.3f}".format(*each) for name, each in means.items()})


def default_trainers():
    def ours(items, seed, **settings):
        return cogloop.train(SOM(**settings), items, seed=seed).arrays["weights"]

    def faster(items, seed):
        import fastersom

        return fastersom.SOM(10, 10, random_state=seed, device="cpu").fit(items).weights_

    def mini(items, seed):
        from minisom import MiniSom

        som = MiniSom(10, 10, items.shape[1], random_seed=seed)
        som.train(items, 20_000, random_order=True)
        return som.get_weights()

    return {
        "cogloop": ours,
        'cogloop, `training = "online"`': partial(ours, training="online"),
        "cogloop, `sigma_end = 0.4`": partial(ours, sigma_end=0.4),
        "fastersom": faster,
        "MiniSom, 20,000 steps": mini,
    }


def cases(options):
    if options.threads == 1:
        # Memory comes first: on Linux, a child's peak starts from its parent's.
        yield "peak memory beside the data, 1,000,000 x 64, 19x19", memory
        noise = Shape(uniform_noise, 10_000, 784, 24, 24, 1)
        yield f"time that pruning adds to winners, {noise}", partial(vain_pruning, noise)

    ratios = {}
    for shape in BATCH:
        yield f"batch, {shape}", partial(batch, shape, ratios)
    yield f"`Map.learn_batch`, {TAUGHT}", partial(taught, TAUGHT)
    for shape in MEASURED:
        for through in ("Map", "respond"):
            yield f"winners by `{through}`, {shape}", partial(winners, shape, through)
        yield f"both errors, {shape}", partial(errors, shape)
        yield f"U-matrix, {shape}", partial(u_matrix, shape)
    yield "geometric mean of the batch speed-ups", partial(mean_speed_up, ratios)
    for name, trainer in default_trainers().items() if options.threads == 1 else ():
        yield f"quantisation / topographic error of {name}", partial(quality, trainer)


if __name__ == "__main__":
    print(megabytes_beside_a_million())
