"""The shipped scenarios, cut short. `cogloop run similarity/NAME` runs each in full."""

from importlib.util import find_spec

import pytest

import cogloop

pytestmark = pytest.mark.skipif(not find_spec("luxpy"), reason="needs the extra munsell")


def drawn(trace):
    return [name for name, figure in cogloop.draw(trace).items() if figure.axes]


def surprises(trace):
    return [each for each in cogloop.verdicts(trace) if each.surprising]


def test_encodings():
    few = {f"analyses.{name}.permutations": 39 for name in ("inputs", "input_with_map", "maps")}
    trace = cogloop.run("similarity/raitio-encodings", settings=few, jobs=1)
    assert drawn(trace)[:5] == [f"figure_{number}" for number in range(1, 6)]
    assert not surprises(trace)


def test_map_sizes():
    trace = cogloop.run("similarity/raitio-map-sizes", jobs=1)
    assert drawn(trace) == ["figure_6", "figure_7", "figure_8"]
    assert not surprises(trace)


def test_controls():
    trace = cogloop.run(
        "similarity/controls", settings={"analyses.shuffled.shuffles": 20}, seeds=5, jobs=1
    )
    assert len(drawn(trace)) == 3
    # The last claim's tolerance is for the full number of shuffles.
    assert [each.verdict for each in cogloop.verdicts(trace)[:-1]] == ["holds"] * 5


@pytest.mark.skipif(not find_spec("tensorflow"), reason="needs the extra tensorflow")
def test_laakso_cottrell_runs_and_every_claim_finds_its_values():
    trace = cogloop.run(
        "similarity/laakso-cottrell", settings={"training.epochs": 25}, seeds=2, jobs=1
    )
    assert len(drawn(trace)) == 4
    assert {each.verdict for each in cogloop.verdicts(trace)} <= {"holds", "differs"}
