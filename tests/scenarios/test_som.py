import csv
from pathlib import Path


def test_clusters_draws_its_figures_and_every_claim_holds(cli):
    status, _, _ = cli("run", "som/clusters", "--jobs", 1)
    assert status == 0
    with Path("results/clusters/claims.csv").open(encoding="utf-8") as file:
        assert [each["verdict"] for each in csv.DictReader(file)] == ["holds"] * 3
    assert Path("results/clusters/report.html").read_text(encoding="utf-8").count("<img") == 5
