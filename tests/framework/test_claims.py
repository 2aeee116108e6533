import csv
import itertools

import pytest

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
    assert verdict(tables, value="p/seen", where={"epoch": "last"}, at_least=0) == (20, "holds")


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
        assert list(csv.reader(file)) == [
            ["claim", "source", "published", "measured", "verdict", "expected"],
            ["'=1+1 <i>", "'@x", "-2.0", "10.0", "differs", "holds"],
        ]
