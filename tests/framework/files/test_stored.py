"""Files that cogloop 0.1.0 and 0.2.0 wrote. Never remake them: they must keep opening."""

import json
import pickle
import shutil
import zipfile
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import attrs
import h5netcdf
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import cogloop
from cogloop import InputError
from cogloop.components.registry import registry
from cogloop.files import migration
from cogloop.files.packing import pack, unpack
from cogloop_dpan import DPAN
from cogloop_hopfield import Hopfield
from cogloop_som import SOM
from toys import Tally, scenario

STORED = Path(__file__).parents[2] / "stored" / "format-1"
STORED_0_2 = STORED.with_name("format-1-release-0.2.0")
ANIMALS = pd.read_csv(
    STORED / "animals.csv", dtype={"name": str}, keep_default_na=False, index_col=[0, 1]
)
LEARNERS = {
    "dpan": DPAN(units=5, rate=0.1, settling="gradient"),
    "hopfield": Hopfield(rule="thermal", ties="on"),
    "som": SOM(rows=2, cols=3, target="category"),
}


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(STORED, tmp_path / "stored")


@pytest.fixture(scope="module")
def trace():
    return xr.load_datatree(STORED / "trace.nc")


@pytest.fixture
def stored_0_2(tmp_path):
    return shutil.copytree(STORED_0_2, tmp_path / "stored")


@pytest.fixture
def epochs():
    """The runs and epochs that are simulated in this process."""
    heard = []

    class Listener:
        @cogloop.hook
        def cogloop_epoch_end(self, run, epoch):
            heard.append((run, epoch))

    registry().manager.register(listener := Listener())
    yield heard
    registry().manager.unregister(listener)


def as_then(stored):
    """The stored study with the learners' settings of its release, whatever the defaults now."""
    tables = cogloop.Scenario.read(stored / "study.toml")
    then = xr.load_datatree(stored / "trace.nc")["runs"]["settings"]
    for name, level in tables.document["sweep"]["model"].items():
        level["learner"] = json.loads(then.sel(model=name).item())["learner"]
    return tables


def resume(stored, **keys):
    keys = {"resume": True, "mix_versions": True, "jobs": 1} | keys
    return cogloop.run(as_then(stored), out=stored / "stopped", **keys)


def rewrite(path, change):
    parts = {name: unpack(path, name) for name in ("model", "progress")}
    change(parts["model"])
    path.write_bytes(pack(parts))


def test_a_trace_opens_whole_and_gives_its_report_again(stored, trace, cli):
    assert list(trace.children) == ["runs", "looks", *LEARNERS, "mean"]
    assert trace["looks"]["item"].values.tolist() == ["robin", "NA", "007", "émeu", "bat", "cod"]
    assert trace["runs"]["trials"].values.tolist() == [[24, 24]] * 3
    assert cogloop.masked(trace, "som/weights").count() == 2 * 6 * 7
    (stored / "claims.csv").unlink()
    assert cli("report", stored)[0] == 0
    then = pd.read_csv(STORED / "claims.csv")
    pd.testing.assert_frame_equal(pd.read_csv(stored / "claims.csv")[then.columns], then)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_model_opens_whole_and_responds_as_it_did(trace, name):
    model, run = cogloop.load(STORED / f"{name}.model"), {"model": name, "seed": 0}
    assert model.learner == LEARNERS[name]
    np.testing.assert_array_equal(model.state["weights"], trace[name]["weights"].sel(run))
    then = trace["looks"]["mismatch"].sel(run | {"epoch": 4})
    np.testing.assert_allclose(model.respond(ANIMALS)["mismatch"], then, atol=1e-9)


def test_a_perceptron_opens_whole():
    state = cogloop.load(STORED / "mlp.model").state
    activity = 1 / (
        1 + np.exp(-(state["weights"].values @ ANIMALS.values[0] + state["bias"].values))
    )
    odds = np.exp(state["output_weights"].values @ activity + state["output_bias"].values)
    assert 1 - odds.max() / odds.sum() == pytest.approx(0.33093242417526625)


