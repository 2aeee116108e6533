import numpy as np

import cogloop


def total(values):
    return values.sum()


def test_a_function_compiles_with_nowhere_to_keep_it(monkeypatch):
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])
    assert cogloop.jit(total)(np.arange(4)) == 6
