"""Progress bars for a sweep."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich import progress

from cogloop.cli.catalogue import show_plan
from cogloop.cli.console import console, errors, say
from cogloop.components.hooks import hook
from cogloop.components.registry import registry
from cogloop.scenario.plan import Plan


class Bars:
    """One for the sweep and, while runs take place in this process, one for the run."""

    def __init__(self, bars: progress.Progress, plan: Plan, tasks: str) -> None:
        self.tasks = tasks
        self.bars, self.plan, self.begun = bars, plan, False
        self.sweep, self.run = bars.add_task(""), bars.add_task("", total=1, visible=False)

    def advance(self, done: int, total: int) -> None:
        if not self.begun:
            show_plan(self.plan)
            self.bars.start()
        if done and not self.begun:
            say(f"  Saved: {done} of {total} distinct {self.tasks}, which are not run again")
        self.begun = True
        doing = f"{done} of {total} {self.tasks}" if done < total else "working on the results"
        self.bars.update(self.sweep, completed=done, total=total, description=doing)
        self.bars.update(self.run, visible=False)

    @hook
    def cogloop_run_start(self, run: str) -> None:
        self.bars.update(self.run, description=run, completed=0, visible=True)

    @hook
    def cogloop_epoch_end(self, done: float) -> None:
        self.bars.update(self.run, completed=done * 0.999)  # A finished bar would stop its clock.


@contextmanager
def progress_bars(plan: Plan, out: Path, tasks: str = "runs") -> Iterator[Bars]:
    bars = progress.Progress(
        progress.BarColumn(bar_width=24),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=errors,
        transient=True,
        redirect_stdout=console.is_terminal,
        refresh_per_second=5,
    )
    registry().manager.register(listener := Bars(bars, plan, tasks))
    try:
        yield listener
    except BaseException:
        if listener.begun:
            errors.print(f"Stopped. The finished work is saved in {out}; --resume goes on from it.")
        raise
    finally:
        registry().manager.unregister(listener)
        if listener.begun:
            bars.stop()