def test_a_stopped_sweep_goes_on_from_its_checkpoints(stored, trace, epochs):
    checkpoints = stored.glob("stopped/*/*.checkpoint.zip")
    assert {repr(cogloop.load(each).learner) for each in checkpoints} == set(
        map(repr, LEARNERS.values())
    )
    resumed = resume(stored)
    assert epochs == [(f"model = {name}, seed 1", n) for name in LEARNERS for n in (3, 4)]
    for value in ("looks/mismatch", *(f"{name}/weights" for name in LEARNERS)):
        xr.testing.assert_allclose(resumed[value], trace[value], atol=1e-9)


def test_an_upgrade_stops_a_sweep_until_it_is_allowed_and_is_then_recorded(stored, caplog):
    path = stored / "stopped/saved-runs/manifest.json"
    manifest = json.loads(path.read_text())
    manifest["versions"] |= {"cogloop": version("cogloop"), "numpy": "1.0"}
    path.write_text(json.dumps(manifest))
    with pytest.raises(InputError, match=r"--mix-versions"):
        resume(stored, mix_versions=False)
    for allowed in (True, False):
        versions = json.loads(resume(stored, mix_versions=allowed).attrs["versions"])
        assert versions["numpy"] == f"1.0, {np.__version__}"
    assert caplog.text.count("the trace records both") == 1


def test_a_trace_of_0_2_opens_whole_and_gives_its_report_again(stored_0_2, cli):
    trace = xr.load_datatree(stored_0_2 / "trace.nc")
    groups = {"runs", "looks", "unsupervised", "answers", *LEARNERS}
    assert set(trace.children) == groups
    assert trace["runs"]["trials"].values.tolist() == [[24, 24]] * 3
    then = pd.read_csv(stored_0_2 / "claims.csv")
    assert cli("report", stored_0_2)[0] == 0
    pd.testing.assert_frame_equal(pd.read_csv(stored_0_2 / "claims.csv")[then.columns], then)
    assert then["claim"][0] in (stored_0_2 / "report.html").read_text(encoding="utf-8")


def test_a_sweep_of_0_2_is_refused_under_new_defaults_or_unasked(stored_0_2):
    before = {path: path.read_bytes() for path in stored_0_2.glob("stopped/*/*")}
    changed = r'learner\.settling was "gradient" and is now "drift"'
    with pytest.raises(InputError, match=changed):
        cogloop.run(
            stored_0_2 / "study.toml", out=stored_0_2 / "stopped", resume=True, mix_versions=True
        )
    with pytest.raises(InputError, match=r"cogloop was version 0\.2\.0.*--mix-versions"):
        resume(stored_0_2, mix_versions=False)
    with pytest.raises(InputError, match="would lose the seeds 1"):
        resume(stored_0_2, seeds=1)
    assert {path: path.read_bytes() for path in before} == before


def test_a_sweep_of_0_2_goes_on_from_its_checkpoints_with_its_own_settings(stored_0_2, epochs):
    then = xr.load_datatree(stored_0_2 / "trace.nc")
    for _ in range(2):
        now = resume(stored_0_2)
        assert epochs == [(f"model = {name}, seed 1", n) for name in LEARNERS for n in (3, 4)]
        for value in ("looks/mismatch", *(f"{name}/weights" for name in LEARNERS)):
            xr.testing.assert_allclose(now[value], then[value], atol=1e-9)
        classes = ANIMALS.index.unique("category").to_numpy()
        predicted = [each["answers/prediction"].sel(model="som").values for each in (now, then)]
        assert predicted[0].tolist() == classes[predicted[1]].tolist()


def test_a_fit_of_0_2_opens_whole_and_keeps_its_record_when_resumed(stored_0_2, cli, epochs):
    fitted = stored_0_2 / "fitted"
    then = xr.load_datatree(fitted / "trace.nc")
    assert cli("report", fitted)[0] == 0
    for _ in range(2):
        now = cogloop.run(fitted / "fitted.toml", out=fitted, resume=True, mix_versions=True)
        for group in ("fit", "errors"):
            xr.testing.assert_identical(now[group].to_dataset(), then[group].to_dataset())
    assert epochs == []
    again = cogloop.run(fitted / "fitted.toml")
    xr.testing.assert_allclose(again["errors/error"], then["errors/error"])


