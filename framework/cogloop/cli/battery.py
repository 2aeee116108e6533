"""A battery in a terminal."""

from pathlib import Path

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
    models = entries.models(learners, designs)
    findings = Battery(designs, models, out, options, errors.print).run()
    grid, *others = findings.sections
    cells, names = grid.table, ["experiment", "model"]
    scored = cells.loc[cells["why_not"] == "", [*names, *SCORES]]
    sections = [grid._replace(table=scored), *others]
    if len(barred := cells.loc[cells["why_not"] != "", [*names, "why_not"]]):
        sections.append(Section("", "Pairings that cannot work", "", barred))
    return show(findings._replace(sections=sections), out)
