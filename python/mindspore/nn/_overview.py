"""A cell as a tree, with the count of parameters under each branch."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mindspore.nn.cell import Cell


def tree_of(root: "Cell") -> str:
    """What is shared counts once."""
    rows = list(_rows(root, "", "", "", {}))
    width = max(len(count) for count, _ in rows)
    total, trained = (
        sum(x.size for x in xs) for xs in (root.get_parameters(), root.trainable_params())
    )
    lines = [f"{count:>{width}}  {text}" if width else text for count, text in rows]
    return "\n".join([*lines, f"{total:,} parameters, {trained:,} of them trainable"])


def _rows(
    cell: "Cell", path: str, lead: str, indent: str, seen: dict[int, str]
) -> Iterator[tuple[str, str]]:
    if id(cell) in seen:
        yield "", f"{lead}the same as {seen[id(cell)] or 'the root'}"
        return
    seen[id(cell)] = path
    count = sum(each.size for each in cell.get_parameters())
    settings = " ".join(cell.extend_repr().split())
    yield f"{count:,}" if count else "", f"{lead}{cell.cls_name}{settings and f'<{settings}>'}"
    for number, (name, child) in enumerate(cell._cells.items(), start=1):
        branch, stem = ("├─ ", "│  ") if number < len(cell._cells) else ("└─ ", "   ")
        below = f"{path}.{name}" if path else name
        yield from _rows(child, below, f"{indent}{branch}{name}: ", indent + stem, seen)
