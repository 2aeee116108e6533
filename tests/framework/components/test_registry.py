import sys
from importlib.metadata import entry_points

import pytest

import cogloop
from cogloop.components.registry import Registry, registry
from toys import Tally, scenario

ENTRY = """
import cogloop

@cogloop.hook
def cogloop_components():
    return {"learner": {"%s": "%s"}, "encoding": {"morse": "builtins:dict"}}
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs packages, given each one's entry module, and gives a registry that sees them."""

    def with_packages(**modules):
        for name, source in modules.items():
            (tmp_path / f"{name}.py").write_text(source)
            info = tmp_path / f"{name}-1.2.dist-info"
            info.mkdir()
            (info / "METADATA").write_text(f"Name: {name}\nVersion: 1.2\n")
            (info / "entry_points.txt").write_text(f"[cogloop]\nmine = {name}\n")
            monkeypatch.delitem(sys.modules, name, raising=False)
        monkeypatch.syspath_prepend(tmp_path)
        return Registry(list(entry_points(group="cogloop")))

    return with_packages


def test_a_strangers_plugin_adds_kinds_and_families(install):
    found = install(acme=ENTRY % ("counter", "toys:Tally"))
    assert found.load("learner", "counter") is Tally
    assert found.kind_of(Tally) == "counter"
    assert found.kinds("encoding") == ["morse"]


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("import absent", "No module named 'absent'"),
        ("import cogloop\n@cogloop.hook\ndef cogloop_components(): return 1 / 0", "ZeroDivision"),
        ("import cogloop\n@cogloop.hook\ndef cogloop_componets(): pass", "unknown hook"),
    ],
)
def test_a_broken_plugin_is_reported_and_the_others_load(install, source, problem):
    found = install(acme=source, zenith=ENTRY % ("counter", "toys:Tally"))
    assert list(found.broken) == ["mine (acme)"]
    assert problem in found.broken["mine (acme)"]
    assert {"counter", "dpan"} <= set(found.kinds("learner"))


def test_a_class_that_cannot_be_imported_names_its_package(install):
    with pytest.raises(cogloop.PluginError, match="'counter' of acme is broken"):
        install(acme=ENTRY % ("counter", "absent:Tally")).load("learner", "counter")


def test_two_plugins_with_one_kind_are_both_named(install):
    with pytest.raises(cogloop.PluginError, match=r"both (acme and cogloop|cogloop and acme)"):
        install(acme=ENTRY % ("dpan", "toys:Tally")).load("learner", "dpan")


def test_hooks_announce_runs_and_epochs():
    heard = []

    class Listener:
        @cogloop.hook
        def cogloop_run_start(self, run):
            heard.append(run)

        @cogloop.hook
        def cogloop_epoch_end(self, epoch, done):
            heard.append((epoch, done))

        @cogloop.hook
        def cogloop_run_end(self, status):
            heard.append(status)

    registry().manager.register(listener := Listener())
    try:
        cogloop.run(scenario(sweep={"training.epochs": [2]}))
    finally:
        registry().manager.unregister(listener)
    assert heard == ["training_epochs = 2, seed 0", (1, 0.5), (2, 1.0), "finished"]
