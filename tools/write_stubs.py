"""Writes the type stubs of the extension module, and of the operator classes that it defines.

usage: python write_stubs.py FOLDER, where FOLDER/porcini holds the built module.
"""

import importlib
import re
import sys
import textwrap
from pathlib import Path
from typing import Any

from nanobind.stubgen import StubGen  # type: ignore[import-untyped]

HEADER = """\
from collections.abc import Sequence

from mindspore.common.dtype import Type
from mindspore.common.tensor import Tensor
from mindspore.ops.primitive import Primitive
"""

# Type slots carry no annotations, so these patterns supply them.
TENSOR = "mindspore.common.tensor.Tensor"
SLOT_TYPES = {
    r"\(self, value, /\):": f"(self, value: object, /) -> {TENSOR}:",
    r"\(self, value, mod=None, /\):": f"(self, value: object, mod: None = None, /) -> {TENSOR}:",
    r"(def __(eq|ne)__.*)": r"\1  # type: ignore[override]",
    r"__hash__\(self, /\):": "__hash__(self, /) -> int:",
    r"\(self, /, \*args, \*\*kwargs\):": "(self, /, *args: Any, **kwargs: Any) -> Any:",
    r"from typing import ": "from typing import Any, ",
}


def core_stub(core: Any) -> str:
    generator = StubGen(core, include_private=True)
    generator.put(core)
    stub = f"# mypy: allow-any-generics\n{generator.get()}"
    for pattern, typed in SLOT_TYPES.items():
        stub = re.sub(pattern, typed, stub)
    return stub


def parameters(declared: list[Any]) -> str:
    return "".join(
        f", {each.name}: {each.annotation}{' = ...' if each.has_default else ''}"
        for each in declared
        if each.name != "generator"  # The class supplies it.
    )


def operator_stub(definition: Any) -> str:
    doc = "\n    ".join(textwrap.wrap(definition.doc, 92))
    result = "tuple[Tensor, ...]" if definition.returns_tuple else "Tensor"
    aliases = "".join(
        f"\nclass {name}({definition.name}): ...\n" for name in definition.deprecated_names
    )
    return f'''
class {definition.name}(Primitive):
    """{doc}"""
    def __init__(self{parameters(definition.attributes)}) -> None: ...
    def __call__(self{parameters(definition.inputs)}) -> {result}: ...
{aliases}'''


def main(folder: Path) -> None:
    sys.path.insert(0, str(folder))
    # In a wheel's build the folder has no __init__.py, so a porcini later on the path would win.
    package = importlib.import_module("porcini")
    package.__path__ = [str(folder / "porcini"), *package.__path__]
    core = importlib.import_module("porcini._core")
    (folder / "porcini/_core.pyi").write_text(core_stub(core))

    public = [each for each in core.definitions() if each.name.isidentifier()]
    stub = folder / "mindspore/ops/operations/_registered.pyi"
    stub.parent.mkdir(parents=True, exist_ok=True)
    stub.write_text(HEADER + "".join(map(operator_stub, public)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
