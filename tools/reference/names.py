"""The names that a module offers, as an editor finds them: without what it imports for itself."""

import ast
import functools
import importlib
import inspect
from collections.abc import Iterator
from types import ModuleType


def _bound_by(statement: ast.stmt) -> Iterator[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            yield name
        case ast.Assign() | ast.AnnAssign():
            for node in ast.walk(statement):
                if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    yield node.id
        case ast.ImportFrom(module=str(source), names=[ast.alias(name="*")]):
            yield from public_names(importlib.import_module(source))
        case ast.ImportFrom(names=aliases):
            yield from (each.name for each in aliases if each.asname == each.name)


def _lists_all(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign([ast.Name("__all__")], ast.List()) | ast.AnnAssign(ast.Name("__all__")):
            return True
    return False


@functools.cache
def public_names(module: ModuleType) -> frozenset[str]:
    """Its `__all__`, if written out. Else what it defines, or imports by `*` or as `x as x`."""
    body = ast.parse(inspect.getsource(module)).body
    if any(map(_lists_all, body)):
        return frozenset(module.__all__)
    names = {name for statement in body for name in _bound_by(statement)}
    return frozenset(name for name in names if name[0] != "_" and name in vars(module))
