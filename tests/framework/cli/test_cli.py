import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
import xarray as xr

import toys  # noqa: F401
from cogloop.components.registry import registry

SCENARIO = """
title = "Counting [bold]"
stimulus.kind = "toy-line"
learner.kind = "toy-tally"
training.epochs = 2
probes.p.kind = "state"

[[claims]]
claim = "It sees twenty"
published = 20
value = "p/seen"
within = 0
"""


@pytest.fixture
def counting(tmp_path):
    (tmp_path / "counting.toml").write_text(SCENARIO)
    return "counting.toml"


def seen(folder):
    return xr.load_datatree(Path(folder, "trace.nc"))["p"]["seen"].values.tolist()


def test_run_says_what_it_read_found_and_wrote(cli, counting):
    status, printed, _ = cli("run", counting, "--seeds", 2, "--set", "stimulus.count = 4")
    assert status == 0
    assert seen("results/counting") == [8, 8]
    for expected in (
        "Counting [bold]",
        "4 items, 2 features",
        "differs (unexpected)",
        "report.html",
    ):
        assert expected in printed


def test_a_run_without_claims_shows_its_scores(cli):
    Path("t.csv").write_text("x,side\n0,left\n1,left\n8,right\n2,right\n")
    Path("s.toml").write_text(
        'stimulus = { kind = "table", path = "t.csv", labels = ["side"] }\n'
        'learner.kind = "toy-means"\nlearner.target = "side"\nprobes.p.kind = "accuracy"'
    )
    # The means are 0.5 and 5, so the item at 2 is the one mistake.
    assert ["p/accuracy", "0.75"] in [line.split() for line in cli("run", "s.toml")[1].splitlines()]


def test_an_earlier_result_is_never_overwritten_unasked(cli, counting):
    longer = ("--set", "training.epochs=3")
    cli("run", counting)
    cli("run", counting, *longer)
    assert (seen("results/counting"), seen("results/counting-2")) == ([20], [30])
    status, _, errors = cli("run", counting, "--out", "results/counting", *longer)
    assert (status, seen("results/counting")) == (2, [20])
    assert "--overwrite" in errors
    cli("run", counting, "--out", "results/counting", "--overwrite", *longer)
    assert seen("results/counting") == [30]


@pytest.mark.parametrize("flag", ["--overwrite", "--resume"])
@pytest.mark.parametrize("other", ["counting-2.toml", "elsewhere/counting.toml"])
def test_a_command_takes_only_its_own_scenarios_folder(cli, counting, other, flag):
    Path("elsewhere").mkdir()
    Path(other).write_text(SCENARIO)
    cli("run", counting)
    cli("run", other)
    assert cli("run", Path(counting).absolute(), flag, "--seeds", 2)[0] == 0
    assert (seen("results/counting"), seen("results/counting-2")) == ([20, 20], [20])


def test_a_folder_that_does_not_say_whose_it_is_is_not_overwritten(cli, counting):
    cli("run", counting)
    Path("results/counting/.scenario").unlink()
    cli("run", counting, "--overwrite", "--seeds", 2)
    assert (seen("results/counting"), seen("results/counting-2")) == ([20], [20, 20])


def test_resuming_without_the_earlier_seeds_does_not_shrink_the_trace(cli, counting):
    cli("run", counting, "--seeds", 3)
    status, _, errors = cli("run", counting, "--resume")
    assert (status, seen("results/counting")) == (2, [20] * 3)
    assert "would lose the seeds 1, 2 of the earlier --seeds 3" in errors
    assert cli("run", counting, "--resume", "--shrink")[0] == 0
    assert seen("results/counting") == [20]


def test_a_file_that_a_spreadsheet_holds_open_is_named_and_nothing_is_lost(cli, counting):
    """Windows refuses to replace an open file. This stands in for it."""
    replace = Path.replace

    def as_on_windows(source, target):
        if target.name == "claims.csv":
            raise PermissionError(13, "Access is denied", str(source))
        return replace(source, target)

    cli("run", counting, "--out", "out")
    Path("out/report.html").unlink()
    command = ("run", counting, "--out", "out", "--resume", "--seeds", 2)
    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(Path, "replace", as_on_windows)
        status, _, errors = cli(*command)
    assert (status, seen("out"), Path("out/report.html").exists()) == (2, [20, 20], True)
    assert "claims.csv cannot be replaced, probably because another program has it open" in errors
    assert cli(*command)[0] == 0


