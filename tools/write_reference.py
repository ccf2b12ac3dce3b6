"""Writes docs/operators.md and docs/api from the code. With --check, says if they are stale."""

import sys
from pathlib import Path

from reference import modules, operators

DOCS = Path(__file__).parents[1] / "docs"

if __name__ == "__main__":
    pages = {DOCS / "api" / name: text for name, text in modules.pages().items()}
    for path, text in {DOCS / "operators.md": operators.page(), **pages}.items():
        if sys.argv[1:] != ["--check"]:
            path.write_text(text)
        elif path.read_text() != text:
            sys.exit(f"{path} is out of date. `make format` writes it again.")
