"""Similarity analysis beside rsatoolbox and scikit-bio, all starting from the same arrays."""

from functools import partial

import numpy as np
import rsatoolbox
from harness import Check, agreement, operation_seconds, race, release, versus
from scipy.spatial.distance import pdist
from skbio.stats import distance as skbio

from cogloop_similarity import compare, evaluate, mantel, similarity

METHODS = {"pearson": "corr", "spearman": "spearman", "kendall": "kendall", "cka": "cosine_cov"}
SHAPES = [(100, 12), (100, 1000), (1000, 50), (1000, 1000), (5000, 50), (5000, 500)]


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


def row(ours, peers, operations, *, slow=False):
    """A slow row is run once. Smaller ones before it have warmed everyone up."""
    turns = {"turns": 1, "warm_up": False} if slow else {}
    ours, *peers = race({"cogloop": ours, **peers}, seconds=0.5, **turns)
    check = agreement(ours.answer, [peer.answer for peer in peers], 1e-6)
    return versus(ours, *peers, check=check, target=2, limit=operations * operation_seconds())


def two(items, features, method="pearson", distance="euclidean"):
    a, b = representations(2, items, features)

    def peer():
        rdms = (rdm(each, method, distance) for each in (a, b))
        return rsatoolbox.rdm.compare(*rdms, METHODS[method])[0, 0]

    ours = partial(similarity, a, b, method, distance=distance)
    operations = 2 * items**2 * features * (method == "pearson")
    return row(ours, {release("rsatoolbox"): peer}, operations)


def all_pairs(items, features, method="pearson"):
    many = representations(200, items, features)

    def peer():
        pairs = np.concatenate([rdm(each, method, "euclidean").dissimilarities for each in many])
        rdms = rsatoolbox.rdm.RDMs(pairs)
        return rsatoolbox.rdm.compare(rdms, rdms, METHODS[method])

    operations = 200 * items**2 * (features + 200 / 2) * (method == "pearson")
    peers = {release("rsatoolbox"): peer}
    return row(lambda: compare(many, method)["r"].values, peers, operations)


def permutation_test(items, method="pearson"):
    x, y = map(pdist, representations(2, items, 20))
    matrices = [skbio.DistanceMatrix(each) for each in (x, y)]

    def peer(engine):
        return skbio.mantel(*matrices, method, 999, "greater", seed=0, engine=engine)[0]

    def ours():
        return mantel(x, y, 999, method=method, distance="precomputed")["r"].item()

    peers = {
        f"{release('scikit-bio')}, {each}": partial(peer, each) for each in ("cython", "numba")
    }
    return row(ours, peers, 0, slow=items > 500)


def group(method, corrected):
    """Eight models against four subjects over 92 items, the size of Kriegeskorte et al.'s study."""
    *models, a, b, c, d = map(pdist, representations(12, 92, 20))
    subjects, samples = np.array([a, b, c, d]), 200
    fixed = [rsatoolbox.model.ModelFixed(str(n), each) for n, each in enumerate(models)]
    theirs = {"method": METHODS.get(method, method), "N": samples}

    def peer():
        np.random.seed(0)  # noqa: NPY002  (rsatoolbox draws from the global stream)
        inference, rdms = rsatoolbox.inference, rsatoolbox.rdm.RDMs(subjects)
        if corrected:
            return inference.eval_dual_bootstrap(
                fixed, rdms, k_pattern=1, k_rdm=1, **theirs
            ).get_sem()
        return inference.eval_bootstrap(fixed, rdms, **theirs).get_sem()

    def ours():
        return evaluate(models, subjects, method, resamples=samples)["error"].values

    ours()
    found, other = race(
        {"cogloop": ours, release("rsatoolbox"): peer}, turns=1, warm_up=False, seconds=0
    )
    ratio = np.mean(found.answer / other.answer)
    # The uncorrected bootstrap counts the variance of the noise three times, and the rest once.
    low, high = (0.9, 1.1) if corrected else (3**-0.5, 1)
    check = Check(f"standard errors {ratio:.2f} times theirs", bool(low < ratio < high))
    return versus(found, other, check=check, target=10)


def cases(options):
    for items, features in SHAPES:
        yield f"two of {items:,} x {features:,}", partial(two, items, features)
    for items in (100, 2000):
        title = f"two of {items:,} x 100"
        yield f"{title}, correlation distance", partial(two, items, 100, distance="correlation")
        for method in ("spearman", "kendall"):
            yield f"{title}, {method}", partial(two, items, 100, method)
    for items in (100, 400):  # rsatoolbox's memory for CKA grows as the cube of the items.
        yield f"two of {items} x 100, cka", partial(two, items, 100, "cka")
    for items in (100, 500):
        yield f"all pairs of 200 of {items} x 100", partial(all_pairs, items, 100)
    yield "all pairs of 200 of 100 x 100, spearman", partial(all_pairs, 100, 100, "spearman")
    for items in (100, 500, 2000):
        yield f"999 permutations of {items:,}", partial(permutation_test, items)
    yield "999 permutations of 500, spearman", partial(permutation_test, 500, "spearman")
    title = "200 samples of 4 subjects and 92 items"
    yield f"{title}, spearman, corrected", partial(group, "spearman", corrected=True)
    for method in ("pearson", "spearman", "tau-a"):
        yield f"{title}, {method}", partial(group, method, corrected=False)
