"""Where the command line prints. Users' text is never read as markup."""

from rich.console import Console
from rich.table import Table

console = Console(markup=False, highlight=False, emoji=False)
errors = Console(markup=False, highlight=False, emoji=False, stderr=True, soft_wrap=True)


def say(text: str = "", style: str | None = None) -> None:
    """Print a line whole, so that a path in it can be copied."""
    console.print(text, style=style, soft_wrap=True)


def columns(*headers: str) -> Table:
    table = Table(box=None, show_header=any(headers), header_style="dim", padding=(0, 0, 0, 2))
    for header in headers:
        table.add_column(header, overflow="fold")
    return table
