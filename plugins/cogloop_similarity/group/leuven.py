"""People's mean similarity ratings for the Leuven animals (De Deyne et al. 2008)."""

from cogloop_basics.downloads import fetch
from cogloop_basics.stimuli.leuven import ADDRESS
from cogloop_similarity.group.ratings import Ratings
from cogloop_similarity.group.stacks import Stack

SHA256 = {
    "bird": "d9c237dc7a30baae89a91f28af91b5af54af4a7e57c4121d440fca87d89cd8eb",
    "fish": "5623410b5168dbc8ac8c387ecdfd6434ddb304bcfbbba6305bb33d8eceda3694",
    "insect": "a441edca20a2cdb68306ccb170edb02fb7ab87c4973b9f403350db9fc9acfc49",
    "mammal": "c7afbf373455e6adb7d3b66f3b644e3123648c7a13edb72006b958803416547f",
    "reptile": "5309aa3db807ca11ef5ec426afce19601e1b1e50e7cfbfc1919fca045bd27e59",
}


def leuven_ratings() -> dict[str, Stack]:
    """Each category's matrix, as one subject named "mean". Only pairs within one were rated."""
    groups = {}
    for category, digest in SHA256.items():
        name = f"{category}_pairwise_similarities_mean.csv"
        path = fetch(f"leuven/{name}", f"{ADDRESS}/pairwise_similarities/{category}/{name}", digest)
        (stack,) = Ratings(path=(path,), measure="similarities").groups().values()
        groups[category] = stack._replace(labels=["mean"])
    return groups
