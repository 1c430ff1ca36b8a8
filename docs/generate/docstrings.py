"""Reads the source's docstrings, those of fields and enum members too."""

import ast
import inspect
from importlib import import_module
from itertools import pairwise


def of_module(name: str) -> str:
    return inspect.getdoc(import_module(f"resizecheck.{name}")) or ""


def of_members(owner: type) -> dict[str, str]:
    """Every field or member of a class, with the text below it if it has one."""
    (definition,) = ast.parse(inspect.getsource(owner)).body
    found = {}
    for statement, after in pairwise([*definition.body, None]):
        if isinstance(statement, ast.AnnAssign | ast.Assign):
            target = statement.target if isinstance(statement, ast.AnnAssign) else statement.targets[0]
            found[ast.unparse(target)] = " ".join(after.value.value.split()) if isinstance(after, ast.Expr) else ""
    return found


def signature(function: object) -> str:
    """Without annotations, which editors show."""
    whole = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in whole.parameters.values()]
    return str(whole.replace(parameters=bare, return_annotation=whole.empty))
