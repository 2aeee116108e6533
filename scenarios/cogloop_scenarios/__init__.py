"""The shipped scenarios, a folder a topic."""

from pathlib import Path

from cogloop import hook


@hook
def cogloop_scenarios() -> Path:
    return Path(__file__).parent
