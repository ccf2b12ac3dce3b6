"""A graph for graph networks to sample from, read from a MindRecord file into memory."""

import collections
import enum
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mindspore._reading import Reading
from mindspore._unimplemented import refusal
from mindspore.dataset._checks import Check
from mindspore.dataset._random import generator
from mindspore.dataset._rows import Array
from mindspore.dataset.engine._files import FileName
from mindspore.mindrecord import FileReader

_NONE = -1
_Ids = Sequence[Any] | Array
_check = Check("GraphData")


class SamplingStrategy(enum.IntEnum):
    RANDOM = 0
    EDGE_WEIGHT = 1


class OutputFormat(enum.IntEnum):
    NORMAL = 0
    COO = 1
    CSR = 2


def _table(rows: Iterable[Any]) -> Array:
    return np.array(list(rows), np.int32).squeeze()


def _drawn(pool: Sequence[int], count: int) -> list[int]:
    """None comes twice before all have come once."""
    drawn: list[int] = []
    while pool and len(drawn) < count:
        drawn += generator().sample(pool, min(count - len(drawn), len(pool)))
    return drawn or [_NONE] * count


class _Elements:
    """The nodes, or the edges."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.types: dict[int, int] = {}
        self.by_type: dict[int, list[int]] = {}
        self.features: dict[int, dict[int, Array]] = {}

    def add(self, row: dict[str, Any]) -> None:
        self.types[row["first_id"]] = row["type"]
        self.by_type.setdefault(row["type"], []).append(row["first_id"])
        for number in row[f"{self.kind}_feature_index"].tolist():
            if number >= 0:
                value = row[f"{self.kind}_feature_{number}"].ravel()
                self.features.setdefault(number, {})[row["first_id"]] = value

    def of_type(self, number: int) -> list[int]:
        if number not in self.by_type:
            _check.fail(f"{self.kind}_type", number, f"one of {sorted(self.by_type)}", RuntimeError)
        return self.by_type[number]

    def known(self, ids: _Ids) -> list[int]:
        listed: list[int] = np.ravel(ids).tolist()
        if (unknown := [each for each in listed if each not in self.types]) or not listed:
            _check.fail(f"{self.kind}_list", unknown, f"ids of {self.kind}s", RuntimeError)
        return listed

    def values(self, ids: _Ids, number: int) -> Array:
        if number not in self.features:
            _check.fail("feature_types", number, f"one of {sorted(self.features)}", RuntimeError)
        values = self.features[number]
        zeros = np.zeros_like(next(iter(values.values())))
        rows = [values.get(each, zeros) for each in np.ravel(ids).tolist()]
        return np.reshape(rows, np.shape(ids) + zeros.shape).squeeze()

    def info(self) -> dict[str, Any]:
        return {
            f"{self.kind}_type": sorted(self.by_type),
            f"{self.kind}_num": {key: len(ids) for key, ids in sorted(self.by_type.items())},
            f"{self.kind}_feature_type": sorted(self.features),
        }


class GraphData:
    """Results are int32, with -1 for no node, and have no axes of extent 1."""

    def __init__(
        self,
        dataset_file: FileName,
        num_parallel_workers: int | None = None,
        working_mode: str = "local",
        hostname: str = "127.0.0.1",
        port: int = 50051,
        num_client: int = 1,
        auto_shutdown: bool = True,
    ) -> None:
        if _check.choice("working_mode", working_mode, ("local", "client", "server")) != "local":
            refusal(f"GraphData as a {working_mode}")()
        self._nodes, self._edges = _Elements("node"), _Elements("edge")
        self._ends: dict[int, tuple[int, int]] = {}
        self._weights: dict[int, float] = {}
        self._leaving: dict[tuple[int, int], list[int]] = collections.defaultdict(list)
        with Reading(f"a graph from {dataset_file}"):
            for row in FileReader(_check.file("dataset_file", dataset_file)).get_next():
                (self._nodes if row["attribute"] == "n" else self._edges).add(row)
                if row["attribute"] != "n":
                    self._ends[row["first_id"]] = row["second_id"], row["third_id"]
                    self._weights[row["first_id"]] = row.get("weight", 1)
            for edge, (source, target) in self._ends.items():
                if not {source, target} <= self._nodes.types.keys():
                    raise ValueError(f"edge {edge} joins {source} and {target}; expected two nodes")
                self._leaving[source, self._nodes.types[target]].append(edge)

    def _neighbours(self, node: int, kind: int) -> list[int]:
        self._nodes.of_type(kind)
        return [self._ends[edge][1] for edge in self._leaving.get((node, kind), ())]

    def graph_info(self) -> dict[str, Any]:
        return self._nodes.info() | self._edges.info()

    def get_all_nodes(self, node_type: int) -> Array:
        return _table(self._nodes.of_type(node_type))

    def get_all_edges(self, edge_type: int) -> Array:
        return _table(self._edges.of_type(edge_type))

    def get_nodes_from_edges(self, edge_list: _Ids) -> Array:
        return _table(self._ends[edge] for edge in self._edges.known(edge_list))

    def get_edges_from_nodes(self, node_list: _Ids) -> Array:
        """The first edge from each pair's first node to its second."""

        def edge(source: int, target: int) -> int:
            leaving = self._leaving.get((source, self._nodes.types[target]), ())
            return next((each for each in leaving if self._ends[each][1] == target), _NONE)

        nodes = self._nodes.known(node_list)
        return _table(itertools.starmap(edge, zip(nodes[::2], nodes[1::2], strict=True)))

    def get_node_feature(self, node_list: _Ids, feature_types: Sequence[int]) -> list[Array]:
        """Zeros for a node that lacks the feature."""
        return [self._nodes.values(node_list, each) for each in feature_types]

    def get_edge_feature(self, edge_list: _Ids, feature_types: Sequence[int]) -> list[Array]:
        return [self._edges.values(edge_list, each) for each in feature_types]

    def get_all_neighbors(
        self, node_list: _Ids, neighbor_type: int, output_format: OutputFormat = OutputFormat.NORMAL
    ) -> Any:
        """Rows of a node and its neighbours; as COO, pairs; as CSR, offsets and neighbours."""
        nodes = self._nodes.known(node_list)
        rows = [[node, *self._neighbours(node, neighbor_type)] for node in nodes]
        if output_format == OutputFormat.COO:
            return _table((node, other) for node, *others in rows for other in others)
        if output_format == OutputFormat.CSR:
            offsets = np.cumsum([0, *(len(row) - 1 for row in rows[:-1])], dtype=np.int32)
            return offsets, np.array([other for row in rows for other in row[1:]], np.int32)
        table = np.full((len(rows), max(map(len, rows))), _NONE, np.int32)
        for line, row in zip(table, rows, strict=True):
            line[: len(row)] = row
        return table.squeeze()

    def get_sampled_neighbors(
        self,
        node_list: _Ids,
        neighbor_nums: Sequence[int],
        neighbor_types: Sequence[int],
        strategy: SamplingStrategy = SamplingStrategy.RANDOM,
    ) -> Array:
        """Rows of a node, then some of its neighbours, then some of each of theirs, and so on."""
        counts = [_check.integer("neighbor_nums", each, 1) for each in neighbor_nums]
        kinds = _check.sequence("neighbor_types", list(neighbor_types), len(counts))

        def sample(node: int, count: int, kind: int) -> list[int]:
            pool = self._neighbours(node, kind)
            if strategy == SamplingStrategy.RANDOM or not pool:
                return _drawn(pool, count)
            weights = [self._weights[edge] for edge in self._leaving[node, kind]]
            return generator().choices(pool, weights, k=count)

        def row(node: int) -> list[int]:
            hops = [[node]]
            for count, kind in zip(counts, kinds, strict=True):
                hops.append([other for each in hops[-1] for other in sample(each, count, kind)])
            return list(itertools.chain(*hops))

        return _table(map(row, self._nodes.known(node_list)))

    def get_neg_sampled_neighbors(
        self, node_list: _Ids, neg_neighbor_num: int, neg_neighbor_type: int
    ) -> Array:
        """Rows of a node, and then others that are not its neighbours."""
        count = _check.integer("neg_neighbor_num", neg_neighbor_num, 1)
        pool = self._nodes.of_type(neg_neighbor_type)

        def row(node: int) -> list[int]:
            near = {node, *self._neighbours(node, neg_neighbor_type)}
            enough = generator().sample(pool, min(count + len(near), len(pool)))
            return [node, *_drawn([each for each in enough if each not in near], count)]

        return _table(map(row, self._nodes.known(node_list)))

    random_walk = refusal("GraphData.random_walk")
