"""Reading a clean CSV file, with all of its checks, against pandas' bare parser."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import agreement, race, release, versus

from cogloop_basics import Table


def reading(rows, columns, decimals):
    rng, path = np.random.default_rng(0), Path("table.csv")
    values = rng.random((rows, columns)).round(decimals)
    frame = pd.DataFrame(values if decimals else values.astype(int)).add_prefix("feature ")
    frame.insert(0, "kind", rng.choice(["a", "b"], rows))
    frame.rename(index="item {}".format).to_csv(path, index_label="name")
    table = Table(path=path, item="name", labels=("kind",))
    ours, peer = race({"cogloop": table.items, release("pandas"): partial(pd.read_csv, path)})
    check = agreement(ours.answer.values, peer.answer.iloc[:, 2:].to_numpy())
    return versus(ours, peer, check=check, target=0.5)


def cases(options):
    yield "a CSV file of 100,000 items by 20 features", partial(reading, 100_000, 20, 4)
    yield "a CSV file of 5,000 items by 784 features", partial(reading, 5_000, 784, 4)
    yield "a CSV file of 541 items by 2,526 binary features", partial(reading, 541, 2_526, 0)
