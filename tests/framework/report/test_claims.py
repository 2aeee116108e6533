import csv
import itertools
import math
from pathlib import Path

import pytest
import scipy.stats

import cogloop
from toys import Line, Tally, scenario

# After e epochs on n items, Tally has seen n * e, and its responses `x` are 0 to n - 1.
TABLES = scenario(
    training={"epochs": 3},
    sweep={"stimulus.count": [4, 10]},
    probes={"p": {"kind": "state", "every": 1}, "r": "response"},
    seeds=2,
)
FEW, MANY = {"stimulus_count": 4}, {"stimulus.count": 10}


def verdict(tables=TABLES, **claim):
    (only,) = cogloop.verdicts(cogloop.run(tables | {"claims": [{"claim": "c", **claim}]}))
    return only.measured, only.verdict


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ({"value": "p/seen", "where": FEW | {"epoch": 2}, "at_least": 8}, (8, "holds")),
        ({"value": "p/seen", "where": FEW | {"epoch": 2}, "at_least": 8.001}, (8, "differs")),
        ({"value": "p/seen", "where": FEW | {"epoch": "last"}, "at_most": 11}, (12, "differs")),
        ({"value": "p/seen", "where": MANY, "published": 19, "within": 1}, (20, "holds")),
        ({"value": "p/seen", "where": MANY, "published": 21.5, "within": 1}, (20, "differs")),
        ({"value": "p/seen", "where": MANY, "minus": FEW, "at_least": 0}, (12, "holds")),
        ({"value": "p/seen", "per_seed": "max", "reduce": "sum", "at_most": 60}, (60, "holds")),
        # A swept dimension that is left open has the means 8 and 20.
        ({"value": "p/seen", "at_least": 10}, (8, "differs")),
        ({"value": "p/seen", "where": {"stimulus.count": [4, 10]}, "at_least": 10}, (8, "differs")),
        ({"value": "p/seen", "at_least": 10, "pool": "stimulus.count"}, (14, "holds")),
        ({"value": "p/seen", "where": MANY, "control": FEW, "at_least": 10}, (20, "holds")),
        ({"value": "p/seen", "where": MANY, "control": FEW, "at_least": 5}, (20, "differs")),
        # The six items that the smaller set lacks are padded with -1, and must not count.
        ({"value": "r/winner", "where": FEW, "at_least": 0.5}, (0.5, "holds")),
        (
            {"value": "r/x", "where": MANY | {"size": "big", "parity": 1}, "at_least": 6},
            (6, "holds"),
        ),
        ({"value": "p/seen", "increasing": [FEW, MANY]}, ("8 < 20", "holds")),
        ({"value": "p/seen", "increasing": [MANY, FEW]}, ("20 ; 8", "differs")),
        ({"value": "p/seen", "increasing": [FEW, FEW]}, ("8 ; 8", "differs")),
        (
            {
                "value": "p/seen",
                "where": FEW,
                "increasing": [{"value": "r/x"}, [{"epoch": 3}, {"epoch": 1}]],
            },
            ("1.5 < 12, 4", "holds"),
        ),
        ({"value": "p/seen", "where": {"epoch": 9}, "at_least": 0}, ("", "missing")),
        ({"value": "r/x", "where": FEW | {"item": "q9"}, "at_least": 0}, ("", "missing")),
        ({"value": "runs/trials", "where": FEW, "at_most": 12}, (12, "holds")),
    ],
)
def test_verdicts(claim, expected):
    assert verdict(**claim) == expected


def test_last_is_each_runs_own_last_sample():
    tables = TABLES | {"sweep": {"training.epochs": [1, 3]}}
    last = {"value": "p/seen", "where": {"epoch": "last"}, "pool": "training.epochs"}
    assert verdict(tables, **last, at_least=0) == (20, "holds")


@pytest.mark.parametrize("pool", [[], ["training.epochs"]])
@pytest.mark.parametrize("epoch", [3, [1, 3]])
def test_a_condition_that_ended_early_leaves_a_claim_missing(epoch, pool):
    tables = TABLES | {"sweep": {"training.epochs": [1, 3]}}
    claim = {"value": "p/seen", "where": {"epoch": epoch}, "pool": pool, "at_least": 0}
    assert verdict(tables, **claim) == ("", "missing")


def test_a_condition_without_the_probe_counts_only_if_it_is_named():
    tables = scenario(sweep={"watch": {"yes": {"probes.p": "state"}, "no": {}}})
    assert verdict(tables, value="p/seen", at_least=0) == (10, "holds")
    both = {"watch": ["yes", "no"]}
    assert verdict(tables, value="p/seen", where=both, at_least=0) == ("", "missing")


