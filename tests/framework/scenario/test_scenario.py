import json

import numpy as np
import pytest
import xarray as xr

import cogloop
from cogloop import InputError
from toys import Line, Tally, scenario

STATE = {"p": "state"}
CLAIM = {"claim": "c", "value": "p/seen", "at_least": 1}
DOGS = {"stimulus": {"kind": "taxonomy", "tokens": 3}, "learner": "dpan"}


def settings_of(trace, **labels):
    return json.loads(trace["runs"]["settings"].sel(labels).item())


def test_a_grid_gives_a_dimension_a_key_with_labels_as_written():
    sweep = {"training.epochs": [3, 1], "stimulus": {"count": [2, 7, 5]}}
    seen = cogloop.run(scenario(sweep=sweep, probes=STATE, seeds=[8, 2]))["p"]["seen"]
    assert seen.dims == ("training_epochs", "stimulus_count", "seed")
    assert seen["seed"].values.tolist() == [8, 2]
    assert seen.sel(seed=2).values.tolist() == [[6, 21, 15], [2, 7, 5]]


def test_keys_varied_together_form_one_named_dimension():
    size = {"large": {"stimulus.count": 7, "training": {"epochs": 2}}, "as is": {}}
    seen = cogloop.run(scenario(sweep={"scale": size}, probes=STATE))["p"]["seen"]
    assert seen.sel(seed=0).to_series().to_dict() == {"large": 14, "as is": 10}


def test_swapped_components_and_mixed_values_get_text_labels():
    sweep = {
        "learner": [Tally(units=2), {"kind": "toy-batches"}],
        "stimulus.transforms": [[], ["min-max", {"kind": "divide", "by": 2}]],
    }
    trace = cogloop.run(scenario(sweep=sweep, probes=STATE))
    assert trace["p"]["learner"].values.tolist() == ["toy-tally", "toy-batches"]
    assert trace["p"]["stimulus_transforms"].values.tolist() == ["none", "min-max, divide"]
    total = trace["p"]["total"].sel(seed=0, feature="x")
    np.testing.assert_allclose(total, [[45, 2.5], [np.nan, np.nan]])


def test_a_sibling_key_applies_to_the_kinds_that_declare_it():
    sweep = {"inhibition.kind": ["subtract", "none"]}
    trace = cogloop.run(DOGS | {"inhibition": {"gain": 0.7}, "sweep": sweep})
    assert settings_of(trace, inhibition_kind="subtract")["inhibition"]["gain"] == 0.7
    assert settings_of(trace, inhibition_kind="none")["inhibition"] == {"kind": "none"}
    with pytest.raises(
        InputError, match=r"inhibition\.gian: unknown key 'gian'; did you mean 'gain'"
    ):
        cogloop.run(DOGS | {"inhibition": {"gian": 0.7}, "sweep": sweep})


def test_a_seed_gives_the_same_data_at_every_sweep_point_and_can_be_pinned():
    def coins(**stimulus):
        # With a fixed start and order, and no inhibition, only the items can make a difference.
        tables = {
            "stimulus": DOGS["stimulus"] | stimulus,
            "learner": {"kind": "dpan", "spread": 0},
            "training": {"epochs": 1, "order": "fixed"},
            "probes": STATE,
            "sweep": {"learner.max_winners": [1, 2]},
        }
        return cogloop.run(tables, seeds=2)["p"]["weights"].values

    free, pinned = coins(), coins(seed=1)
    assert np.array_equal(free[0], free[1])
    assert not np.array_equal(free[0, 0], free[0, 1])
    assert np.array_equal(pinned[0, 0], free[0, 1])
    assert np.array_equal(pinned[0, 0], pinned[0, 1])


def test_settings_win_over_the_sweep_and_take_stale_claims_with_them():
    tables = scenario(
        probes=STATE,
        sweep={
            "stimulus.count": [2, 3],
            "model": {"a": {"training.epochs": 9}, "b": {"learner": Tally(units=7)}},
        },
        claims=[CLAIM | {"where": {"stimulus_count": count}} for count in (2, 3)],
    )
    settings = {"stimulus.count": 3, "training.epochs": 2, "learner.units": 4}
    trace = cogloop.run(tables, settings=settings)
    assert trace["p"]["seen"].values.ravel().tolist() == [6, 6]
    assert trace["p"].sizes["unit"] == 4
    assert [each.measured for each in cogloop.verdicts(trace)] == [6]


