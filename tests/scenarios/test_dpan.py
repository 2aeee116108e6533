import csv
from pathlib import Path

import cogloop


def test_dog_cat_tells_its_story_and_every_verdict_is_as_expected(cli):
    status, printed, _ = cli("run", "dpan/dog-cat")
    assert status == 0
    places = [printed.index(words) for words in ("is a dog", "That dog is a pug", "That is a pug")]
    assert places == sorted(places)
    with Path("results/dog-cat/claims.csv").open(encoding="utf-8") as file:
        claims = list(csv.DictReader(file))
    assert len(claims) == 7
    assert [each["verdict"] for each in claims] == [each["expected"] for each in claims]
    assert all(each["control"] for each in claims)
    assert Path("results/dog-cat/report.html").read_text(encoding="utf-8").count("<img") == 3


def test_leuven_animals(real_data):
    real_data("leuven")
    verdicts = cogloop.verdicts(cogloop.run("dpan/leuven-animals"))
    assert [each.verdict for each in verdicts] == ["holds"] * 4
