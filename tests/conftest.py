import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

if "COGLOOP_DATA" in os.environ:  # Tests change their working folder.
    os.environ["COGLOOP_DATA"] = str(Path(os.environ["COGLOOP_DATA"]).absolute())


@pytest.fixture
def real_data():
    """Gives a data set's folder under COGLOOP_DATA, or skips the test."""

    def folder(name):
        root = os.environ.get("COGLOOP_DATA")
        if not root or not Path(root, name).is_dir():
            pytest.skip(f"set COGLOOP_DATA to a folder that holds {name}/")
        return Path(root, name)

    return folder


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs a command in an empty folder, and gives its exit status, output and errors."""
    from cogloop.cli.commands import main
    from cogloop.cli.console import console

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(console, "_width", 200)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["cogloop", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run
