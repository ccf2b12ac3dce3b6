"""A plan as an HTML page, with pictures of the graph and of the ranks' tiles."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from mindspore.parallel._layouts import Layout
from mindspore.parallel._sharded import Planned, PlannedCall

_STYLE = """
body { font: 14px/1.4 system-ui, sans-serif; margin: 2em; color: #222 }
table { border-collapse: collapse }
th, td { text-align: left; padding: 2px 18px 2px 0; border-bottom: 1px solid #ddd }
figure { display: inline-block; vertical-align: top; margin: 0 24px 18px 0; width: 204px }
figcaption { font-size: 12px; word-wrap: break-word }
svg { max-width: 100%; height: auto }
svg text { font-size: 11px; text-anchor: middle }
svg rect { stroke: #555 }
svg path { fill: none; stroke: #999 }
svg .moves { stroke: #c62828; stroke-width: 2 }
svg .thin { stroke: none }
"""
_BOX_WIDTH, _BOX_HEIGHT, _COLUMN, _ROW = 230, 34, 280, 56
_SIDE, _LEGIBLE_WIDTH, _LEGIBLE_HEIGHT, _OUTLINED_SIDE = 200, 24, 12, 6
_LEAST_SCALE = 0.75


def _colour(index: int) -> str:
    return f"hsl({(210 + index * 137) % 360}, 60%, 86%)"


def _svg(width: float, height: float, parts: Iterable[str]) -> str:
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    return f'<svg {size} style="min-width: {width * _LEAST_SCALE:g}px">{"".join(parts)}</svg>'


def _box(place: Sequence[float], colour: str, lines: Sequence[str], tooltip: str, kind: str) -> str:
    x, y, width, height = place
    top = y + height / 2 + 4 - 7 * (len(lines) - 1)
    return (
        f'<g><title>{escape(tooltip)}</title><rect x="{x:g}" y="{y:g}" width="{width:g}" '
        f'height="{height:g}" fill="{colour}" class="{kind}"/>'
        + "".join(
            f'<text x="{x + width / 2:g}" y="{top + 14 * i:g}">{escape(line)}</text>'
            for i, line in enumerate(lines)
        )
        + "</g>"
    )


def _edges(calls: Sequence[PlannedCall]) -> dict[tuple[int, int], bool]:
    """Between the calls that lead, past those that follow. True where ranks must communicate."""
    edges: defaultdict[tuple[int, int], bool] = defaultdict(bool)
    # For each value: where it lies, and the leaders that it comes from.
    known: dict[int, tuple[Layout, dict[int, bool]]] = {}
    for index, call in enumerate(calls):
        sources: defaultdict[int, bool] = defaultdict(bool)
        for number, wanted in call.operands:
            held, leaders = known.get(number, (wanted, {}))
            for leader, has_moved in leaders.items():
                sources[leader] |= has_moved or not held.contains(wanted)
        if call.leads:
            edges.update({(leader, index): moves for leader, moves in sources.items()})
        for number, layout in call.results if not call.is_gradient else ():
            known[number] = layout, {index: False} if call.leads else sources
    return edges


def _cells(leaders: Iterable[int], edges: Iterable[tuple[int, int]]) -> dict[int, tuple[int, int]]:
    """The row and the column of each. It stands under its lowest source, if there is room."""
    sources = defaultdict(list)
    for source, target in edges:
        sources[target].append(source)
    cells: dict[int, tuple[int, int]] = {}
    taken = set()
    for index in leaders:
        above = (cells[source] for source in sources[index])
        row, column = max(above, key=lambda cell: (cell[0], -cell[1]), default=(-1, 0))
        while (row + 1, column) in taken:
            column += 1
        cells[index] = row + 1, column
        taken.add(cells[index])
    return cells


def _path(source: tuple[int, int], target: tuple[int, int]) -> str:
    """Between the boxes with these corners."""
    (x0, y0), (x1, y1) = source, target
    start = f"M{x0 + _BOX_WIDTH // 2},{y0 + _BOX_HEIGHT}"
    if y1 - y0 == _ROW:
        return f"{start} L{x1 + _BOX_WIDTH // 2},{y1}"
    y0, y1 = y0 + _BOX_HEIGHT // 2, y1 + _BOX_HEIGHT // 2
    if x0 != x1:
        return f"{start} Q{x0 + _BOX_WIDTH // 2},{y1} {x1 + _BOX_WIDTH * (x0 > x1)},{y1}"
    bend = x0 - min(16 + (y1 - y0) // 12, _COLUMN - _BOX_WIDTH)  # Round the boxes between.
    return f"M{x0},{y0} C{bend},{y0} {bend},{y1} {x1},{y1}"


def _combines(call: PlannedCall) -> bool:
    """Whether ranks with different operands have the same tile of a result."""

    def kinds(layouts: Sequence[Layout]) -> int:
        axes = {axis for layout in layouts for cut in layout.cuts for axis in cut}
        ranks = range(layouts[0].ranks if axes else 1)
        return len({tuple(rank // stride % size for size, stride in axes) for rank in ranks})

    operands = kinds([layout for _, layout in call.operands])
    return any(kinds([layout]) < operands for _, layout in call.results)


def _graph(calls: Sequence[PlannedCall]) -> str:
    edges, margin = _edges(calls), _COLUMN - _BOX_WIDTH
    cells = _cells((index for index, call in enumerate(calls) if call.leads), edges)
    corners = {i: (_COLUMN * column + margin, _ROW * row + 1) for i, (row, column) in cells.items()}
    parts = [
        f'<path class="{"moves" if moves else "stays"}" d="{_path(corners[a], corners[b])}"/>'
        for (a, b), moves in edges.items()
    ]
    for index, corner in corners.items():
        call = calls[index]
        lines = call.operator, ", ".join("\u00d7".join(map(str, x)) for x in call.strategy if x)
        place, kind = (*corner, _BOX_WIDTH, _BOX_HEIGHT), "moves" if _combines(call) else "stays"
        parts.append(_box(place, _colour(call.stage or 0), lines, call.location, kind))
    right, bottom = (max((corner[i] for corner in corners.values()), default=0) for i in (0, 1))
    return _svg(right + _BOX_WIDTH + 2, bottom + _BOX_HEIGHT + 2, parts)


def _ranks_text(ranks: Sequence[int]) -> str:
    is_run = ranks[2:] and ranks[-1] - ranks[0] == len(ranks) - 1
    return f"{ranks[0]}\u2013{ranks[-1]}" if is_run else ",".join(map(str, ranks))


def _tiles(layout: Layout, all_ranks: int) -> str:
    """Rows are the pieces of all dimensions but the last, and columns those of the last."""
    holders = defaultdict(list)
    for rank in range(all_ranks):
        if (tile := layout.tile(rank)) is not None:
            holders[tuple((each.start, each.stop) for each in tile)].append(rank)
    columns = layout.pieces[-1]
    width, height = _SIDE / columns, _SIDE * 0.6 * columns / len(holders)
    is_legible = width >= _LEGIBLE_WIDTH and height >= _LEGIBLE_HEIGHT
    parts, kind = [], "stays" if min(width, height) >= _OUTLINED_SIDE else "thin"
    for i, (bounds, ranks) in enumerate(sorted(holders.items())):
        label, room = _ranks_text(ranks), int(width / 7)
        lines = [label if len(label) <= room else f"{ranks[0]},\u2026"] if is_legible else []
        subscript = ", ".join(f"{start}:{stop}" for start, stop in bounds)
        place = 1 + width * (i % columns), 1 + height * (i // columns), width, height
        tooltip = f"[{subscript}] on ranks {label}"
        parts.append(_box(place, _colour(ranks[0]), lines, tooltip, kind))
    if not is_legible:
        parts.append(f'<text x="{_SIDE / 2:g}" y="{_SIDE * 0.3 + 4:g}">{len(holders)} tiles</text>')
    return _svg(_SIDE + 2, _SIDE * 0.6 + 2, parts)


def _figures(planned: Planned, calls: Sequence[PlannedCall]) -> Iterable[str]:
    """One for each layout, with the names of the first few tensors that lie so."""
    names = defaultdict(list)
    for parameter, layout in planned.parameters():
        names[layout].append(parameter.name)
    for call in calls:
        for _, layout in call.results[:1] if call.leads else ():
            names[layout].append(f"result of {call.operator}")
    for layout, repeated in names.items():
        if layout.tile_size > 1:
            each = list(dict.fromkeys(repeated))
            more = f" and {len(each) - 2} more" if each[2:] else ""
            yield (
                f"<figure>{_tiles(layout, layout.ranks * planned.terms.stages)}<figcaption>"
                f"<b>{layout.shape}</b> in {layout.pieces}<br>{escape(', '.join(each[:2]))}{more}"
                "</figcaption></figure>"
            )


def _table(table: Any) -> str:
    def row(tag: str, cells: Iterable[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>\n"

    rows = row("th", table.columns) + "".join(row("td", each) for each in table.rows)
    return f"<h2>{table.title}</h2>\n<table>{rows}</table>\n" if table.rows else ""


def page(planned: Planned, summary: str, tables: Sequence[Any]) -> str:
    """The first table stands above the pictures, and the others below."""
    calls = planned.calls()
    return (
        f'<!DOCTYPE html>\n<html lang="en"><meta charset="utf-8"><title>Plan</title>'
        f"<style>{_STYLE}</style>\n<h1>Plan</h1><p>{escape(summary)}</p>\n{_table(tables[0])}"
        "<h2>Graph</h2><p>The forward operators, with the pieces of each input. Along a red line, "
        "ranks pass tiles on; in a red box, they combine their parts of a result. Each stage has a "
        f"colour.</p>\n{_graph(calls)}\n"
        "<h2>Tiles</h2><p>Point at a tile for the ranks that hold it. The last dimension runs "
        f"across, and the others down.</p>\n{''.join(_figures(planned, calls))}\n"
        f"{''.join(map(_table, tables[1:]))}</html>\n"
    )
