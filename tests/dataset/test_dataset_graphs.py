"""`GraphData`, on users 1 and 2, items 3 to 5, and the edges 1-3, 1-4 and 2-4."""

import pytest

import mindspore.dataset as ds
from mindspore.mindrecord import FileWriter

NUMBERS = ("first_id", "second_id", "third_id", "type")
VECTORS = ("node_feature_index", "edge_feature_index", "node_feature_1")


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    writer = FileWriter(path := tmp_path_factory.mktemp("graph") / "data")
    writer.add_schema(
        {"attribute": {"type": "string"}, "weight": {"type": "float32"}}
        | {name: {"type": "int64"} for name in NUMBERS}
        | {name: {"type": "int32", "shape": [-1]} for name in VECTORS}
    )
    nodes = [
        ("n", 1, i, 0, 0, int(i > 2), [1 if i < 5 else -1], [-1], [i, -i]) for i in range(1, 6)
    ]
    edges = [
        ("e", i, i, *ends, 0, [-1], [-1], [0]) for i, ends in enumerate([(1, 3), (1, 4), (2, 4)])
    ]
    names = ("attribute", "weight", *NUMBERS, *VECTORS)
    writer.write_raw_data([dict(zip(names, row, strict=True)) for row in nodes + edges])
    writer.commit()
    return ds.GraphData(path)


@pytest.mark.parametrize(
    ("method", "arguments", "expected"),
    [
        ("get_all_nodes", [1], [3, 4, 5]),
        ("get_all_edges", [0], [0, 1, 2]),
        ("get_nodes_from_edges", [[2, 0]], [[2, 4], [1, 3]]),
        ("get_edges_from_nodes", [[(1, 4), (2, 3)]], [1, -1]),
        ("get_all_neighbors", [[1, 2], 1], [[1, 3, 4], [2, 4, -1]]),
        ("get_all_neighbors", [[1, 2], 1, ds.OutputFormat.COO], [[1, 3], [1, 4], [2, 4]]),
        ("get_sampled_neighbors", [[2, 3], [2, 1], [1, 0]], [[2, 4, 4, -1, -1], [3, *[-1] * 4]]),
        ("get_sampled_neighbors", [[1], [3], [1], ds.SamplingStrategy.EDGE_WEIGHT], [1, 4, 4, 4]),
        ("get_neg_sampled_neighbors", [[1], 2, 1], [1, 5, 5]),
    ],
)
def test_queries(graph, method, arguments, expected):
    assert getattr(graph, method)(*arguments).tolist() == expected


def test_features_and_counts(graph):
    assert graph.get_node_feature([2, 5, -1], [1])[0].tolist() == [[2, -2], [0, 0], [0, 0]]
    assert graph.graph_info()["node_num"] == {0: 2, 1: 3}
    with pytest.raises(RuntimeError, match=r"'node_list' is \[9\]"):
        graph.get_all_neighbors([1, 9], 1)