def test_a_failed_run_gives_its_reason_and_a_status_that_is_not_zero(cli, counting):
    status, printed, errors = cli("run", counting, "--set", "learner.fail_after=12")
    assert status == 1
    assert "total turned NaN or infinite in epoch 2" in errors
    assert "0 of 1 runs finished" in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["check", "counting.toml", "--set", "learner.unit=3"],
            "counting.toml: learner.unit: unknown",
        ),
        (["run", "counting.toml", "--set", "learner"], "--set takes KEY=VALUE"),
        (["run", "counting.toml", "--seeds", "0"], "at least one seed"),
        (["run", "counting.toml", "--out", "counting.toml"], "cannot write results here"),
        (["run", "countin.toml"], "did you mean 'counting.toml'"),
        (["run", "dpan/dogcat"], "did you mean 'dpan/dog-cat'"),
        (["run", "dots"], "dots is a topic; choose from dots/prototype-effect"),
        (["describe", "dpam"], "did you mean 'dpan'"),
        (["replicate", "dpam"], "did you mean 'dpan'"),
        (["report", "."], "trace.nc: no such file"),
    ],
)
def test_a_mistake_ends_in_one_line_and_status_2(cli, counting, arguments, message):
    status, printed, errors = cli(*arguments)
    assert (status, printed, len(errors.splitlines())) == (2, "", 1)
    assert message in errors
    assert not Path("results").exists()


def test_a_scenario_saved_on_windows_reads_the_same_and_a_broken_one_gives_its_line(cli):
    Path("s.toml").write_text(SCENARIO, encoding="utf-8-sig", newline="\r\n")
    assert cli("check", "s.toml")[0] == 0
    Path("s.toml").write_text(SCENARIO.replace('"state"', "state"))
    assert "line 6" in cli("check", "s.toml")[2]


@pytest.mark.parametrize(
    ("path", "message"),
    [(r"C:\Users\a.csv", "Windows path"), (r"data\t.csv", "Windows path"), ("~$a.csv", "no file")],
)
def test_paths_as_windows_has_them_get_advice(cli, path, message):
    Path("s.toml").write_text(f'learner = "dpan"\nstimulus = {{kind = "table", path = "{path}"}}')
    assert message in cli("check", "s.toml")[2]


def test_a_table_is_not_taken_for_a_scenario(cli):
    Path("t.csv").write_text("a,b\n0,1\n")
    assert "t.csv: is no scenario" in cli("run", "t.csv")[2]


def test_a_path_in_a_file_starts_from_it_and_one_typed_from_the_working_folder(cli):
    Path("study").mkdir()
    Path("study/t.csv").write_text("a,b\n0,1\n")
    Path("t.csv").write_text("a,b\n0,1\n1,1\n")
    Path("study/s.toml").write_text('stimulus = {kind = "table", path = "t.csv"}\nlearner = "dpan"')
    assert "1 items" in cli("check", "study/s.toml")[1]
    assert "2 items" in cli("check", "study/s.toml", "--set", "stimulus.path=t.csv")[1]


def test_report_rebuilds_from_the_trace_alone(cli, counting):
    cli("run", counting, "--out", "out")
    written = {name: Path("out", name).read_bytes() for name in ("report.html", "claims.csv")}
    for path in (counting, "out/report.html", "out/claims.csv"):
        Path(path).unlink()
    assert cli("report", "out/trace.nc")[0] == 0
    assert {name: Path("out", name).read_bytes() for name in written} == written


def test_replicate_fails_on_an_unexpected_verdict_only(cli, counting, monkeypatch):
    monkeypatch.setattr(registry(), "scenarios", {"toy/counting": Path(counting)})
    assert cli("replicate", "toy")[0] == 0
    wrong = SCENARIO.replace("published = 20", "published = 21")
    Path(counting).write_text(wrong)
    status, printed, _ = cli("replicate")
    assert status == 1
    assert "Unexpected: It sees twenty" in printed
    Path(counting).write_text(wrong + 'expected = "differs"\nreason = "It cannot count."')
    assert cli("replicate")[0] == 0


def test_the_version_is_shown(cli):
    assert cli("--version")[:2] == (0, f"cogloop {version('cogloop')}\n")


def test_every_kind_is_listed_and_described(cli):
    listing = cli("list")[1]
    for kind in {kind for _, kind in registry().entries} | {"claims", "training"}:
        assert kind in listing or kind in ("claims", "training")
        assert cli("describe", kind)[0] == 0
    assert "each unit's learning rate (a number, above 0, at most 1)" in cli("describe", "DPAN")[1]


@pytest.mark.parametrize("arguments", [["list"], ["describe", "dpan"], ["check", "dpan/dog-cat"]])
def test_looking_around_imports_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "cogloop", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    modules = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "numpy" in modules
    assert not modules & {"numba", "tensorflow", "xarray", "matplotlib"}
