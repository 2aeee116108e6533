"""A battery in a terminal."""

from pathlib import Path

import pandas as pd

from cogloop.cli.console import errors
from cogloop.cli.fitting import show
from cogloop.execution.options import Options
from cogloop.fitting.battery import entries
from cogloop.fitting.battery.grid import Battery
from cogloop.report.battery_grid import SCORES
from cogloop.report.model_tables import Section


def battery(learners: list[str], experiments: list[str], out: Path, options: Options) -> list[str]:
    """Gives what has failed."""
    designs = entries.designs(experiments)
    entrants = entries.entrants(learners, designs)
    findings = Battery(designs, entrants, out, options, errors.print).run()
    grid, *others = findings.sections
    cells, names = grid.table, ["experiment", "model"]
    scored = cells.loc[cells["why_not"] == "", [*names, *SCORES]]
    # The list of participants is too wide for a terminal, and is left to the report.
    narrow = (
        s._replace(table=s.table.drop(columns="participants", errors="ignore")) for s in others
    )
    sections = [grid._replace(table=scored), *narrow]
    if len(barred := cells[cells["why_not"] != ""]):
        reasons = barred.groupby("why_not", sort=False)[names].agg(_listed)
        sections.append(Section("", "Pairings that were not run", "", reasons.reset_index()))
    return show(findings._replace(sections=sections), out)


def _listed(names: pd.Series) -> str:
    return ", ".join(names.unique())
