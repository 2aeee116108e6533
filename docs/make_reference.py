"""Write the manual's two references from the code: the components, and the Python names."""

import inspect
import re
import sys
from importlib import import_module
from pathlib import Path

from cogloop.cli.catalogue import reference
from cogloop.components.registry import registry

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "docs/7-reference"
PACKAGES = [
    "cogloop",
    "cogloop.testing",
    *sorted(path.name for path in ROOT.glob("plugins/cogloop_*")),
]
NEEDING_AN_EXTRA = {"cogloop_som": ["SOMEstimator"]}
"""Public names that are left out of `__all__`, so that `import *` works without their extra."""
HEADING = """# Python reference

Made by `python docs/make_reference.py`. A component's parameters are in the
[reference of components](components.md)."""


def signature(name, function):
    """Without the types, which the source has."""
    shown = inspect.signature(function)
    given = [each for each in shown.parameters.values() if each.name not in ("self", "cls")]
    bare = [each.replace(annotation=each.empty) for each in given]
    text = str(shown.replace(parameters=bare, return_annotation=shown.empty))
    return name + re.sub(r"=<[^>]*>+", "=...", text)


def described(value):
    return " ".join(inspect.cleandoc(value.__doc__ or "").split())


def members(cls):
    for name, value in vars(cls).items():
        value = inspect.unwrap(getattr(value, "__func__", value))
        if not name.startswith("_") and inspect.isfunction(value):
            yield f"  - `{signature(name, value)}` {described(value)}".rstrip()
    # What an attribute is for stands in the source, under it.
    documented = r'^    (\w+): .*\n    """((?s:.*?))"""'
    for name, text in re.findall(documented, inspect.getsource(cls), re.MULTILINE):
        yield f"  - `{name}` {' '.join(text.split())}"


def constant(package, name):
    """The text under its definition."""
    folder = Path(package.__file__).parent
    sources = "".join(path.read_text(encoding="utf-8") for path in sorted(folder.rglob("*.py")))
    found = re.search(rf'^{name}\b.* = .*\n"""((?s:.*?))"""', sources, re.MULTILINE)
    return " ".join(found[1].split()) if found else "is a constant."


def entry(package, name):
    value, kinds = (
        getattr(package, name),
        {
            entry.target: f"{family} `{kind}`"
            for (family, kind), (entry, *_) in registry().entries.items()
        },
    )
    if kind := kinds.get(f"{package.__name__}:{name}"):
        yield f"- `{name}` is the {kind}."
    elif not getattr(value, "__module__", "").startswith("cogloop") or not callable(value):
        yield f"- `{name}` {constant(package, name)}"
    elif inspect.isclass(value):
        yield f"- `{name}` {described(value)}"
        yield from members(value)
    else:
        yield f"- `{signature(name, value)}` {described(value)}"


def python_page():
    lines = [HEADING]
    for package in map(import_module, PACKAGES):
        lines += ["", f"## {package.__name__}", "", described(package), ""]
        lines += [
            line
            for name in sorted([*package.__all__, *NEEDING_AN_EXTRA.get(package.__name__, ())])
            for line in entry(package, name)
        ]
    return "\n".join(lines)


def pages():
    return {FOLDER / "components.md": reference("cogloop"), FOLDER / "python.md": python_page()}


if __name__ == "__main__":
    for path, text in pages().items():
        if "--check" not in sys.argv:
            path.write_text(text + "\n", encoding="utf-8")
        elif path.read_text(encoding="utf-8") != text + "\n":
            sys.exit(f"{path.name} is out of date")
