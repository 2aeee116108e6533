"""Time the SOM beside fastersom and MiniSom, and measure its memory on a million items.

Usage: python tests/benchmarks/som.py [batch] [online] [quality] [memory]

It needs `pip install fastersom minisom`. Every library gets the same number of threads
(COGLOOP_THREADS, or else all cores). In a race they also get the same float32 items, starting
weights and radii, and SciPy works out each one's quantisation error.
"""

import resource
import subprocess
import sys
import time

import numpy as np
from scipy.spatial.distance import cdist

import cogloop
from cogloop_som import SOM

SPEED_UP, WORSE_BY, SPARE_MEGABYTES = 2, 0.01, 500
# On one thread, CPU time is the same measure with less noise from other programs.
clock = time.process_time if cogloop.thread_count() == 1 else time.perf_counter
# Items, features, rows, columns, epochs. The target is for the first two.
SHAPES = [
    (533, 12, 13, 9, 100),
    (100_000, 64, 19, 19, 10),
    (10_000, 784, 24, 24, 10),
    (200_000, 3, 10, 15, 10),
    (5_000, 30, 60, 45, 10),
]


def clusters(items, features):
    """Twenty overlapping Gaussian clusters, made without a temporary as large as they are."""
    rng = np.random.default_rng(0)
    centres = rng.standard_normal((20, features), dtype=np.float32)
    values = rng.standard_normal((items, features), dtype=np.float32)
    for part in np.array_split(values, 100):
        part += centres[rng.integers(20, size=len(part))]
    return values


def uniform(items, features):
    return np.random.default_rng(0).random((items, features), dtype=np.float32)


def heavy_tailed(items, features):
    """The worst case: a few far units leave the screen unable to tell the others apart."""
    return np.random.default_rng(0).standard_cauchy((items, features)).astype(np.float32)


def race(*runners, rounds):
    """Each runner's best time and its result. They take turns, after a round to warm up."""
    results, best = [runner() for runner in runners], [np.inf] * len(runners)
    for _ in range(rounds):
        for number, runner in enumerate(runners):
            start = clock()
            runner()
            best[number] = min(best[number], clock() - start)
    return best, results


def errors(items, weights, cols):
    """Quantisation error, and topographic error with diagonal units counted as adjacent."""
    distances = cdist(items[:20_000], np.reshape(weights, (-1, items.shape[1])))
    rows, columns = np.divmod(np.argpartition(distances, 1)[:, :2], cols)
    apart = (np.ptp(rows, axis=1) > 1) | (np.ptp(columns, axis=1) > 1)
    return distances.min(axis=1).mean(), apart.mean()


def report(shape, items, peer, times, weights):
    ours, theirs = (errors(items, each, shape[3])[0] for each in weights)
    print(
        "{:,} x {}, {}x{}, {} epochs:".format(*shape),
        f"cogloop {times[0]:.4f} s, {peer} {times[1]:.4f} s, {times[1] / times[0]:.2f}x;",
        f"quantisation error {ours:.4f} against {theirs:.4f} ({ours / theirs - 1:+.2%})",
    )
    return times[1] / times[0] >= SPEED_UP and ours <= theirs * (1 + WORSE_BY)


def batch_race(shape, make=clusters):
    import fastersom

    count, features, rows, cols, epochs = shape
    items, first, last = make(count, features), max(rows, cols) / 4, 0.5
    start = items[np.random.default_rng(1).choice(count, rows * cols, replace=False)]
    # fastersom would reach its final radius one epoch after its last.
    beyond = first * (last / first) ** (epochs / (epochs - 1))
    som = SOM(rows=rows, cols=cols, init="sample", sigma_start=first, sigma_end=last)
    peer = fastersom.SOM(rows, cols, epochs, first, beyond, init=start, device="cpu")
    times, weights = race(
        lambda: cogloop.train(som, items, epochs=epochs, start={"weights": start}).state.weights,
        lambda: peer.fit(items).weights_,
        rounds=25 if count < 1000 else 5,
    )
    return report(shape, items, "fastersom", times, map(np.asarray, weights))


