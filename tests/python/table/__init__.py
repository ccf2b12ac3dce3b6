"""Every operator, with the code that it must agree with.

Each module here but `row` is a family, named like its file in src/operators, and has a list `ROWS`.
"""

import importlib
import pkgutil

FAMILIES = {}
# A family that cannot be imported fails one test, and leaves the others to run.
BROKEN = {}

for _module in pkgutil.iter_modules(__path__):
    if _module.name != "row" and not _module.name.startswith("_"):
        try:
            FAMILIES[_module.name] = importlib.import_module(f"{__name__}.{_module.name}").ROWS
        except Exception as error:
            BROKEN[_module.name] = error

TABLE = [row for rows in FAMILIES.values() for row in rows]
