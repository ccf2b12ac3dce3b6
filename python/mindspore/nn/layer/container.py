"""Cells that hold a sequence of cells."""

import itertools
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from typing import Any

from mindspore.common._assumptions import Structure
from mindspore.nn.cell import Cell

__all__ = ["CellList", "SequentialCell"]


class _CellSequence(Cell):
    # What the last parent put before the parameters' names.
    _prefix = ""

    def _hold(self, cells: Iterable[Cell], names: Iterable[str] | None = None) -> None:
        """Replaces its children. Without names they are numbered."""
        cells = list(cells)
        for cell in cells:
            if not isinstance(cell, Cell):
                raise TypeError(f"{self.cls_name}: got a {type(cell).__name__}; expected Cells.")
        Structure.note_change()
        self._cells.clear()
        self._cells.update(zip(names or map(str, range(len(cells))), cells, strict=True))
        if self._auto_prefix:
            self.update_parameters_name(self._prefix)

    def update_parameters_name(self, prefix: str = "", recurse: bool = True) -> None:
        self._prefix = prefix
        super().update_parameters_name(prefix, recurse)

    def __len__(self) -> int:
        return len(self._cells)

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Cell]:
        return iter(self._cells.values())

    def __getitem__(self, index: int | slice) -> Cell:
        if not isinstance(index, slice):
            return list(self)[index]
        part = type(self).__new__(type(self))
        Cell.__init__(part, self._auto_prefix)
        part._cells.update(list(self._cells.items())[index])  # The parameters keep their names.
        return part

    def __setitem__(self, index: int, cell: Cell) -> None:
        cells = list(self)
        cells[index] = cell
        self._hold(cells, list(self._cells))

    def __delitem__(self, index: int | slice) -> None:
        cells = list(self)
        del cells[index]
        self._hold(cells)

    def append(self, cell: Cell) -> None:
        name = next(str(n) for n in itertools.count(len(self)) if str(n) not in self._cells)
        self._hold([*self, cell], [*self._cells, name])


class SequentialCell(_CellSequence):
    """Runs its cells one after another. It takes them singly, in a list, or in an OrderedDict."""

    def __init__(self, *args: Any) -> None:
        super().__init__()
        cells = args[0] if len(args) == 1 and not isinstance(args[0], Cell) else args
        if isinstance(cells, OrderedDict):
            self._hold(cells.values(), cells)
        else:
            self._hold(cells)

    @property
    def cell_list(self) -> list[Cell]:
        """A new list of its cells. Assigning one replaces them."""
        return list(self)

    @cell_list.setter
    def cell_list(self, cells: Iterable[Cell]) -> None:
        if (cells := list(cells)) != list(self):
            self._hold(cells)

    def construct(self, input_data: Any) -> Any:
        for cell in self:
            input_data = cell(input_data)
        return input_data


class CellList(_CellSequence):
    """A list whose cells are registered. It cannot be called."""

    def __init__(self, cells: Iterable[Cell] = (), auto_prefix: bool = True) -> None:
        super().__init__(auto_prefix)
        self._hold(cells)

    def insert(self, index: int, cell: Cell) -> None:
        cells = list(self)
        cells.insert(index, cell)
        self._hold(cells)

    def extend(self, cells: Iterable[Cell]) -> "CellList":
        self._hold([*self, *cells])
        return self

    __iadd__ = extend
