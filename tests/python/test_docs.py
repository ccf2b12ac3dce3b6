"""The manual's programs run, and print what their comments say. Its links lead somewhere."""

import re
from pathlib import Path

import pytest
from support import output_of

TESTS = Path(__file__).parent
ROOT = TESTS.parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]

# What a page's programs take for granted. Those of the other pages stand alone.
GIVEN = {
    "architecture.md": """
import torch
from mindspore import ops
from table.row import in_torch, row, values""",
    "checkpoints.md": "from readers_own import net",
    "cuda-libraries.md": """
from mindspore import context, ops
from readers_own import images as k, images as q, images as v, sens as bias, sens as scale""",
    "datasets.md": "import readers_own; readers_own.write_mnist('fashion-mnist')",
    "functions.md": "from mindspore.ops.function._forwarding import function_of",
    "gradients.md": """
from mindspore import ops
from readers_own import images as x, labels as y, loss_net as net, sens""",
    "model.md": "from readers_own import images, loss_fn, net, optimizer, test_data, train_data",
    "profiling.md": "import mindspore; from readers_own import images as x, labels, step",
    "programs.md": "from mindspore import ops",
    "ranks.md": "from readers_own import loss_fn as loss, make_dataset, net, optimizer",
    "sharding.md": "from readers_own import anchors, boxes",
}


def name_of(page):
    return str(page.relative_to(ROOT))


def programs_of(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", list(filter(programs_of, PAGES)), ids=name_of)
def test_a_pages_programs_run_in_turn(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    setting = f"import sys; sys.path.append({str(TESTS)!r})", GIVEN.get(page.name, "")
    program = "\n".join([*setting, *programs_of(page)])
    # A comment that starts with a word in lower case describes the output, and does not quote it.
    quoted = re.findall(r"print\(.*\)  # (?![a-z]+ )(.*)", program)
    lines = iter(output_of(program).splitlines())
    assert [line for line in quoted if line not in lines] == []


def anchors_of(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)
