"""A plan as an HTML page, with pictures of the graph and of the ranks' tiles."""

from collections import Counter, defaultdict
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
svg text { font-size: 11px; text-anchor: middle }
svg rect { stroke: #555 }
svg path { fill: none; stroke: #999 }
svg path.moves { stroke: #c62828; stroke-width: 2 }
"""
_BOX_WIDTH, _BOX_HEIGHT, _COLUMN, _ROW = 230, 34, 250, 56
_SIDE, _LEGIBLE_WIDTH, _LEGIBLE_HEIGHT = 200, 24, 12


def _colour(index: int) -> str:
    return f"hsl({(210 + index * 137) % 360}, 60%, 86%)"


def _svg(width: float, height: float, parts: Iterable[str]) -> str:
    return f'<svg width="{width}" height="{height}">{"".join(parts)}</svg>'


def _box(place: Sequence[float], colour: str, lines: Sequence[str], tooltip: str) -> str:
    x, y, width, height = place
    top = y + height / 2 + 4 - 7 * (len(lines) - 1)
    return (
        f'<g><title>{escape(tooltip)}</title><rect x="{x:g}" y="{y:g}" width="{width:g}" '
        f'height="{height:g}" fill="{colour}"/>'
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


def _graph(calls: Sequence[PlannedCall]) -> str:
    edges = _edges(calls)
    rows = {index: 0 for index, call in enumerate(calls) if call.leads}
    for source, target in edges:
        rows[target] = max(rows[target], rows[source] + 1)
    taken: Counter[int] = Counter()
    corners = {}
    for index, row in rows.items():
        corners[index] = _COLUMN * taken[row] + 60, _ROW * row + 1
        taken[row] += 1

    parts = []
    for (source, target), moves in edges.items():
        (x0, y0), (x1, y1) = corners[source], corners[target]
        if y1 - y0 == _ROW:
            path = f"M{x0 + _BOX_WIDTH / 2},{y0 + _BOX_HEIGHT} L{x1 + _BOX_WIDTH / 2},{y1}"
        elif x0 > x1:
            x0, x1, y1 = x0 + _BOX_WIDTH // 2, x1 + _BOX_WIDTH, y1 + _BOX_HEIGHT // 2
            path = f"M{x0},{y0 + _BOX_HEIGHT} Q{x0},{y1} {x1},{y1}"
        else:  # It goes round the boxes between.
            y0, y1 = y0 + _BOX_HEIGHT // 2, y1 + _BOX_HEIGHT // 2
            bend = min(x0, x1) - min(16 + (y1 - y0) / 12, 72)
            path = f"M{x0},{y0} C{bend},{y0} {bend},{y1} {x1},{y1}"
        parts.append(f'<path class="{"moves" if moves else "stays"}" d="{path}"/>')
    for index, corner in corners.items():
        call = calls[index]
        lines = call.operator, ", ".join("\u00d7".join(map(str, x)) for x in call.strategy if x)
        place = (*corner, _BOX_WIDTH, _BOX_HEIGHT)
        parts.append(_box(place, _colour(call.stage or 0), lines, call.location))
    return _svg(_COLUMN * max(taken.values(), default=0) + 60, _ROW * len(taken), parts)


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
    parts = []
    for i, (bounds, ranks) in enumerate(sorted(holders.items())):
        label, room = _ranks_text(ranks), int(width / 7)
        is_legible = width >= _LEGIBLE_WIDTH and height >= _LEGIBLE_HEIGHT
        lines = [label if len(label) <= room else f"{ranks[0]},\u2026"] if is_legible else []
        subscript = ", ".join(f"{start}:{stop}" for start, stop in bounds)
        place = 1 + width * (i % columns), 1 + height * (i // columns), width, height
        parts.append(_box(place, _colour(ranks[0]), lines, f"[{subscript}] on ranks {label}"))
    return _svg(_SIDE + 2, _SIDE * 0.6 + 2, parts)


def _figures(planned: Planned, calls: Sequence[PlannedCall]) -> Iterable[str]:
    """One for each layout, with the names of the first few tensors that lie so."""
    names = defaultdict(list)
    for parameter, layout in planned.parameters():
        names[layout].append(parameter.name)
    for call in calls:
        for _, layout in call.results[:1] if call.leads else ():
            names[layout].append(f"result of {call.operator}")
    for layout, each in names.items():
        if layout.tile_size > 1:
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
        f"ranks must communicate. Each stage has a colour.</p>\n{_graph(calls)}\n"
        "<h2>Tiles</h2><p>Each tile names the ranks that hold it. The last dimension runs across, "
        f"and the others down.</p>\n{''.join(_figures(planned, calls))}\n"
        f"{''.join(map(_table, tables[1:]))}</html>\n"
    )
