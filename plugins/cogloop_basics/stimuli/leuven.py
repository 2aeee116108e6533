"""The Leuven animal norms: De Deyne et al. (2008), doi 10.3758/BRM.40.4.1030."""

from typing import Any, Literal

import attrs
import numpy as np

from cogloop import Items, Stimulus, component, parameter
from cogloop_basics.downloads import fetch
from cogloop_basics.tables.table import Table

# T. Mikula's English edition.
ADDRESS = (
    "https://raw.githubusercontent.com/mikulatomas/dutch-concepts/"
    "626fbf2ee347291ba753ba5337d8f386f796163f/dutch_concepts/data/en"
)
CATEGORIES = ("bird", "fish", "insect", "mammal", "reptile")
RATERS = 4
SHA256 = {
    "animal_category_features_sum":
        "92586028e70063adb3c2c39f7596b421e9bc72c2365a6109e41f49c217cf77b6",
    "animal_exemplar_features_sum":
        "62c239d8704f907d3953826c7d23aabcb9a4c9a451b17014b39907cddc06ed25",
    "bird_typicality_ratings":
        "40d116ea69f9817cbda677cd4374b128cf9e8ba9f71ab04dbc37a4628608f60a",
    "fish_typicality_ratings":
        "90ba4443542e7523f73e8cea8003eff1ccc50657254fdfecbb7e60af7a933a20",
    "insect_typicality_ratings":
        "3eb8f9f7867464370346bb5dffe96b1f92cacaf48eb6c3023ae75bf20247e3aa",
    "mammal_typicality_ratings":
        "34c556a5cf276a14caee0eead19d460113c646e8fed91087f4e280981ed60c9e",
    "reptile_typicality_ratings":
        "eda87861ddfadaef177146bf5ecf1e6888c09137ffc8f08b14d06eae09a293b8",
}  # fmt: skip


@component
class Leuven(Stimulus):
    """129 animals. Each feature is the share of four people who said that the animal has it.

    From De Deyne et al. (2008). The labels are `category` and `typicality`, people's mean rating
    from 1 to 20. The files are downloaded once, into the folder that COGLOOP_DATA names or else
    the user's cache.
    """

    random = False

    features: Literal["category", "exemplar"] = parameter(
        default="category",
        help="the 225 features that people listed for categories, or the 764 for single animals",
    )

    def generate(self, rng: np.random.Generator) -> Items:
        folder = f"exemplar_feature_judgments/{self.features}_features/domains/animal"
        animals = _read(folder, f"animal_{self.features}_features_sum")
        category: dict[str, str] = {}
        typicality: dict[str, float] = {}
        files = list(animals.files)
        for name in CATEGORIES:
            rated = _read(
                "exemplar_judgments/typicality_ratings", f"{name}_typicality_ratings", "mean"
            )
            category |= dict.fromkeys(rated.names, name)
            typicality |= dict(zip(rated.names, rated.values[:, 0], strict=True))
            files += rated.files
        labels: dict[str, list[Any]] = {
            "category": [category[animal] for animal in animals.names],
            "typicality": [typicality[animal] for animal in animals.names],
        }
        return attrs.evolve(
            animals, values=animals.values / RATERS, labels=labels, files=tuple(files)
        )


def _read(folder: str, stem: str, *columns: str) -> Items:
    path = fetch(f"leuven/{stem}.csv", f"{ADDRESS}/{folder}/{stem}.csv", SHA256[stem])
    return Table(path=path, item="exemplar", features=columns).items()
