"""The TensorFlow engine against the CPU's."""

from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cogloop
from cogloop import InputError
from cogloop_som import CPU, SOM, Metric, Teaching, TensorFlow

needs_keras = pytest.mark.skipif(not find_spec("keras"), reason="needs the extra tensorflow")


@needs_keras
@given(
    seed=st.integers(0, 2**32 - 1),
    scale=st.sampled_from([1e-22, 1e-3, 1, 1e22]),
    offset=st.sampled_from([0, 1e6]),
    whole=st.booleans(),
    taught=st.booleans(),
    order=st.sampled_from([2.0, 2.0, 2.0, 1.0]),
)
def test_both_engines_find_the_same_winners(seed, scale, offset, whole, taught, order):
    rng = np.random.default_rng(seed)
    values = rng.integers(3, size=(83, 5)) if whole else rng.standard_cauchy((83, 5))
    tokens, weights = np.split(scale * (values + offset), [70])
    weights[3] = weights[8] * (1 + 1e-12)
    teaching = Teaching(rng.integers(2, size=70), scale**2 * rng.random((2, 13)))
    arguments = tokens, weights, Metric(rng.random(5), order), 2, teaching if taught else None
    np.testing.assert_array_equal(TensorFlow().nearest(*arguments), CPU().nearest(*arguments))


@needs_keras
def test_the_device_decides_nearly_all_winners(monkeypatch):
    rng, asked = np.random.default_rng(0), []
    tokens, weights, exact = rng.random((2000, 20)) + 1000, rng.random((50, 20)) + 1000, CPU.nearest
    monkeypatch.setattr(CPU, "nearest", lambda _, *a: asked.append(len(a[0])) or exact(CPU(), *a))
    TensorFlow().nearest(tokens, weights, Metric(np.ones(20)))
    assert sum(asked) < 20


@needs_keras
@pytest.mark.parametrize("memory", [0, 3e-6, 1])
def test_a_map_learns_the_same_however_little_fits_on_the_device(memory, monkeypatch):
    monkeypatch.setattr(TensorFlow, "tile_cells", 300)
    rng = np.random.default_rng(0)
    tokens, targets = 1e4 + rng.random((301, 6)), rng.integers(3, size=301)
    cpu, device = (
        cogloop.train(SOM(rows=4, cols=3, eta=0.1, engine=each), tokens, targets=targets, epochs=5)
        for each in (CPU(), TensorFlow(memory=memory))
    )
    np.testing.assert_allclose(device.state["weights"], cpu.state["weights"], rtol=0, atol=1e-6)
    assert device.respond(tokens, "winner").identical(cpu.respond(tokens, "winner"))


@needs_keras
def test_only_the_tokens_that_were_held_use_the_devices_copy():
    tokens, engine = np.random.default_rng(0).random((9, 2)), TensorFlow()
    held, winners = engine.hold(tokens), np.arange(9) % 2
    assert held[:].resident is held.resident
    for other in (held[::-1], held * 2, held[np.arange(9)[::-1]]):
        expected = CPU().sums(np.array(other), winners, 2)
        np.testing.assert_allclose(engine.sums(other, winners, 2), expected, rtol=1e-6)


def test_without_the_extra_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setattr("cogloop_basics.devices.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"\[tensorflow\]"):
        cogloop.train(SOM(engine="tensorflow"), np.eye(3))
