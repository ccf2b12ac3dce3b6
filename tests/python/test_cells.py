"""What a cell registers, and how it names it."""

import copy
import pickle
from collections import OrderedDict

import pytest

from mindspore import Parameter, ParameterTuple, Tensor, nn, ops


class Scale(nn.Cell):
    def __init__(self, factor=2.0, name=None):
        super().__init__()
        self.factor = Parameter(factor, name)
        self.multiply = ops.Mul()

    def construct(self, x, offset=0):
        return self.multiply(x, self.factor) + offset


def holding(auto_prefix=True, **members):
    cell = nn.Cell(auto_prefix)
    for name, member in members.items():
        setattr(cell, name, member)
    return cell


def names(cell):
    return [parameter.name for parameter in cell.get_parameters()]


def test_adoption_renames_by_path():
    assert (names(Scale()), names(Scale(name="k"))) == (["factor"], ["k"])
    assert names(holding(a=holding(b=Scale(name="k")))) == ["a.b.factor"]
    assert names(holding(auto_prefix=False, a=Scale(name="k"))) == ["k"]


def test_own_parameters_come_first_and_shared_ones_once():
    shared = Scale()
    net = holding(a=shared, b=shared, own=Parameter(1.0, requires_grad=False), plain=[Scale()])
    assert names(net) == list(net.parameters_dict()) == ["own", "b.factor"]
    assert [path for path, _ in net.cells_and_names()] == ["", "a"]
    assert net.cells() == [shared]
    assert [each.name for each in net.trainable_params()] == ["b.factor"]
    assert [each.name for each in net.untrainable_params()] == ["own"]


def test_the_members_of_a_parameter_tuple_are_registered():
    net = holding(weights=ParameterTuple([Parameter(1.0), Parameter(2.0, "k")]))
    assert names(net) == ["weights.0", "k"]
    with pytest.raises(ValueError, match="two parameters are named 'k'"):
        net.more = ParameterTuple([Parameter(3.0, "k")])
    del net.more
    net.weights = ParameterTuple([Parameter(4.0, "k")])
    assert [(each.name, float(each)) for each in net.get_parameters()] == [("k", 4)]


def test_assigning_a_tensor_to_a_parameter_sets_its_data():
    net = Scale()
    factor = net.factor
    net.factor = Tensor(5.0)
    assert (net.factor is factor, float(factor)) == (True, 5)
    with pytest.raises(TypeError, match="expected a Parameter"):
        net.factor = "five"


def test_removing_members():
    net = holding(a=Scale(), b=Scale(), c=Parameter(1.0))
    net.a = None
    del net.c
    assert (names(net), net.a, hasattr(net, "c")) == (["b.factor"], None, False)


def test_flags():
    net = holding(child=Scale())
    assert (net.training, net.phase) == (False, "train")
    assert net.set_train().child.training
    assert (net.set_train(False).phase, net.child.phase, net.child.training) == (
        "predict",
        "train",
        False,
    )
    assert not hasattr(net.add_flags(near=True).child, "near")
    assert net.add_flags_recursive(far=True).child.far


@pytest.mark.usefixtures("mode")
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_duplicate_of_a_cell_that_has_run_has_its_own_parameters(duplicate):
    net = nn.SequentialCell(Scale())
    assert float(net(Tensor(1.0))) == 2
    twin = duplicate(net)
    twin[0].factor = 3.0
    assert (float(net(Tensor(1.0))), float(twin(Tensor(1.0))), names(twin)) == (2, 3, ["0.factor"])


@pytest.mark.usefixtures("mode")
def test_keyword_arguments():
    assert float(Scale()(offset=Tensor(1.0), x=Tensor(3.0))) == 7


@pytest.mark.usefixtures("mode")
def test_sequential_cell():
    net = nn.SequentialCell([Scale(2.0), Scale(3.0)])
    net.append(Scale(5.0))
    assert [float(part(Tensor(1.0))) for part in (net, net[1:], net[-1])] == [30, 15, 5]
    assert names(net) == ["0.factor", "1.factor", "2.factor"]
    assert names(nn.SequentialCell(OrderedDict(first=Scale()))) == ["first.factor"]


def test_appending_never_replaces_a_named_cell():
    net = nn.SequentialCell(Scale(2.0), Scale(3.0))[1:]
    net.append(Scale(5.0))
    assert [float(cell.factor) for cell in net] == [3, 5]


def test_cell_list_renames_as_it_changes():
    net = holding(layers=nn.CellList([Scale(1.0)]))
    net.layers.insert(0, Scale(2.0))
    net.layers += [Scale(3.0), Scale(4.0)]
    del net.layers[1]
    net.layers[2] = Scale(5.0)
    factors = {name: float(value) for name, value in net.parameters_dict().items()}
    assert factors == {"layers.0.factor": 2, "layers.1.factor": 3, "layers.2.factor": 5}
    with pytest.raises(NotImplementedError, match="CellList does not define construct"):
        net.layers(Tensor(1))
    with pytest.raises(TypeError, match="expected Cells"):
        net.layers.append(ops.Neg())


def test_printing():
    assert repr(nn.SequentialCell(Scale())) == "SequentialCell<\n  (0): Scale<>\n  >"


def test_a_tuples_member_is_no_attribute():
    cell = nn.Cell()
    cell.weights = ParameterTuple([Parameter(5.0, "eps")])
    cell.eps = 1e-8
    assert (cell.eps, float(cell.weights[0])) == (1e-8, 5.0)
    assert [name for name, _ in cell.parameters_and_names()] == ["eps"]
