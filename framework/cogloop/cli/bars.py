"""Progress bars for a sweep."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress

from cogloop.cli.console import console, errors, say
from cogloop.hooks import hook
from cogloop.registry import registry


class Bars:
    """One for the sweep and, while runs take place in this process, one for the run."""

    def __init__(self, bars: progress.Progress) -> None:
        self.bars, self.begun = bars, False
        self.sweep, self.run = bars.add_task(""), bars.add_task("", total=1, visible=False)

    def advance(self, done: int, total: int) -> None:
        if done and not self.begun:
            say(f"  Saved: {done} of {total} distinct runs, which are not run again")
        self.begun = True
        self.bars.update(self.sweep, completed=done, total=total, description="all runs")
        self.bars.update(self.run, visible=False)

    @hook
    def cogloop_run_start(self, run: str) -> None:
        self.bars.update(self.run, description=run, completed=0, visible=True)

    @hook
    def cogloop_epoch_end(self, done: float) -> None:
        self.bars.update(self.run, completed=done * 0.999)  # A finished bar would stop its clock.


@contextmanager
def progress_bars() -> Iterator[Bars]:
    with progress.Progress(
        progress.BarColumn(bar_width=24),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=errors,
        transient=True,
        redirect_stdout=console.is_terminal,
        refresh_per_second=5,
    ) as bars:
        listener = Bars(bars)
        registry().manager.register(listener)
        try:
            yield listener
        finally:
            registry().manager.unregister(listener)