def test_the_scenario_survives_in_the_trace_and_runs_again(tmp_path):
    tables = scenario(
        title="Größe <b>?",
        stimulus=Line(transforms=[{"kind": "min-max", "per_feature": False}]),
        phases={"z": {"where": {"parity": [0, 1]}}, "a": {"learn": False}},
        sweep={"learner.noise": [0.5, 1], "stimulus.transforms.0.per_feature": [True, False]},
        probes=STATE,
        seeds=2,
    )
    first = cogloop.run(tables, out=tmp_path)
    stored = xr.load_datatree(tmp_path / "trace.nc")
    resolved = json.loads(stored.attrs["scenario"])
    assert resolved["title"] == "Größe <b>?"
    assert list(resolved["phases"]) == ["z", "a"]
    assert resolved["phases"]["a"]["learn"] is False
    assert resolved["phases"]["z"]["where"] == {"parity": [0, 1]}
    assert resolved["learner"] == {"kind": "toy-tally", "units": 3}
    assert cogloop.run(resolved).identical(first)


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"learnr": {}}, "learnr: unknown key 'learnr'; did you mean 'learner'"),
        ({"learner": {"kind": "toy-tally", "unit": 3}}, "learner.unit: .* did you mean 'units'"),
        (
            {"learner": {"kind": "dpann"}},
            "learner.kind: unknown learner 'dpann'; did you mean 'dpan'",
        ),
        ({"learner": {"units": 3}}, "learner.kind: is missing; choose from"),
        ({"learner": {"kind": "dpan", "rate": 2}}, "learner.rate: must be at most 1, not 2"),
        ({"learner": {"kind": "dpan", "rate": float("nan")}}, "learner.rate: must be a finite"),
        ({"learner": {"kind": "dpan", "units": "9"}}, 'must be a whole number, not "9"'),
        ({"learner": {"kind": "dpan", "units": True}}, "must be a whole number, not true"),
        ({"learner": {"kind": "dpan", "settling": "drfit"}}, "did you mean 'drift'"),
        ({"learner": "dpan"}, 'stimulus: DPAN needs values from 0 to 1.*"min-max"'),
        ({"learner": "toy-means"}, "needs a target"),
        ({"learner": {"kind": "toy-means", "target": "sise"}}, "learner.target: .* mean 'size'"),
        ({"inhibition": "subtract"}, "inhibition: Subtract acts on cue, but Tally attends to no"),
        ({"stimulus": {"kind": "table"}}, "stimulus.path: is missing"),
        ({"stimulus": {"kind": "table", "path": "no.csv"}}, "stimulus.path: there is no file"),
        ({"stimulus": {"kind": "toy-line", "hold_out": 0.01}}, "hold_out: holds out 0 of 10"),
        ({"seeds": 0}, "seeds: needs at least one"),
        ({"seeds": [1, 1]}, "seeds: lists a seed twice"),
        ({"seeds": 10**12}, "the limit is 1,000,000"),
        ({"training": {}, "phases": {"a": {}}}, "not both"),
        ({"phases": {"a": {"where": {"size": "smal"}}}}, "phases.a: .* did you mean 'small'"),
        ({"training": {"part": "test"}}, "training: no item is in the part 'test'"),
        ({"probes": {"p": {"kind": "state", "variable": "totl"}}}, "probes.p.variable: .*'total'"),
        ({"probes": {"p": {"kind": "state", "every": 0}}}, "probes.p.every: must be at least 1"),
        ({"probes": {"p": {"kind": "state", "at": [2]}}}, "probes.p.at: is never reached"),
        ({"probes": {"p": {"kind": "state", "phases": ["x"]}}}, "probes.p.phases: unknown phase"),
        ({"probes": {"runs": "state"}}, "'runs' is taken"),
        ({"probes": {"a b": "state", "a/b": "state"}}, "'a/b' is taken"),
        ({"sweep": {"learner.units": 3}}, "must be a list"),
        ({"sweep": {"learner.units": []}}, "at least one value"),
        ({"sweep": {"learner.units": [3, 3]}}, "a value twice"),
        ({"sweep": {"learner.units": [3, 0]}}, "learner.units: must be at least 1, not 0"),
        ({"sweep": {"lerner.units": [3]}}, "did you mean 'learner'"),
        ({"sweep": {"learner.units": [3], "x": {"a": {"learner.units": 1}}}}, "swept by"),
        ({"sweep": {"size": {"a": {}}}}, "the label 'size' is also the name"),
        ({"sweep": {"unit": {"a": {}}}, "probes": STATE}, "unit already names a dimension"),
        ({"sweep": {"seed": {"a": {}}}}, "seed already names a dimension"),
        ({"claims": [CLAIM | {"value": "p/sen"}], "probes": STATE}, "claims.0.value: .*'p/seen'"),
        ({"claims": [CLAIM | {"where": {"sead": 0}}], "probes": STATE}, "did you mean 'seed'"),
        ({"claims": [CLAIM | {"at_most": 3}]}, "exactly one of"),
        ({"claims": [CLAIM | {"expected": "differs"}]}, "claims.0.reason: is missing"),
        ({"analyses": {"s": {"kind": "summary", "value": "q/x"}}}, "analyses.s: unknown value"),
        (
            {
                "training": {"epochs": 2, "until": {"kind": "habituation", "value": "p/seen"}},
                "probes": STATE,
            },
            "training.until.value: the probe 'p' needs every",
        ),
    ],
)
def test_a_mistake_is_named_before_any_work(tables, message, tmp_path):
    with pytest.raises(InputError, match=message):
        cogloop.run(scenario(**tables), out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("label", ["seed", "winner", "unit", "epoch"])
def test_a_label_may_not_take_the_name_of_a_dimension_or_result(label):
    stimulus = {"kind": "taxonomy", "levels": [{"label": label}], "tokens": 1}
    with pytest.raises(InputError, match=f"the label '{label}' is also the name"):
        cogloop.run(DOGS | {"stimulus": stimulus})
