"""The inhibition scenarios, on a few of their seeds. `cogloop replicate inhibition` runs all."""

import pytest

import cogloop


@pytest.mark.parametrize(
    ("name", "seeds"), [("habituation", 4), ("habituation-limits", 4), ("som-mask", 3)]
)
def test_the_verdicts_are_as_expected(name, seeds):
    trace = cogloop.run(f"inhibition/{name}", seeds=seeds)
    assert [each.claim for each in cogloop.verdicts(trace) if each.surprising] == []
    assert cogloop.draw(trace)


def test_three_maps_describe_the_second_set_of_shapes():
    only = {"sweep.stimulus.repertoire": ["second"], "sweep.model": {"three maps": {}}}
    scenario = cogloop.Scenario.read("inhibition/new-shapes").override(only | {"claims": []})
    right = cogloop.run(scenario, seeds=1)["said/sentence_right"].squeeze()
    # Without inhibition, no withheld pairing of this set gets the right sentence.
    assert right.groupby("case").mean().min() > 0.5


def test_leuven_properties(real_data):
    real_data("leuven")
    trace = cogloop.run("inhibition/leuven-properties")
    assert [each.claim for each in cogloop.verdicts(trace) if each.surprising] == []
    said = trace["words/sentence"].sel(operation="subtract", seed=0)
    assert said.sel(item="penguin").item().startswith("That is a bird (unusual: ")
    assert said.sel(item="penguin").item().endswith("lacks: can fly)")
    assert len(cogloop.draw(trace)) == 2