@cogloop.component
class Infinite(cogloop.Probe):
    def declare(self, learner, items):
        return {"value": cogloop.Variable()}

    def observe(self, moment):
        return {"value": math.inf}


@pytest.mark.parametrize("test", [{"at_most": 0.1}, {"published": 1, "within": 0.01}])
def test_an_infinite_value_is_beyond_any_bound(test):
    tables = scenario(probes={"p": Infinite()})
    assert verdict(tables, value="p/value", **test) == (math.inf, "differs")


def test_a_verdict_gives_its_seeds_and_their_spread():
    probes = {"all": "toy-greedy", "first": {"kind": "toy-greedy", "first_seeds": 1}}
    claims = [
        {"claim": "c", "value": f"{name}/draw", "reduce": reduce, "at_least": 0}
        for name, reduce in (("all", "mean"), ("first", "min"))
    ]
    trace = cogloop.run(scenario(probes=probes, seeds=20, claims=claims))
    every, first = cogloop.verdicts(trace)
    error = scipy.stats.sem(trace["all"]["draw"].values)
    assert (every.seeds, every.uncertainty) == (20, f"standard error {error:.2g}, 20 seeds")
    assert (first.seeds, first.uncertainty) == (1, "1 seed")


def test_the_terminal_gives_reasons_and_counts_published_findings_apart(cli):
    seen = {"value": "p/seen", "at_least": 11, "expected": "differs", "reason": "Too few items."}
    claims = [
        {"claim": "Theirs", "source": "Table 1", "published": 12} | seen,
        {"claim": "Mine", "value": "p/seen", "at_least": 10, "tuned": "the threshold"},
    ]
    text = cogloop.Scenario(scenario(probes={"p": "state"}, claims=claims)).to_toml()
    Path("s.toml").write_text(text, encoding="utf-8")
    _, output, _ = cli("run", "s.toml")
    for words in (
        "Too few items.",
        "Chosen with the result in view: the threshold.",
        "Published findings: 0 of 1 hold.",
        "Checks of our own: 1 of 1 hold",
    ):
        assert words in output


def test_shipped_claims_are_not_judged_on_other_data():
    shipped = cogloop.Scenario.read("convsom/mnist")
    assert shipped.override({"stimulus.train_per_class": 5}).document["claims"]
    other = shipped.override({"stimulus.kind": "images", "stimulus.path": "mine"})
    assert "claims" not in other.document


@pytest.mark.filterwarnings("ignore:not everything finished")
def test_no_claim_holds_on_runs_that_failed():
    tables = TABLES | {"learner": Tally(fail_after=15)}
    early = {"value": "p/seen", "at_least": 0}
    assert verdict(tables, where=MANY | {"epoch": 1}, **early) == ("", "missing")
    assert verdict(tables, where=FEW | {"epoch": 1}, **early) == (4, "holds")


def test_contrasts_are_paired_by_seed():
    tables = scenario(
        learner=Tally(noise=100),
        probes={"p": "state"},
        seeds=5,
        sweep={"stimulus.transforms": [[], ["binarise"]]},
    )
    claim = {"where": {"stimulus_transforms": "none", "feature": "x"}, "reduce": "min"}
    measured, _ = verdict(
        tables, value="p/total", minus={"stimulus_transforms": "binarise"}, at_least=0, **claim
    )
    assert measured == pytest.approx(45 - 9)


def test_all_pairs_leave_out_equal_seeds():
    tables = scenario(
        probes={"p": "toy-greedy"},
        analyses={"gap": {"kind": "toy-gaps", "value": "p/draw"}},
        seeds=3,
    )
    draws = cogloop.run(tables)["p"]["draw"].values
    gaps = [abs(a - b) for a, b in itertools.combinations(draws, 2)]
    assert verdict(tables, value="gap", at_least=0)[0] == pytest.approx(sum(gaps) / 3)


def test_users_text_stays_text_in_the_page_and_the_spreadsheet(tmp_path):
    claim = {"claim": "=1+1 <i>", "source": "@x", "published": -2, "value": "p/seen", "within": 1}
    tables = scenario(
        title="<script>alert(1)</script>",
        stimulus=Line(),
        probes={"p": {"kind": "state", "every": 1}},
        sweep={"money": {r"$\bad{$": {}, "<b>": {}}},
        claims=[claim],
    )
    cogloop.run(tables, out=tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page
    assert not any(tag in page for tag in ("<script>", "<i>", "<b>", "could not be drawn"))
    assert page.count("data:image/png") == 1
    with (tmp_path / "claims.csv").open(encoding="utf-8") as file:
        assert [row[:7] for row in csv.reader(file)] == [
            ["claim", "source", "published", "measured", "verdict", "expected", "origin"],
            ["'=1+1 <i>", "'@x", "-2.0", "10.0", "differs", "holds", "published"],
        ]
