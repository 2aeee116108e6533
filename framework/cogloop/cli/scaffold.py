"""`cogloop new-plugin`: a package to start from."""

import importlib.util
import keyword
import re
from enum import StrEnum
from pathlib import Path

from cogloop.components.registry import INTERFACE, registry
from cogloop.errors import InputError


class Family(StrEnum):
    LEARNER = "learner"
    STIMULUS = "stimulus"
    INHIBITION = "inhibition"
    PROBE = "probe"
    ANALYSIS = "analysis"


def write_plugin(folder: Path, family: Family) -> str:
    """Write the package, and give the kind of its component."""
    import jinja2

    words = re.findall(r"[a-z0-9]+", folder.resolve().name.lower())
    package = "_".join(words)
    words = words[1:] if words[:1] == ["cogloop"] else words
    kind, class_name = "-".join(words), "".join(word.title() for word in words)
    if not class_name.isidentifier() or keyword.iskeyword(package) or keyword.iskeyword(class_name):
        raise InputError(
            "needs a name that starts with a letter, such as my-model", file=str(folder)
        )
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError("is not empty; choose a new folder", file=str(folder))
    taken = importlib.util.find_spec(package)
    if (taken and taken.origin) or kind in registry().kinds(family):
        raise InputError("has the name of a module or kind that exists already", file=str(folder))
    templates = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"src/{package}/__init__.py": "__init__.py",
        f"src/{package}/{family}.py": f"{family}.py",
        f"src/{package}/plugin.py": "plugin.py",
        "scenarios/demo.toml": "demo.toml",
        f"tests/test_{package}.py": "test.py",
    }
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cogloop.cli"), keep_trailing_newline=True, trim_blocks=True
    )
    names = {"package": package, "kind": kind, "name": class_name, "family": str(family)}
    for path, template in templates.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        text = environment.get_template(f"{template}.jinja").render(names, interface=INTERFACE)
        (folder / path).write_text(text, encoding="utf-8")
    return kind
