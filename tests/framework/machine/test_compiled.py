import os
import subprocess
import sys

import numpy as np

import cogloop


def total(values):
    return values.sum()


def test_a_function_compiles_with_nowhere_to_keep_it(monkeypatch):
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])
    assert cogloop.jit(total)(np.arange(4)) == 6


FILES = {
    "gains.py": "GAIN = 2",
    "offsets.py": "OFFSET = 10",
    "pairs.py": "import collections\nPair = collections.namedtuple('Pair', 'first second')",
    "steps.py": "import cogloop, offsets\n@cogloop.jit\ndef step(x): return x + offsets.OFFSET",
    "rule.py": """
import cogloop
from gains import GAIN
from steps import step

@cogloop.jit
def rule(pair):
    return GAIN * step(pair.first)
""",
}
CALL = "import pairs, rule; print(rule.rule(pairs.Pair(1, 3)), len(rule.rule.stats.cache_misses))"


def python(code, folder, **variables):
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} | variables
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).strip()


def test_an_edit_to_any_file_is_compiled_and_nothing_else_is(tmp_path):
    for name, source in FILES.items():
        (tmp_path / name).write_text(source)
    assert [python(CALL, tmp_path) for _ in range(2)] == ["22 1", "22 0"]
    for name, old, new, result in (
        ("gains.py", "2", "3", 3 * 11),
        ("steps.py", "x +", "-x +", 3 * 9),
        ("offsets.py", "10", "20", 3 * 19),
        ("pairs.py", "first second", "second first", 3 * 17),
    ):
        (tmp_path / name).write_text(FILES[name].replace(old, new))
        assert python(CALL, tmp_path) == f"{result} 1", name


def test_the_built_in_learners_compile_only_once(tmp_path):
    code = """
import cogloop
from numba.core.event import install_recorder

with install_recorder("numba:compile") as compiles:
    for learner in ("dpan", "hopfield", {"kind": "som", "training": "online"}, "som"):
        cogloop.run({"stimulus": "shepard", "learner": learner, "probes": {"p": "response"}})
print(len(compiles.buffer))
"""
    python(code, tmp_path, PYTHONHASHSEED="1")
    assert python(code, tmp_path, PYTHONHASHSEED="2") == "0"
