"""A learner's `trial`, compiled into a loop over trials.

numba is fast on arrays and numbers, and slow on objects and dicts. So the method's source is
given plain names: `self.rate` becomes `self_rate`, `state["weights"]` becomes `state_weights`, and
the dict that it returns becomes a row of each response's array. Its arithmetic is left as it is.
"""

import ast
import inspect
import textwrap
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import cache
from types import FunctionType
from typing import Any, TypeVar, cast

import numpy as np

from cogloop.data.variables import Array
from cogloop.errors import PluginError
from cogloop.machine.jit import jit

Method = TypeVar("Method", bound=Callable[..., Mapping[str, Any]])

TRIAL_FIELDS = ("token", "target", "learning", "rng")
LOOP = """
def loop(_values, _rows, _targets, _learning, trial_rng, _wanted, {arguments}):
    {lists}
    for _t in range(len(_rows)):
        trial_token, trial_target, trial_learning = _values[_rows[_t]], _targets[_t], _learning[_t]
    return ({state}), ({given})
"""
KEEP_IN_ROW = """
if _wanted[{number}]:
    _{name} = {value}
    if _t == 0:
        given_{name}.append(_room(_{name}, len(_rows)))
    given_{name}[0][_t] = _{name}
"""
KEEP_GROWING = """
if _wanted[{number}]:
    given_{name}.append(({value}).copy())
"""


def compiled(trial: Method) -> Method:
    """Compile a learner's `trial` with numba. Take this word away to debug it as Python."""
    with suppress(OSError):  # Typed at a bare prompt it has no source, and stays Python.
        # Kept with the method, since a worker on another machine cannot read the file.
        vars(trial)["source"] = inspect.getsourcelines(trial)
    return trial


def is_compiled(trial: Callable[..., Any]) -> bool:
    return hasattr(trial, "source")


class TrialLoop(ast.NodeTransformer):
    """The compiled loop, and the names of what it takes and gives, in order.

    It gives a list for each response: one array with a row a trial or, for a response that is
    `growing`, an array for each trial.
    """

    def __init__(self, trial: Callable[..., Any], growing: Collection[str]) -> None:
        self.trial, self.growing = cast(FunctionType, trial), growing
        self.parameters: dict[str, None] = {}
        self.state: dict[str, None] = {}
        self.responses: dict[str, None] = {}
        self.draws = False
        lines, first = vars(trial)["source"]
        (method,) = ast.increment_lineno(ast.parse(textwrap.dedent("".join(lines))), first - 1).body
        assert isinstance(method, ast.FunctionDef)
        names = (each.arg for each in method.args.args)
        self.roles = dict(zip(names, ("self", "state", "trial"), strict=True))
        self.function = self._compile([self.visit(each) for each in method.body], first)

    def __call__(self, *arguments: Any) -> tuple[Any, Any]:
        try:
            return self.function(*arguments)
        except Exception as error:
            if not type(error).__module__.startswith("numba"):
                raise
            raise PluginError(f"numba cannot compile {self.trial.__qualname__}: {error}") from error

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in self.roles:
            raise self._refusal(
                node, 'use only self.NAME, state["NAME"], and trial.token, target, learning and rng'
            )
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        role = self._role(node.value)
        if role == "self":
            self.parameters[node.attr] = None
        elif role == "trial" and node.attr in TRIAL_FIELDS:
            self.draws |= node.attr == "rng"
        else:
            return self.generic_visit(node)
        return ast.copy_location(ast.Name(f"{role}_{node.attr}", node.ctx), node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        if self._role(node.value) != "state" or not isinstance(node.slice, ast.Constant):
            return self.generic_visit(node)
        self.state[name := str(node.slice.value)] = None
        return ast.copy_location(ast.Name(f"state_{name}", node.ctx), node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        """The target of a trial without feedback is None in Python, and -1 here."""
        tests = {"trial_target is None": "< 0", "trial_target is not None": ">= 0"}
        if test := tests.get(ast.unparse(self.generic_visit(node))):
            return ast.copy_location(ast.parse(f"trial_target {test}", mode="eval").body, node)
        return node

    def visit_For(self, node: ast.For | ast.While) -> ast.AST:
        if any(isinstance(each, ast.Return) for each in ast.walk(node)):
            raise self._refusal(node, "not return from inside a loop")
        return self.generic_visit(node)

    visit_While = visit_For

    def visit_Return(self, node: ast.Return) -> ast.AST:
        given = node.value
        keys = [getattr(key, "value", None) for key in getattr(given, "keys", [None])]
        if not isinstance(given, ast.Dict) or not all(isinstance(key, str) for key in keys):
            raise self._refusal(node, 'return its responses as {"NAME": value, ...}')
        source = ""
        for name, value in zip(map(str, keys), given.values, strict=True):
            self.responses[name] = None
            source += (KEEP_GROWING if name in self.growing else KEEP_IN_ROW).format(
                name=name,
                number=[*self.responses].index(name),
                value=ast.unparse(self.visit(value)),
            )
        statements = ast.If(ast.Constant(True), ast.parse(f"{source}continue").body, [])
        for each in ast.walk(statements):
            ast.copy_location(each, node)
        return statements

    def _compile(self, body: list[ast.stmt], line: int) -> Callable[..., tuple[Any, Any]]:
        state = "".join(f"state_{name}, " for name in self.state)
        source = LOOP.format(
            arguments="".join(f"self_{name}, " for name in self.parameters) + state,
            lists="; ".join(f"given_{name} = []" for name in self.responses),
            state=state,
            given="".join(f"given_{name}, " for name in self.responses),
        )
        module = ast.increment_lineno(ast.parse(source), line - 2)
        next(each for each in ast.walk(module) if isinstance(each, ast.For)).body += body
        names = _with_compiled_helpers(self.trial) | {"_room": _helper(_room)}
        exec(compile(module, inspect.getfile(self.trial), "exec"), names)
        names["loop"].__qualname__ = self.trial.__qualname__
        return cast(Callable[..., tuple[Any, Any]], jit(names.pop("loop")))

    def _role(self, node: ast.AST) -> str | None:
        return self.roles.get(node.id) if isinstance(node, ast.Name) else None

    def _refusal(self, node: ast.stmt | ast.expr, advice: str) -> PluginError:
        return PluginError(
            f"to be compiled, {self.trial.__qualname__} must {advice} (line {node.lineno})"
        )


def _room(value: Any, trials: int) -> Array:
    first = np.asarray(value)
    return np.zeros((trials, *first.shape), first.dtype)


def _with_compiled_helpers(function: FunctionType) -> dict[str, Any]:
    """What a function refers to, with the plain functions that it calls compiled as well."""
    closure = inspect.getclosurevars(function)
    used = {**closure.globals, **closure.nonlocals}
    helpers = {name: _helper(each) for name, each in used.items() if inspect.isfunction(each)}
    return function.__globals__ | used | helpers


@cache
def _helper(function: FunctionType) -> Callable[..., Any]:
    if function.__module__.partition(".")[0] == "numpy":
        return function
    names = _with_compiled_helpers(function)
    return jit(FunctionType(function.__code__, names, None, function.__defaults__), cache=False)
