"""Time cogloop beside its peers, check that the answers are as good, and print the tables.

A topic is a module here with `cases(options)`, which yields a title and a function that measures
one `harness.Row`, in an empty folder.

The exit status is 1 if a row is short of its target, and 2 if one is wrong.
"""

import argparse
import contextlib
import os
import platform
import re
import subprocess
import sys
import tempfile
from importlib import import_module
from itertools import groupby
from pathlib import Path

HERE = Path(__file__).resolve().parent
PAGE = HERE.parents[1] / "docs/7-reference/performance.md"
TOPICS = sorted(
    path.stem for path in HERE.glob("*.py") if "\ndef cases(" in path.read_text(encoding="utf-8")
)


def parse():
    parser = argparse.ArgumentParser("python tests/benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", help=f"of {', '.join(TOPICS)}; left out, all")
    parser.add_argument("--threads", type=int, default=1, help="for every library alike")
    keeping = parser.add_mutually_exclusive_group()
    keeping.add_argument("--match", default="", help="only the rows whose titles match this")
    keeping.add_argument("--write", action="store_true", help=f"put the tables in {PAGE.name}")
    options = parser.parse_args()
    if unknown := set(options.topics) - set(TOPICS):
        parser.error(f"no such topic: {', '.join(unknown)}")
    return options


def measure(topic, options):
    rows = []
    for title, make in import_module(topic).cases(options):
        if re.search(options.match, title):
            with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
                row = make()
            rows.append(row._replace(cells={"work": title, **row.cells}))
            print(" | ".join(filter(None, rows[-1].cells.values())), file=sys.stderr, flush=True)
    return rows


def tables(rows):
    for columns, group in groupby((row.cells for row in rows), key=list):
        cells = list(group)
        used = [column for column in columns if any(each[column] for each in cells)]
        lines = [used, ["---"] * len(used), *([each[column] for column in used] for each in cells)]
        yield "\n".join(f"| {' | '.join(line)} |" for line in lines)


def caption(command):
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return (
        f"`python tests/benchmarks {command}`, on "
        f"{named[1] if named else platform.processor()} ({os.cpu_count()} cores)."
    )


def write(command, text):
    """Replace what stands between the command's marks in the manual, or add it at the end."""
    page, opening, closing = PAGE.read_text(encoding="utf-8"), f"<!-- {command} -->", "<!-- end -->"
    before, found, rest = page.partition(opening)
    after = rest.partition(closing)[2] if found else "\n"
    PAGE.write_text(f"{before}{opening}\n{text}\n{closing}{after}", encoding="utf-8")


def main():
    options = parse()
    if len(options.topics) != 1:
        # A process each, so that no topic meets another's libraries, threads or memory.
        rest = [each for each in sys.argv[1:] if each not in TOPICS]
        commands = ([sys.executable, HERE, topic, *rest] for topic in options.topics or TOPICS)
        return max(abs(subprocess.call(command)) for command in commands)
    for library in ("COGLOOP", "OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "NUMBA_NUM"):
        os.environ[f"{library}_THREADS"] = str(options.threads)
    if "COGLOOP_DATA" in os.environ:
        os.environ["COGLOOP_DATA"] = str(Path(os.environ["COGLOOP_DATA"]).resolve())
    sys.path.append(str(HERE.parent))  # For the package `plain`.
    (topic,) = options.topics
    if rows := measure(topic, options):
        command = f"{topic} --threads {options.threads}"
        text = "\n\n".join([caption(command), *tables(rows)])
        print(f"\n{text}\n")
        if options.write:
            write(command, text)
    return max((2 if not row.right else int(not row.met) for row in rows), default=0)


if __name__ == "__main__":
    sys.exit(main())
