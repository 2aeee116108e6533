"""The pluggy hooks that a plugin's entry module may implement, marked with `@cogloop.hook`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    import xarray as xr

GROUP = "cogloop"
hook = pluggy.HookimplMarker(GROUP)
"""Marks a function of a plugin's entry module as one of cogloop's hooks."""
specification = pluggy.HookspecMarker(GROUP)


@specification
def cogloop_components() -> Mapping[str, Mapping[str, str]] | None:
    """Name components without importing them: `{family: {kind: "module:Class"}}`."""


@specification
def cogloop_scenarios() -> Path | None:
    """Give a folder of `TOPIC/NAME.toml` files, or of `NAME.toml` with the plugin as the topic."""


@specification
def cogloop_remarks(trace: xr.DataTree) -> Sequence[str] | None:
    """Give lines of text on a finished trace, for the closing summary and the report."""


@specification
def cogloop_run_start(run: str) -> None:
    """A run begins; `run` names its condition and seed."""


@specification
def cogloop_epoch_end(run: str, epoch: int, done: float) -> None:
    """An epoch is over; `done` is the share of the run's planned epochs behind it."""


@specification
def cogloop_run_end(run: str, status: str) -> None:
    """A run is over; its `status` is "finished" or "failed"."""
