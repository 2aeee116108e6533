"""Time similarity analysis beside rsatoolbox and scikit-bio, and check that they agree.

Usage: COGLOOP_THREADS=1 python tests/benchmarks/similarity.py [WORD]

WORD keeps the rows whose title has it. Everyone gets the same number of threads, starts from the
same arrays, and is timed at their best of several turns.
"""

import os
import sys
import time
from functools import partial

from cogloop import thread_count

for library in ("OMP", "OPENBLAS", "NUMBA"):
    os.environ[f"{library}_NUM_THREADS"] = str(thread_count())

import numpy as np  # noqa: E402
import rsatoolbox  # noqa: E402
from scipy.spatial.distance import pdist  # noqa: E402
from skbio.stats import distance as skbio  # noqa: E402
from threadpoolctl import threadpool_limits  # noqa: E402

from cogloop_similarity import compare, mantel, similarity  # noqa: E402

TARGET = 2
METHODS = {"pearson": "corr", "spearman": "spearman", "kendall": "kendall", "cka": "cosine_cov"}
# On one thread, CPU time leaves out what other processes take.
CLOCK = time.process_time if thread_count() == 1 else time.perf_counter


def representations(count, items, features):
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(items, 5))
    return [
        np.tanh(causes @ rng.normal(size=(5, features))) + rng.normal(size=(items, features))
        for _ in range(count)
    ]


def rdm(values, method, distance):
    rdms = rsatoolbox.rdm.calc_rdm(rsatoolbox.data.Dataset(values), method=distance)
    if distance == "euclidean" and method == "pearson":  # rsatoolbox's are squared.
        np.sqrt(rdms.dissimilarities, out=rdms.dissimilarities)
    return rdms


def two(items, features, method="pearson", distance="euclidean"):
    a, b = representations(2, items, features)

    def peer():
        rdms = (rdm(each, method, distance) for each in (a, b))
        return rsatoolbox.rdm.compare(*rdms, METHODS[method])[0, 0]

    return partial(similarity, a, b, method, distance=distance), [peer]


def all_pairs(items, features, method="pearson"):
    many = representations(200, items, features)

    def peer():
        pairs = np.concatenate([rdm(each, method, "euclidean").dissimilarities for each in many])
        rdms = rsatoolbox.rdm.RDMs(pairs)
        return rsatoolbox.rdm.compare(rdms, rdms, METHODS[method])

    return lambda: compare(many, method)["r"].values, [peer]


def permutation_test(items, method="pearson"):
    x, y = map(pdist, representations(2, items, 20))
    matrices = [skbio.DistanceMatrix(each) for each in (x, y)]

    def peer(engine):
        return skbio.mantel(*matrices, method, 999, "greater", seed=0, engine=engine)[0]

    def ours():
        return mantel(x, y, 999, method=method, distance="precomputed")["r"].item()

    return ours, [partial(peer, "cython"), partial(peer, "numba")]


def cases():
    for items, features in [
        (100, 12),
        (100, 1000),
        (1000, 50),
        (1000, 1000),
        (5000, 50),
        (5000, 500),
    ]:
        yield f"two of {items} x {features}", partial(two, items, features)
    for items in (100, 2000):
        yield f"two of {items} x 100, correlation", partial(two, items, 100, distance="correlation")
        for method in ("spearman", "kendall", "cka"):
            yield f"two of {items} x 100, {method}", partial(two, items, 100, method)
    for items in (100, 500):
        yield f"all pairs of 200 of {items} x 100", partial(all_pairs, items, 100)
    yield "all pairs of 200 of 100 x 100, spearman", partial(all_pairs, 100, 100, "spearman")
    for items in (100, 500, 2000):
        yield f"999 permutations of {items}", partial(permutation_test, items)
    yield "999 permutations of 500, spearman", partial(permutation_test, 500, "spearman")


def race(contestants):
    """Each one's answer and best time, taking turns for a second or more after a first call."""
    answers = [work() for work in contestants]
    best, begun, turns = [np.inf] * len(contestants), CLOCK(), 0
    while turns < 2 or CLOCK() - begun < 1:
        turns += 1
        for number, work in enumerate(contestants):
            start = CLOCK()
            work()
            best[number] = min(best[number], CLOCK() - start)
    return answers, best


def main(word=""):
    print(f"threads: {thread_count()}")
    passed = True
    for title, make in cases():
        if word in title:
            ours, peers = make()
            with threadpool_limits(thread_count()):
                (answer, *others), (took, *times) = race([ours, *peers])
            gap, ratio = np.abs(np.subtract(others, answer)).max(), min(times) / took
            print(
                f"{title:42} peer {min(times) * 1e3:8.2f} ms, cogloop {took * 1e3:8.2f} ms, "
                f"{ratio:4.1f}x, answers within {gap:.0e}",
                flush=True,
            )
            passed &= ratio >= TARGET and gap < 1e-6
    return passed


if __name__ == "__main__":
    sys.exit(0 if main(*sys.argv[1:]) else "short of the target, or the answers differ")
