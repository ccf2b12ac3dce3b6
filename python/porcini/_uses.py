"""Which MindSpore names a program uses, as its syntax tree tells."""

import ast
import builtins
from collections import ChainMap, deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

# What each variable stands for: a dotted MindSpore name, or None for anything else.
_Scope = ChainMap[str, str | None]
_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Use(NamedTuple):
    line: int
    name: str
    # The leading part of `name` that must be a module, since an `import` statement names it.
    module: str = "mindspore"


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] == "mindspore"


class _Reader(ast.NodeVisitor):
    """Follows the bindings in the order in which Python would make them."""

    def __init__(self, exports: Callable[[str], Iterable[str]]) -> None:
        self.uses: list[Use] = []
        self._exports = exports
        self._scope: _Scope = ChainMap(dict.fromkeys([*vars(builtins), "__file__", "__class__"]))
        # The scope that a function defined here would see. It leaves out the bodies of classes.
        self._enclosing = self._scope
        self._functions: deque[tuple[_Function, _Scope]] = deque()
        self._stars: list[str] = []
        self._bound: set[str] = set()
        self._unbound: list[ast.Name] = []

    def read(self, tree: ast.Module) -> None:
        self.visit(tree)
        # A function's body sees what is bound after its definition.
        while self._functions:
            function, outer = self._functions.popleft()
            self._scope = self._enclosing = outer.new_child()
            for argument in ast.walk(function.args):
                if isinstance(argument, ast.arg):
                    self._bind(argument.arg)
            self._visit_all(function.body if isinstance(function.body, list) else [function.body])
        # A name that nothing binds was meant to come from a `*`.
        if self._stars and all(map(_is_ours, self._stars)):
            unknown = [name for name in self._unbound if name.id not in self._bound]
            self.uses += [Use(name.lineno, f"{self._stars[-1]}.{name.id}") for name in unknown]

    def _visit_all(self, nodes: Iterable[ast.AST | None]) -> None:
        for node in filter(None, nodes):
            self.visit(node)

    def _bind(self, variable: str, name: str | None = None) -> None:
        self._scope[variable] = name
        self._bound.add(variable)

    def _dotted(self, node: ast.expr) -> str | None:
        if isinstance(node, ast.Attribute):
            owner = self._dotted(node.value)
            return owner and f"{owner}.{node.attr}"
        return self._scope.get(node.id) if isinstance(node, ast.Name) else None

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            ours, package = _is_ours(alias.name), alias.name.partition(".")[0]
            if ours:
                self.uses.append(Use(alias.lineno, alias.name, alias.name))
            bound = alias.name if alias.asname else package
            self._bind(alias.asname or package, bound if ours else None)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        module = "." * node.level + (node.module or "")
        ours = _is_ours(module)
        for alias in node.names:
            name = module if alias.name == "*" else f"{module}.{alias.name}"
            if ours:
                self.uses.append(Use(alias.lineno, name, module))
            if alias.name != "*":
                self._bind(alias.asname or alias.name, name if ours else None)
                continue
            self._stars.append(module)
            for exported in self._exports(module) if ours else ():
                self._bind(exported, f"{module}.{exported}")

    def visit_Name(self, node: ast.Name) -> None:
        if not isinstance(node.ctx, ast.Load):
            self._bind(node.id)
        elif node.id not in self._scope:
            self._unbound.append(node)
        elif name := self._scope[node.id]:
            self.uses.append(Use(node.lineno, name))

    def visit_Attribute(self, node: ast.Attribute) -> None:
        if isinstance(node.ctx, ast.Load) and (name := self._dotted(node)):
            self.uses.append(Use(node.lineno, name))
        else:
            self.visit(node.value)

    def visit_Assign(self, node: ast.Assign) -> None:
        name = self._dotted(node.value)
        self._visit_all([node.value, *node.targets])
        for target in node.targets:
            if isinstance(target, ast.Name):
                self._bind(target.id, name)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        self._visit_all([node.annotation, node.value, node.target])

    def visit_For(self, node: ast.For) -> None:
        self._visit_all([node.iter, node.target, *node.body, *node.orelse])

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> None:
        if node.name:
            self._bind(node.name)
        self.generic_visit(node)

    def _visit_function(self, node: _Function) -> None:
        self.visit(node.args)
        if not isinstance(node, ast.Lambda):
            self._visit_all([*node.decorator_list, node.returns])
            self._bind(node.name)
        self._functions.append((node, self._enclosing))

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        self._visit_all([*node.decorator_list, *node.bases, *node.keywords])
        outer, self._scope = self._scope, self._scope.new_child()
        self._visit_all(node.body)
        self._scope = outer
        self._bind(node.name)

    def _visit_comprehension(self, node: ast.ListComp | ast.DictComp) -> None:
        outer = self._scope, self._enclosing
        self._scope = self._enclosing = self._scope.new_child()
        for loop in node.generators:
            self._visit_all([loop.iter, loop.target, *loop.ifs])
        self._visit_all([node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt])
        self._scope, self._enclosing = outer

    def visit(self, node: ast.AST) -> None:
        if isinstance(node, _Function):
            self._visit_function(node)
        elif hasattr(node, "generators"):
            self._visit_comprehension(node)  # type: ignore[arg-type]
        else:
            super().visit(node)


def uses(tree: ast.Module, exports: Callable[[str], Iterable[str]]) -> list[Use]:
    """By line. `exports(module)` gives the names that `from module import *` binds."""
    reader = _Reader(exports)
    reader.read(tree)
    return sorted(reader.uses)
