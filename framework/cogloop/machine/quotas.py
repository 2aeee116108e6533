"""The cores and memory that this process may use: in a container or SLURM job, not the host's."""

import os
from functools import cache
from pathlib import Path, PurePosixPath

ROOT = Path("/")
MEBIBYTE = 1 << 20


@cache
def core_quota() -> int:
    import loky

    # loky allows for the process's affinity and its cgroup. SLURM need not enforce either.
    cores: int = loky.cpu_count()
    return min(cores, _slurm_cores() or cores)


def memory_quota() -> int:
    """In bytes."""
    import psutil

    slurm = _slurm("MEM_PER_NODE") or _slurm("MEM_PER_CPU") * _slurm_cores()
    return min(filter(None, [psutil.virtual_memory().total, slurm * MEBIBYTE, *_cgroup_memory()]))


def _slurm_cores() -> int:
    return _slurm("CPUS_PER_TASK") or _slurm("CPUS_ON_NODE")


def _slurm(name: str) -> int:
    return _number(os.environ.get(f"SLURM_{name}", ""))


def _cgroup_memory() -> list[int]:
    """The limits on this process's control group and on each above it, in versions 2 and 1."""
    limits = []
    for line in _text(ROOT / "proc/self/cgroup").splitlines():
        _, controller, group = line.split(":", 2)
        if controller in ("", "memory"):
            name = "memory.limit_in_bytes" if controller else "memory.max"
            own = PurePosixPath(group.lstrip("/"))
            for folder in (own, *own.parents):
                limits.append(_number(_text(ROOT / "sys/fs/cgroup" / controller / folder / name)))
    return limits


def _text(path: Path) -> str:
    return path.read_text() if os.access(path, os.R_OK) else ""


def _number(text: str) -> int:
    """0 stands for no limit."""
    return int(text) if text.strip().isdecimal() else 0