def online_race(shape):
    from minisom import MiniSom

    count, features, rows, cols, epochs = shape
    items, first = clusters(count, features), max(rows, cols) / 4
    start = items[np.random.default_rng(1).choice(count, rows * cols, replace=False)]
    # MiniSom's radius falls in a line to 1, and its rate to 0.
    falling = {"schedule": "linear", "sigma_start": first, "sigma_end": 1, "rate_end": 1e-6}
    som = SOM(rows=rows, cols=cols, training="online", init="sample", **falling)

    def peer():
        decay = {
            "decay_function": "linear_decay_to_zero",
            "sigma_decay_function": "linear_decay_to_one",
        }
        mini = MiniSom(rows, cols, features, first, 0.5, random_seed=0, **decay)
        mini.get_weights()[:] = start.reshape(rows, cols, features)
        mini.train(items, epochs * count, random_order=True)
        return mini.get_weights()

    times, weights = race(
        lambda: cogloop.train(som, items, epochs=epochs, start={"weights": start}).state.weights,
        peer,
        rounds=2,
    )
    return report(shape, items, "MiniSom", times, map(np.asarray, weights))


def batch():
    import torch

    torch.set_num_threads(cogloop.thread_count())
    print(f"Threads: {cogloop.thread_count()}")
    met = all([batch_race(shape) for shape in SHAPES][:2])
    for make in (uniform, heavy_tailed):
        print(make.__name__, end=": ")
        batch_race(SHAPES[1], make)
    return met


def online():
    shapes = [(533, 12, 13, 9, 40), (10_000, 64, 19, 19, 2), (2_000, 784, 24, 24, 1)]
    return all([online_race(shape) for shape in shapes])  # noqa: C419  (run them all)


def quality():
    """Each library's defaults on scikit-learn's small sets: means over ten seeds on 10x10."""
    import fastersom
    from minisom import MiniSom
    from sklearn import datasets

    def mini(items, seed):
        som = MiniSom(10, 10, items.shape[1], random_seed=seed)
        som.train(items, 20_000, random_order=True)
        return som.get_weights()

    def faster(items, seed):
        return fastersom.SOM(10, 10, random_state=seed).fit(items).weights_

    def ours(**settings):
        return lambda items, seed: cogloop.train(SOM(**settings), items, seed=seed).state.weights

    trainers = {
        "batch": ours(),
        "online": ours(training="online"),
        "batch, sigma_end 0.4": ours(sigma_end=0.4),
        "fastersom": faster,
        "MiniSom": mini,
    }
    for name in ("iris", "digits"):
        items = getattr(datasets, f"load_{name}")().data
        for trainer, train in trainers.items():
            both = [errors(items, np.asarray(train(items, seed)), 10) for seed in range(10)]
            print(
                "{}, {}: quantisation {:.3f}, topographic {:.3f}".format(
                    name, trainer, *np.mean(both, 0)
                )
            )
    return True


def memory():
    """In a process of its own, so that its peak counts all that it imports and nothing else."""
    return subprocess.run([sys.executable, __file__, "million"], check=False).returncode == 0


def million():
    items, start = clusters(1_000_000, 64), clock()
    model = cogloop.train(SOM(rows=19, cols=19), items, epochs=10)
    seconds = clock() - start
    model.respond(items, "winner", "distance")
    spare = (peak_bytes() - items.nbytes) / 1e6
    print(
        f"1,000,000 x 64, 19x19, 10 epochs: {seconds:.1f} s; training and responding peak at "
        f"the data's {items.nbytes / 1e6:.0f} MB plus {spare:.0f} MB"
    )
    return spare <= SPARE_MEGABYTES


def peak_bytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


if __name__ == "__main__":
    # Memory comes first: on Linux, a child's peak starts from its parent's.
    parts = {part.__name__: part for part in (memory, batch, online, quality, million)}
    short = [name for name in sys.argv[1:] or list(parts)[:-1] if not parts[name]()]
    sys.exit(f"short of the target: {', '.join(short)}" if short else 0)
