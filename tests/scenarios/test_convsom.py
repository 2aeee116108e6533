"""The shipped scenarios on a few images. `cogloop replicate` runs them in full."""

import csv
from pathlib import Path

import pytest
import xarray as xr
from PIL import Image

from cogloop_basics import Shapes


def verdicts(folder):
    with Path(folder, "claims.csv").open(encoding="utf-8") as file:
        return [each["verdict"] for each in csv.DictReader(file)]


def pictures(folder):
    return Path(folder, "report.html").read_text(encoding="utf-8").count("<img")


def test_a_convsom_says_what_is_odd_about_a_shape(cli):
    only = "sweep.model={convsom={}}"
    assert cli("run", "inhibition/shapes", "--seeds", 1, "--jobs", 1, "--set", only)[0] == 0
    assert verdicts("results/shapes")[:5] == ["holds"] * 5
    assert pictures("results/shapes") == 2


@pytest.mark.parametrize(("name", "figures"), [("mnist", 3), ("ablation", 1), ("thesis", 3)])
def test_a_scenario_runs_on_other_images(cli, real_data, name, figures):
    settings = {
        "kind": "images",
        "path": real_data("mnist"),
        "train_per_class": 3,
        "test_per_class": 2,
    }
    options = [f"--set=stimulus.{key}={value}" for key, value in settings.items()]
    small = ["--set=training.epochs=2"] * (name == "thesis")
    assert cli("run", f"convsom/{name}", "--seeds", 1, "--jobs", 1, *options, *small)[0] == 0
    assert pictures(f"results/{name}") == figures


def test_thirty_digits_are_too_few_to_pass_the_claims(cli, real_data):
    real_data("mnist")
    few = ["--set=stimulus.train_per_class=3", "--set=stimulus.test_per_class=10"]
    cli("run", "convsom/mnist", "--jobs", 1, *few)
    assert verdicts("results/mnist") == ["differs", "differs"]


def test_sets_of_digits_are_grouped_by_size(cli, real_data):
    real_data("mnist")
    sets = "--set=sweep.stimulus.classes=[[3],[0,1],[4,9],[3,5,8],[2,7]]"
    cli("run", "convsom/digit-sets", "--jobs", 1, sets)
    with xr.open_datatree("results/digit-sets/trace.nc") as trace:
        sizes = trace["sizes"].to_dataset().sel(layers="thesis", seed=0)
        each = trace["accuracy"]["accuracy"].sel(layers="thesis", seed=0)
        assert sizes["count"].values.tolist() == [1, 3, 1]
        assert (
            sizes["min"].sel(classes=2) == each.sel(stimulus_classes=["0, 1", "4, 9", "2, 7"]).min()
        )
        assert sizes["mean"].sel(classes=1) == 1
    assert pictures("results/digit-sets") == 1


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_the_layers_for_photographs_name_a_plain_folder_of_other_pictures(cli, mode):
    items = Shapes(count=250, test_per_kind=1).items().select("train")
    for number, (pixels, shape) in enumerate(zip(items.values, items.label("shape"), strict=True)):
        Path("mine", shape).mkdir(parents=True, exist_ok=True)
        picture = Image.fromarray((255 * pixels).astype("uint8")).convert(mode)
        picture.resize((60 + number % 9, 48)).save(f"mine/{shape}/{number}.jpg")
    small = [
        f"--set=learner.layers.{layer}.{side}=5"
        for layer in ("1", "2.columns.second.3")
        for side in ("rows", "cols")
    ]
    assert (
        cli("run", "convsom/photographs", "--jobs", 1, "--set=stimulus.path=mine", *small)[0] == 0
    )
    assert verdicts("results/photographs") == []
    with xr.open_datatree("results/photographs/trace.nc") as trace:
        assert trace["confusion"]["confusion"].sum() == pytest.approx(50, abs=2)
        assert trace["accuracy"]["accuracy"].item() > 0.6  # A guess gets one in four.


@pytest.mark.parametrize("name", ["photographs", "photographs-ablation"])
def test_without_a_copy_of_cifar10_the_message_says_where_to_put_one(cli, monkeypatch, name):
    monkeypatch.setenv("COGLOOP_DATA", "data")
    status, _, errors = cli("check", f"convsom/{name}")
    assert status == 2
    assert str(Path("data/cifar10/cifar10.zip")) in errors
