"""Draws the table of whole networks in docs/performance.md, as docs/speed.svg."""

import itertools
from pathlib import Path

import matplotlib.pyplot as plt
from models import PEERS

DOCS = Path(__file__).parents[1] / "docs"
COLOURS = dict(
    zip(
        ("Porcini", *PEERS),
        ("#a0471e", "#4477aa", "#66ccee", "#228833", "#ccbb44", "#999999"),
        strict=True,
    )
)


def first_table(page: Path) -> list[dict[str, str]]:
    lines = itertools.dropwhile(lambda line: line[:1] != "|", page.read_text().splitlines())
    heads, _, *rows = (
        [cell.strip() for cell in line.strip("|").split("|")]
        for line in itertools.takewhile(bool, lines)
    )
    return [dict(zip(["work", *heads[1:]], row, strict=True)) for row in rows]


def main() -> None:
    rows = first_table(DOCS / "performance.md")
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "porcini"}
    figure, axes = plt.subplots(figsize=(8, len(rows)), layout="constrained")
    legend = {}
    for place, row in enumerate(rows):
        names = [name for name in COLOURS if row.get(name)]
        bars = axes.barh(
            [place + 0.14 * (i - (len(names) - 1) / 2) for i in range(len(names))],
            [float(row["PyTorch"]) / float(row[name]) for name in names],
            0.13,
            color=[COLOURS[name] for name in names],
        )
        axes.bar_label(bars, fmt="%.2f", padding=2, fontsize=8)
        legend |= dict(zip(names, bars, strict=True))
    axes.set_yticks(range(len(rows)), [row["work"].replace(", ", "\n") for row in rows])
    axes.set_xlabel("speed, as a multiple of PyTorch eager's")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(legend.values(), legend.keys(), loc="lower right", frameon=False)
    figure.savefig(DOCS / "speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
