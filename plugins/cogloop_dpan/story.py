"""What DPAN said as it learned, for the closing summary and the report."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cogloop import conditions, groups_of

if TYPE_CHECKING:
    import xarray as xr

MOST_LINES = 8


def story(trace: xr.DataTree) -> Iterator[str]:
    """The first run's sentences: how one item's changed over time, or those of a few items."""
    for group in groups_of(trace, "dpan-sentences"):
        title, labels = next(iter(conditions(trace).items()))
        said = trace[group].to_dataset()["sentence"].sel(labels).isel(seed=0)
        run = ", ".join(filter(None, (title, f"seed {said['seed'].item()}")))
        if said.ndim == 1 or len(said) == 1:
            when = (
                "in the end" if said.ndim == 1 else f"at {said.dims[0]} {said[said.dims[0]].item()}"
            )
            said = said if said.ndim == 1 else said[0]
            yield from ("", f"What DPAN says {when} ({run}):")
            lines = [(str(each["item"].item()), str(each.item())) for each in said[:MOST_LINES]]
        else:
            time = said.dims[0]
            yield from ("", f"What DPAN says of {said['item'].values[0]} as it learns ({run}):")
            first_said: dict[str, str] = {}
            for when, sentence in zip(said[time].values, said.values[:, 0], strict=True):
                first_said.setdefault(str(sentence), f"{time} {when}")
            lines = [(when, sentence) for sentence, when in first_said.items()][:MOST_LINES]
        width = max(len(cue) for cue, _ in lines)
        yield from (f"  {cue:<{width}}  {sentence}" for cue, sentence in lines if sentence)