@pytest.mark.parametrize("path", sorted(STORED_0_2.glob("models/*")), ids=lambda path: path.stem)
def test_a_model_of_0_2_opens_whole_and_responds_as_it_did(path):
    saved = unpack(path, "model")
    if saved["learner"]["kind"] not in registry().kinds("learner"):
        pytest.skip("its plugin is not installed")
    if "convnet" in path.stem or path.stem == "mlp":
        pytest.importorskip("tensorflow")
    model = cogloop.load(path)
    np.testing.assert_equal({name: model.arrays[name] for name in saved["arrays"]}, saved["arrays"])
    items = ANIMALS if len(model.shape) == 1 else np.load(STORED_0_2 / "images.npy")
    with np.load(STORED_0_2 / "responses.npz") as stored:
        then = {key.split("/")[1]: stored[key] for key in stored if key.split("/")[0] == path.stem}
    assert then
    now = model.respond(items, *then)
    for name, values in then.items():
        if name == "prediction":
            assert now[name].values.tolist() == model.classes[values].tolist()
        else:
            np.testing.assert_allclose(now[name], values, rtol=1e-5, atol=1e-6, err_msg=name)


def test_a_model_is_given_the_parameters_that_its_release_lacked(tmp_path, monkeypatch):
    model, path = cogloop.train(Tally(), [[1, 2]]), tmp_path / "model"
    old = model.to_plain()
    old["learner"] = {"kind": "toy-tally", "units": 2, "since_removed": 1}
    del old["revision"]
    path.write_bytes(pack({"model": old}))
    monkeypatch.setitem(migration.ADDED_PARAMETERS, "toy-tally", {"noise": 0.5, "units": 9})
    monkeypatch.setitem(migration.REMOVED_PARAMETERS, "toy-tally", ("since_removed",))
    assert cogloop.load(path).learner == Tally(noise=0.5, units=2)


def test_migrations_add_only_parameters_that_exist_and_remove_none_that_do():
    for family, kind in registry().entries:
        if kind in migration.ADDED_PARAMETERS | migration.REMOVED_PARAMETERS:
            fields = attrs.fields_dict(registry().load(family, kind)).keys()
            assert migration.ADDED_PARAMETERS.get(kind, {}).keys() <= fields
            assert fields.isdisjoint(migration.REMOVED_PARAMETERS.get(kind, ()))


def test_a_saved_run_is_not_taken_for_a_damaged_model():
    with pytest.raises(InputError, match=r"is a saved run, not a model; .* keep_models"):
        cogloop.load(next(STORED_0_2.glob("stopped/*/*.run.zip")))


def test_a_parameter_added_since_matters_only_away_from_its_default(tmp_path):
    def release(**added):
        cls = type("Growing", (Tally,), {"__annotations__": dict.fromkeys(added, int), **added})
        cogloop.register(cogloop.component(cls), "toy-growing")

    probes = {"p": "state", "first": {"kind": "state", "first_seeds": 1}}
    tables = scenario(learner="toy-growing", probes=probes, seeds=2)
    release()
    before = cogloop.run(tables, out=tmp_path)
    written = sorted(path.stat().st_mtime_ns for path in tmp_path.glob("*/*.zip"))
    release(later=3)
    with pytest.raises(InputError, match=r"learner\.later was 3 and is now 4"):
        cogloop.run(tables, settings={"learner.later": 4}, out=tmp_path, resume=True)
    for _ in range(2):
        resumed = cogloop.run(tables, out=tmp_path, resume=True, mix_versions=True)
        assert resumed["p"].identical(before["p"])
    assert sorted(path.stat().st_mtime_ns for path in tmp_path.glob("*/*.zip")) == written
    del registry().entries["learner", "toy-growing"]


