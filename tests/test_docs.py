"""Runs the manual's examples. A page's blocks run in order, in one folder.

`python` blocks are executed and `sh` blocks' commands are run. A `csv` or `toml` block is saved if
the line before it names a file, and a `toml` block with a stimulus is run as a scenario.
"""

import re
import shlex
from importlib.util import find_spec
from pathlib import Path

import matplotlib
import pytest

import cogloop

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/[0-9]*/*.md"))]
EXTRAS = {'"munsell"': "luxpy", '"(mlp|convnet|tensorflow)"|cogloop_backprop': "tensorflow"}
BLOCK = re.compile(r"([^\n]*)\n\n```(\w*)\n(.*?)```", re.DOTALL)


def examples(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [block for block in blocks if block[1] in ("python", "sh", "toml", "csv")]


def run_scenario(text):
    Path("example.toml").write_text(text, encoding="utf-8")
    if "stimulus" in cogloop.Scenario.read("example.toml").document:
        assert not any(each.surprising for each in cogloop.verdicts(cogloop.run("example.toml")))


@pytest.mark.filterwarnings("error:not everything finished")
@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_the_examples_run(page, cli):
    matplotlib.use("agg")
    names = {"__name__": "example"}
    for before, language, text in examples(page):
        for word, module in EXTRAS.items():
            if re.search(word, text) and not find_spec(module):
                pytest.skip(f"the rest of the page needs {module}")
        if saved := re.search(rf"`([\w-]+\.{language})`", before):
            Path(saved[1]).write_text(text, encoding="utf-8")
        if language == "python":
            code = compile(text, page.name, "exec")
            if "SLURMCluster" not in text:  # That would submit jobs.
                exec(code, names)
        elif language == "sh":
            for line in text.splitlines():
                status, _, errors = cli(*shlex.split(line, comments=True)[1:])
                assert status == 0, errors
        elif language == "toml":
            run_scenario(text)


def test_every_block_is_seen():
    for page in PAGES:
        fences = re.findall(r"```(?:python|sh|toml|csv)\n", page.read_text(encoding="utf-8"))
        assert len(fences) == len(examples(page)), page.name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            ]
