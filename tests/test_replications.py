import re
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

import cogloop_scenarios
from cogloop import Scenario
from cogloop.components.registry import registry
from cogloop.report.replications import as_text
from toys import scenario

PAGE = Path(__file__).parents[1] / "docs/7-reference/replications.md"
AWKWARD = "a|b *c* _d_ e_f <img src=x> [g](h) `i` &amp; \\| ~~j~~ 1 < 2 #"


def claims_of(page):
    """Each section's rows, as a Markdown renderer reads them."""
    sections, rows = {}, []
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(page)
    for before, token in pairwise(tokens):
        text = "".join(each.content for each in token.children or () if each.type == "text")
        if before.type == "heading_open" and before.tag == "h2":
            rows = sections.setdefault(text.partition(": ")[0], [])
        elif before.type == "tr_open" and token.type == "td_open":
            rows.append([])
        elif before.type == "td_open":
            rows[-1].append(text)
    return sections


def test_topics_run_one_by_one_give_the_whole_page(cli, monkeypatch):
    seen = {"value": "p/seen", "published": 20, "within": 0}
    claims = {
        "a/first": seen | {"claim": AWKWARD, "source": "Table\n4"},
        "b/second": seen
        | {"claim": "More", "published": 21, "expected": "differs", "reason": "No"},
    }
    for name, claim in claims.items():
        tables = scenario(training={"epochs": 2}, probes={"p": "state"}, claims=[claim])
        Path(f"{name[0]}.toml").write_text(Scenario(tables).to_toml(), encoding="utf-8")
    monkeypatch.setattr(registry(), "scenarios", {n: Path(f"{n[0]}.toml") for n in claims})

    def page_after(*arguments):
        assert cli("replicate", *arguments, "--out", "out")[0] == 0
        return Path("out/replications.md").read_text(encoding="utf-8")

    assert "Not run: a/first." in page_after("b")
    page = page_after("a")
    assert claims_of(page) == {
        "a/first": [[AWKWARD, "Table 4", "20", "within 0", "20 (1 seed)", "", "holds"]],
        "b/second": [["More", "ours", "21", "within 0", "20 (1 seed)", "", "differs"]],
    }
    for line in ("| all | | 1 of 1 | 0 of 1 | 0 |", "- **More**: No"):
        assert line in page.splitlines()
    assert page_after("--resume") == page


def test_plain_text_gets_no_backslashes():
    assert as_text("0.1 < 0.2, of learner_units & others") == "0.1 < 0.2, of learner_units & others"


def test_the_manual_lists_exactly_the_shipped_claims():
    """If not, run `cogloop replicate` and copy its page into the manual."""
    home = Path(cogloop_scenarios.__file__).parent
    shipped = {
        name: [
            re.sub(r"\s+", " ", c["claim"]) for c in Scenario.read(name).document.get("claims", [])
        ]
        for name, path in registry().scenarios.items()
        if path.is_relative_to(home)
    }
    listed = claims_of(PAGE.read_text(encoding="utf-8"))
    assert {name: [row[0] for row in rows] for name, rows in listed.items()} == shipped
