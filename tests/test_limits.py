"""Each limit of docs/7-reference/limits.md is refused by `check`, before memory is spent on it."""

import tracemalloc
from pathlib import Path

import pytest

from cogloop import InputError, Scenario

PAGE = (Path(__file__).parents[1] / "docs/7-reference/limits.md").read_text(encoding="utf-8")
THOUSAND = list(range(1, 1001))
LONG = 'stimulus = {kind = "table", path = "long.csv", item = "i", features_from = "f"}'
PAST = [
    ("seeds = 1_000_001", "1,000,000"),
    (
        f"seeds = 2\nsweep.learner.units = {THOUSAND}\nsweep.training.epochs = {THOUSAND}",
        "1,000,000",
    ),
    ("\n".join(f"sweep.axis{n}.only = {{}}" for n in range(25)), "24"),
    ("title = " + "[" * 51 + "]" * 51, "50 levels"),
    ("title = " + "[" * 100_000 + "]" * 100_000, "50 levels"),
    ("probes" + ".a" * 100_000 + " = 1", "50 levels"),
    ("training.repeats = 1_000_000", "500,000,000"),
    (LONG, "100,000,000 cells"),
    ('stimulus = {kind = "taxonomy", tokens = 1e9}', "500,000,000"),
    ('stimulus = {kind = "prototypes", tokens = 1e7}', "100,000,000"),
    ('stimulus = {kind = "clusters", count = 1e9}', "268,435,456"),
    ('stimulus = {kind = "dot-patterns", old = 1e9}', "100,000,000"),
    (
        'stimulus = {kind = "prototypes", units = 1e5, tokens = 2, transforms = "min-max"}\n'
        'learner = {kind = "dpan", units = 1e5}',
        "1,000,000,000",
    ),
    (
        'stimulus = {kind = "clusters", features = 200}\n'
        'learner = {kind = "som", rows = 1000, cols = 1000}',
        "134,217,728",
    ),
    ('stimulus = {kind = "prototypes", units = 10_001}\nlearner = "hopfield"', "10,000"),
]


@pytest.mark.parametrize(("text", "limit"), PAST, ids=range(len(PAST)))
def test_past_a_limit_the_refusal_is_cheap_and_names_it(cli, text, limit):
    usual = {"stimulus": "taxonomy", "learner": "dpan"}
    start = "".join(f'{key} = "{kind}"\n' for key, kind in usual.items() if f"{key} =" not in text)
    Path("s.toml").write_text(start + text)
    Path("long.csv").write_text("i,f\n" + "".join(f"i{n},f{n}\n" for n in range(10_001)))
    tracemalloc.start()
    try:
        status, _, errors = cli("check", "s.toml")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (status, limit in errors, limit in PAGE) == (2, True, True), errors
    assert peak < 100e6


def test_nesting_is_limited_in_python_too():
    endless = {}
    endless["probes"] = endless
    with pytest.raises(InputError, match="nested too deeply"):
        Scenario(endless)
    with pytest.raises(InputError, match="nested too deeply"):
        Scenario({}).override({"a." * 5000: 1})
