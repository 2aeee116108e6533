"""Runs the manual's examples. A page's blocks run in order, in one folder.

`python` blocks are executed and `sh` blocks' commands are run. A `csv` or `toml` block is saved if
the line before it names a file, and a `toml` block with a stimulus is run as a scenario.
"""

import re
import shlex
from pathlib import Path

import matplotlib
import pytest

import cogloop

ROOT = Path(__file__).parents[1]
PAGES = ["tutorial", "scenarios", "stimuli", "analysis", "dpan", "plugins", "people", "som"]
PAGES += ["inhibition"]
BLOCK = re.compile(r"([^\n]*)\n\n```(\w*)\n(.*?)```", re.DOTALL)


@pytest.mark.filterwarnings("error:not everything finished")
@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in PAGES)])
def test_the_examples_run(page, cli):
    matplotlib.use("agg")
    names, ran = {"__name__": "example"}, 0
    for before, language, text in BLOCK.findall((ROOT / page).read_text(encoding="utf-8")):
        ran += language in ("python", "sh", "toml")
        if saved := re.search(rf"`([\w-]+\.{language})`", before):
            Path(saved[1]).write_text(text, encoding="utf-8")
        if language == "python":
            exec(text, names)
        elif language == "sh":
            for line in text.splitlines():
                status, _, errors = cli(*shlex.split(line, comments=True)[1:])
                assert status == 0, errors
        elif language == "toml":
            Path("example.toml").write_text(text, encoding="utf-8")
            assert not any(
                each.surprising for each in cogloop.verdicts(cogloop.run("example.toml"))
            )
    assert ran


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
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
