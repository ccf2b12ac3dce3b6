"""The page of operator classes, from the registry of operators."""

from collections import defaultdict
from typing import Any

from mindspore import ops
from reference.entries import NOTICE, parameters, shown, summary

IN_PYTHON = "in_python"

INTRODUCTION = """\
# Operators

{notice}

These are the {count} operator classes of `mindspore.ops`. The first parentheses hold the
attributes, which are given when the operator is made. The second hold the inputs of each call. An
argument that shows no type takes a tensor, or has the type of its default.

Each class is also in every module in which MindSpore keeps operators, such as
`mindspore.ops.operations._grad_ops`. An old name still works, with a warning.

Families: {families}.
"""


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


def described(kind: Any) -> tuple[list[str], str]:
    """The same for any operator class, which may be written in Python."""
    if definition := getattr(kind, "_definition", None):
        return registered(definition)
    return [parameters(kind.__init__, 1), parameters(kind.__call__, 1)], summary(kind)


def page() -> str:
    families = defaultdict(list)
    for name, kind in sorted(vars(ops.operations).items()):
        if not (isinstance(kind, type) and issubclass(kind, ops.Primitive)):
            continue
        definition = getattr(kind, "_definition", None)
        if definition and name in definition.deprecated_names:
            continue
        (attributes, inputs), doc = described(kind)
        entry = f"- **{name}**`({attributes})({inputs})`\\\n  {doc}\n"
        families[definition.family if definition else IN_PYTHON].append(entry)

    titles = {name: name.replace("_", " ") for name in sorted(families)}
    links = ", ".join(f"[{title}](#{title.replace(' ', '-')})" for title in titles.values())
    text = INTRODUCTION.format(
        notice=NOTICE, count=sum(map(len, families.values())), families=links
    )
    for name, title in titles.items():
        text += (
            f"\n## {title.capitalize().replace('python', 'Python')}\n\n{''.join(families[name])}"
        )
    return text
