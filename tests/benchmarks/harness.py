"""What every topic's benchmarks share: racing, checking answers, and the rows of a table."""

import time
from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np

import cogloop

# On one thread, CPU time is the same measure with less noise from other programs.
clock = time.process_time if cogloop.thread_count() == 1 else time.perf_counter


class Row(NamedTuple):
    cells: dict[str, str]
    """Text by column. Neighbouring rows with the same columns form one table."""
    met: bool = True
    """Whether it is as fast as its target asks."""
    right: bool = True
    """Whether its answers are as good."""


class Lap(NamedTuple):
    name: str
    seconds: float
    answer: Any = None


class Check(NamedTuple):
    text: str
    passed: bool


def race(contestants, *, turns=2, seconds=1.0, warm_up=True, clock=clock):
    """Each named function's best time and its answer, as a `Lap`.

    They take turns, so that a busy spell slows all alike: at least `turns`, and more until
    `seconds` have passed. Without `warm_up` the first call counts, which suits slow work.
    """
    answers = {name: work() for name, work in contestants.items()} if warm_up else {}
    best, begun = dict.fromkeys(contestants, np.inf), clock()
    while turns > 0 or clock() - begun < seconds:
        turns -= 1
        for name, work in contestants.items():
            start = clock()
            answers[name] = work()
            best[name] = min(best[name], clock() - start)
    return [Lap(name, best[name], answers[name]) for name in contestants]


def versus(ours, *peers, check, target=None, limit=None):
    """The usual row: our lap against the fastest peer's.

    `target` is the least speed-up asked for, and `limit` the seconds that this machine would
    need for the work's arithmetic alone.
    """
    peer = min(peers, key=lambda lap: lap.seconds)
    ratio = peer.seconds / ours.seconds
    met = target is None or ratio >= target
    cells = {
        "cogloop": duration(ours.seconds),
        "fastest peer": f"{peer.name}: {duration(peer.seconds)}",
        "speed-up": flagged(figure(ratio), met),
        "target": figure(target) if target else "",
        "answers": flagged(check.text, check.passed),
        "time over the limit": figure(ours.seconds / limit) if limit else "",
    }
    return Row(cells, met, check.passed)


def agreement(ours, theirs, tolerance=0.0):
    gap = np.abs(np.subtract(theirs, ours)).max()
    return Check(f"within {gap:.0e}" if gap else "identical", bool(gap <= tolerance))


def release(package):
    return f"{package} {version(package)}"


@cache
def operation_seconds(dtype="float64"):
    """The time of one addition or multiplication at this machine's peak: in a large product."""
    square = np.ones((1000, 1000), dtype)
    other = square.copy()  # NumPy halves the work of an array times itself.
    return race({"product": lambda: square @ other}, seconds=0.3)[0].seconds / (2 * 1000**3)


def flagged(text, fine):
    return text if fine else f"**{text}**"


def figure(value):
    return f"{value:,.0f}" if value >= 9.95 else f"{value:#.2g}"


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{figure(seconds / size)} {unit}"
    return f"{figure(seconds * 1e9)} ns"
