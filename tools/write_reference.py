"""Writes docs/operators.md from the registry of operators. With --check, says if it is stale."""

import inspect
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from mindspore import Type, ops

REFERENCE = Path(__file__).parents[1] / "docs/operators.md"
IN_PYTHON = "in_python"

INTRODUCTION = """\
# Operators

<!-- tools/write_reference.py writes this file. `make format` runs it. -->

These are the {count} operator classes of `mindspore.ops`. The first parentheses hold the
attributes, which are given when the operator is made. The second hold the inputs of each call. An
argument that shows no type takes a tensor, or has the type of its default.

Each class is also in every module in which MindSpore keeps operators, such as
`mindspore.ops.operations._grad_ops`. An old name still works, with a warning.

Families: {families}.
"""


def shown(value: Any) -> str:
    return f"ms.{str(value).lower()}" if isinstance(value, Type) else repr(value)


def parameter(declared: Any) -> str:
    kind = declared.annotation.replace("complex", "number").replace("Type", "dtype")
    if not declared.has_default:
        return str(declared.name) if kind == "Tensor" else f"{declared.name}: {kind}"
    if kind in (type(declared.default).__name__, "dtype"):
        return f"{declared.name}={shown(declared.default)}"
    return f"{declared.name}: {kind} = {shown(declared.default)}"


def registered(definition: Any) -> tuple[list[str], str]:
    """Its two lists of parameters, and its description."""
    notes = [definition.doc]
    assigns = [name for name in definition.assigns if name != "generator"]  # The class hides it.
    for label, names in ("Assigns", assigns), ("Old name:", definition.deprecated_names):
        if names:
            notes.append(f"{label} {', '.join(f'`{name}`' for name in names)}.")
    both = definition.attributes, [x for x in definition.inputs if x.name != "generator"]
    return [", ".join(map(parameter, each)) for each in both], " ".join(notes)


def written_in_python(kind: type) -> tuple[list[str], str]:
    def parameters(method: str) -> str:
        _, *given = inspect.signature(getattr(kind, method)).parameters.values()
        return ", ".join(
            str(x.replace(annotation=x.empty))
            if x.default is x.empty
            else f"{x.name}={shown(x.default)}"
            for x in given
        )

    summary = (inspect.getdoc(kind) or "").partition("\n\n")[0].replace("\n", " ")
    return [parameters("__init__"), parameters("__call__")], summary


def reference() -> str:
    families = defaultdict(list)
    for name, kind in sorted(vars(ops.operations).items()):
        if not (isinstance(kind, type) and issubclass(kind, ops.Primitive)):
            continue
        definition = getattr(kind, "_definition", None)
        if definition and name in definition.deprecated_names:
            continue
        (attributes, inputs), doc = (
            registered(definition) if definition else written_in_python(kind)
        )
        entry = f"- **{name}**`({attributes})({inputs})`\\\n  {doc}\n"
        families[definition.family if definition else IN_PYTHON].append(entry)

    titles = {name: name.replace("_", " ") for name in sorted(families)}
    links = ", ".join(f"[{title}](#{title.replace(' ', '-')})" for title in titles.values())
    text = INTRODUCTION.format(count=sum(map(len, families.values())), families=links)
    for name, title in titles.items():
        text += (
            f"\n## {title.capitalize().replace('python', 'Python')}\n\n{''.join(families[name])}"
        )
    return text


if __name__ == "__main__":
    if sys.argv[1:] != ["--check"]:
        REFERENCE.write_text(reference())
    elif REFERENCE.read_text() != reference():
        sys.exit(f"{REFERENCE} is out of date. `make format` writes it again.")