def test_a_checkpoint_that_will_not_do_costs_only_its_run(stored):
    cut, foreign, other_state = sorted(stored.glob("stopped/*/*.checkpoint.zip"))
    cut.write_bytes(cut.read_bytes()[:1000])
    foreign.write_bytes(pack({"notes": "mine"}))
    rewrite(other_state, lambda model: model["arrays"].pop("weights"))
    assert (resume(stored)["runs"]["status"] == "finished").all()


def test_files_from_a_later_version_say_so(stored, cli):
    later = "was written by a later cogloop, in format version 2.*upgrade cogloop"
    for path in (stored / "som.model", next(stored.glob("stopped/*/*.checkpoint.zip"))):
        rewrite(path, lambda model: model.update(format_version=2, learner=None))
        with pytest.raises(InputError, match=later):
            cogloop.load(path)
    with pytest.raises(InputError, match=rf"checkpoint\.zip: {later}"):
        resume(stored)
    (stored / "stopped/saved-runs/manifest.json").write_text(
        '{"format": "cogloop sweep", "format_version": 2}'
    )
    with pytest.raises(InputError, match=rf"manifest\.json: {later}"):
        resume(stored)
    with h5netcdf.File(stored / "trace.nc", "a") as file:
        file.attrs["format_version"] = 2
    status, _, errors = cli("report", stored)
    assert (status, "upgrade cogloop" in errors) == (2, True)


def test_a_cut_or_foreign_trace_is_refused(stored, cli):
    path, whole = stored / "trace.nc", (STORED / "trace.nc").read_bytes()
    contents = [whole[:length] for length in (0, 7, 100, 4000, len(whole) // 2, len(whole) - 1)]
    contents.append((STORED / "som.model").read_bytes())
    stamps = ({}, {"format": "cogloop trace"}, {"format": "cogloop trace", "format_version": 1})
    for stamp in stamps:
        xr.Dataset({"x": ("y", [1])}, attrs=stamp).to_netcdf(path, engine="h5netcdf")
        contents.append(path.read_bytes())
    for content in contents:
        path.write_bytes(content)
        status, _, errors = cli("report", stored)
        assert (status, "is not a cogloop trace" in errors) == (2, True)


plain_data = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("kind"), inner),
)


@given(st.data(), plain_data)
def test_a_model_with_anything_in_any_place_opens_or_is_refused(tmp_path_factory, data, value):
    saved, path = unpack(STORED / "som.model", "model"), tmp_path_factory.mktemp("any") / "model"
    table = data.draw(st.sampled_from([saved, saved["learner"], saved["arrays"]]))
    table[data.draw(st.sampled_from(sorted(table)))] = value
    path.write_bytes(pack({"model": saved}))
    with suppress(InputError):
        assert cogloop.load(path).arrays["weights"].shape == (6, 7)


def test_opening_runs_no_code(stored, cli, monkeypatch):
    """Neither a pickle, nor a kind that names a module."""

    class Touching:
        def __reduce__(self):
            return Path.touch, (stored / "ran",)

    (stored / "touching.py").write_text(f"open({str(stored / 'ran')!r}, 'w').close()")
    monkeypatch.syspath_prepend(stored)
    for kind in ("touching:Thing", "touching.Thing"):
        rewrite(stored / "som.model", lambda model, k=kind: model.update(learner={"kind": k}))
        with pytest.raises(InputError, match=r"learner\.kind: unknown learner"):
            cogloop.load(stored / "som.model")
        with h5netcdf.File(stored / "trace.nc", "a") as file:
            tables = json.loads(file.attrs["scenario"]) | {"figures": {"f": kind}}
            file.attrs["scenario"] = json.dumps(tables)
        assert "unknown figure" in cli("report", stored)[2]
    (stored / "pickled").write_bytes(pickle.dumps(Touching()))
    with zipfile.ZipFile(stored / "objects", "w") as archive:
        archive.writestr("model.json", json.dumps({"\0array": ["|O", [1], 0]}))
        archive.writestr("model.bin", pickle.dumps(Touching()))
    for name in ("pickled", "objects"):
        with pytest.raises(InputError, match="is damaged"):
            cogloop.load(stored / name)
    assert not (stored / "ran").exists()
