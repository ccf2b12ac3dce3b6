#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/strides.h"
#include "primitives/collectives.h"
#include "primitives/movement.h"
#include "primitives/pointwise.h"
#include "primitives/reductions.h"
#include "transforms/program.h"

namespace porcini {
namespace {

/// A value that is the same at every point is computed anew in each kernel that reads it, if that
/// takes at most this many instructions.
constexpr int inline_limit = 24;

/// Where a value lies.
struct Place {
  int slot;
  Addressing at;
  /// It has its slot to itself, and the program may write there.
  bool owned = false;
  /// It lies nowhere: each element is its own offset.
  bool is_position = false;
};

/// The access that repeats a tensor of `shape` over the kernel's domain.
Access spread(const Kernel& kernel, const Place& place, const Shape& shape) {
  return {place.slot, place.at.offset,
          broadcast_strides(shape, place.at.strides, rank_of(kernel.domain))};
}

class Lowering {
 public:
  Lowering(const Graph& graph, const Arguments& arguments)
      : uses_(count_uses(graph)), places_(graph), inline_cost_(graph) {
    program_.numbers.resize(arguments.number_count, false);
    for (const Value input : graph.inputs()) {
      const int slot = program_.input_count++;
      program_.slots.push_back({input.type().bytes()});
      places_[input] = Place{slot, {0, arguments.strides[slot]}, arguments.donated == slot};
    }
    for (const Node& node : graph.nodes()) {
      if (node.as<Input>() != nullptr || !is_used(node, uses_)) continue;
      origin_ = node.origin;
      inline_cost_[node.result()] = cost_inline(node);
      if (!is_inline(node.result())) lower_node(node);
    }
    for (const Value output : graph.outputs) add_output(output);
  }

  Program take() { return std::move(program_); }

 private:
  bool is_inline(Value value) const { return inline_cost_[value] > 0; }

  /// Zero unless the node's result is to be computed where it is read.
  int cost_inline(const Node& node) const {
    if (node.as<Number>() != nullptr) return 1;
    if (as_view(node) != nullptr) {
      if (!is_inline(node.inputs[0])) return 0;
    } else if (node.as<Pointwise>() == nullptr) {
      return 0;
    }
    int cost = 1;
    for (const Value input : node.inputs) {
      if (!is_inline(input) && input.size() != 1) return 0;
      cost += std::max(inline_cost_[input], 1);
    }
    return cost <= inline_limit ? cost : 0;
  }

  void lower_node(const Node& node) {
    const Value result = node.result();
    if (const View* view = as_view(node)) {
      places_[result] = lower_view(*view, node.inputs[0]);
    } else if (node.as<Pointwise>() != nullptr) {
      places_[result] = lower_pointwise(node);
    } else if (const auto* iota = node.as<Iota>()) {
      places_[result] = Place{allocate({DType::i64, {0}}, {0}).slot, {0, iota->steps}, false, true};
    } else if (as_routine(node) != nullptr) {
      lower_routine(node);
    } else if (node.as<Copy>() != nullptr) {
      places_[result] = copy(node.inputs[0], first_axes(result.rank()));
    } else if (const auto* reduce = node.as<Reduce>()) {
      lower_reduction(node, Opcode::reduce, reduce->op);
    } else if (const auto* arg_reduce = node.as<ArgReduce>()) {
      lower_reduction(node, Opcode::arg_reduce, arg_reduce->op);
    } else if (const auto* join = node.as<Concatenate>()) {
      places_[result] = lower_concatenate(node, join->axis);
    } else if (const auto* update = node.as<UpdateSlice>()) {
      places_[result] = lower_update(node, update->window);
    } else if (const auto* gather = node.as<Gather>()) {
      places_[result] = lower_gather(node, gather->axis);
    } else if (const auto* scatter = node.as<Scatter>()) {
      places_[result] = lower_scatter(node, *scatter);
    } else {
      fail(ErrorKind::not_implemented, node.primitive->describe(), " has no kernel.");
    }
  }

  Place lower_view(const View& view, Value x) {
    Place base = places_[x] ? *places_[x] : place(x);
    if (!view.locate(x.shape(), base.at)) base = copy(x, first_axes(x.rank()));
    // The only reader of `x` inherits its memory, if it shows the same elements in the same order.
    const bool inherits = base.owned && uses_[x] == 1 && typeid(view) == typeid(Reshape);
    return {base.slot, *view.locate(x.shape(), base.at), inherits, base.is_position};
  }

  Place lower_pointwise(const Node& node) {
    const Value result = node.result();
    // An order that something chose comes first, so an optimizer's state takes its gradient's.
    const Dims plain = first_axes(result.rank());
    const auto model = std::ranges::find_if(
        node.inputs, [&](Value x) { return x.shape() == result.shape() && order_of(x) != plain; });
    Place to = allocate(result.type(), model == node.inputs.end() ? plain : order_of(*model));
    Kernel kernel{result.shape()};
    const int value = compute(kernel, node);
    store(std::move(kernel), value, to);
    return to;
  }

  void lower_routine(const Node& node) {
    RoutineCall call{std::static_pointer_cast<const Routine>(node.primitive), {}, {}};
    if (call.routine->runs_on_tiles()) call.rule = node.primitive->factors(node);
    const auto operand = [](Value value, const Place& home) {
      return RoutineCall::Operand{home.slot, home.at.offset, value.type(), home.at.strides};
    };
    for (const Value x : node.inputs) {
      const auto order =
          call.routine->input_order(call.inputs.size(), x.shape(), place(x).at.strides);
      if (order) places_[x] = copy(x, *order);  // Its next reader may well want the same.
      call.inputs.push_back(operand(x, place(x)));
    }
    const Values results = node.results();
    for (const Value y : results) {
      places_[y] = allocate(y.type(), call.routine->result_order(y.rank()));
      call.results.push_back(operand(y, *places_[y]));
      call.results.back().is_skipped = uses_[y] == 0 && call.routine->skips_result(y.index);
    }
    if (as_collective(node) != nullptr) {
      // All write one more result, of no elements, and so every rank keeps them in their order.
      if (!turn_) turn_ = allocate({DType::boolean, {0}}, {0}).slot;
      call.results.push_back({*turn_, 0, {DType::boolean, {0}}, {1}});
    }
    if (std::ranges::any_of(results, &Value::size)) add_step({std::move(call)});
  }

  void lower_reduction(const Node& node, Opcode opcode, Op op) {
    const Value x = node.inputs[0];
    Kernel kernel{x.shape()};
    Instruction fold{opcode, x.dtype(), op, {read(kernel, x)}};
    for (const Value result : node.results()) {
      places_[result] = allocate(result.type(), order_of(x));
      fold.accesses.push_back(spread(kernel, *places_[result], result.shape()));
    }
    emit(std::move(kernel), std::move(fold));
  }

  Place lower_concatenate(const Node& node, int64_t axis) {
    const Value widest = *std::ranges::max_element(node.inputs, {}, &Value::size);
    Place whole = allocate(node.result().type(), order_of(widest));
    Place to = whole;
    for (const Value part : node.inputs) {
      copy(part, to);
      to.at.offset += part.shape()[axis] * whole.at.strides[axis];
    }
    return whole;
  }

  Place lower_update(const Node& node, const Window& window) {
    Place whole = writable(node.inputs[0]);
    copy(node.inputs[1], {whole.slot, window.locate(whole.at)});
    return whole;
  }

  Place lower_gather(const Node& node, int64_t axis) {
    const Value result = node.result();
    Kernel kernel{result.shape()};
    const Value table = node.inputs[0];
    const int value =
        kernel.add(indexed(kernel, Opcode::gather, table, place(table), axis, node.inputs[1]));
    Place to = allocate(result.type(), order_of(result.rank() == table.rank() ? table : result));
    store(std::move(kernel), value, to);
    return to;
  }

  Place lower_scatter(const Node& node, const Scatter& scatter) {
    const Value table = node.inputs[0];
    const Value updates = node.inputs[2];
    if (!places_[table]) places_[table] = copy(table, order_of(updates));
    Place whole = writable(table);
    Kernel kernel{updates.shape()};
    Instruction write =
        indexed(kernel, Opcode::scatter, table, whole, scatter.axis, node.inputs[1]);
    write.op = scatter.fold.value_or(Op::cast);
    write.args.insert(write.args.begin(), read(kernel, updates));
    emit(std::move(kernel), std::move(write));
    return whole;
  }

  /// An instruction that reaches `table` at `indices`, which have the rank of the domain.
  Instruction indexed(Kernel& kernel, Opcode opcode, Value table, const Place& home, int64_t axis,
                      Value indices) {
    const Dims strides = splice(home.at.strides, axis, Dims(indices.rank() - table.rank() + 1, 0));
    return {.opcode = opcode,
            .dtype = table.dtype(),
            .args = {read(kernel, indices)},
            .accesses = {{home.slot, home.at.offset, strides}},
            .indexed = {table.shape()[axis], home.at.strides[axis]}};
  }

  /// An output stays a view if its elements are packed; one with gaps or repeats is copied.
  void add_output(Value value) {
    origin_ = value.node->origin;
    Place home = place(value);
    if (!is_packed(value.shape(), home.at.strides)) home = copy(value, order_of(value));
    program_.slots[home.slot].is_output = true;
    const int64_t offset = value.size() == 0 ? 0 : home.at.offset * size_of(value.dtype());
    program_.outputs.push_back(
        {home.slot, offset, std::make_shared<Layout>(Layout{value.type(), home.at.strides})});
  }

  bool has_order(Value x) const {
    return places_[x] && !places_[x]->is_position &&
           is_unrepeated(x.shape(), places_[x]->at.strides);
  }

  /// A result follows its input's order in memory, so that channels-last stays channels-last.
  Dims order_of(Value x) const {
    return has_order(x) ? memory_order(x.shape(), places_[x]->at.strides) : first_axes(x.rank());
  }

  Place allocate(const TensorType& type, const Dims& order) {
    program_.slots.push_back({type.bytes()});
    const int slot = static_cast<int>(program_.slots.size()) - 1;
    return {slot, {0, packed_strides(type.shape, order)}, true};
  }

  /// In memory.
  const Place& place(Value x) {
    if (!places_[x] || places_[x]->is_position) places_[x] = copy(x, first_axes(x.rank()));
    return *places_[x];
  }

  /// Memory that holds `x` and may be overwritten: its own, if nothing else reads it.
  Place writable(Value x) {
    Place home = place(x);
    if (!home.owned || uses_[x] > 1) home = copy(x, order_of(x));
    program_.slots[home.slot].is_overwritten = true;
    return home;
  }

  Place copy(Value x, const Dims& order) {
    Place to = allocate(x.type(), order);
    copy(x, to);
    return to;
  }

  void copy(Value x, const Place& to) {
    Kernel kernel{x.shape()};
    const int value = read(kernel, x);
    store(std::move(kernel), value, to);
  }

  /// The instruction that yields `x`, repeated over the kernel's domain.
  int read(Kernel& kernel, Value x) {
    if (is_inline(x)) return compute(kernel, *x.node);
    return load(kernel, x.dtype(), *places_[x], spread(kernel, *places_[x], x.shape()));
  }

  int load(Kernel& kernel, DType dtype, const Place& home, Access from) {
    if (!home.is_position)
      return kernel.add({Opcode::load, dtype, Op::cast, {}, {std::move(from)}});
    const int64_t first = std::exchange(from.offset, 0);
    const int position = kernel.add({Opcode::position, dtype, Op::cast, {}, {std::move(from)}});
    if (first == 0) return position;
    const int offset = kernel.add(
        {.opcode = Opcode::number, .dtype = dtype, .number = position_of(Number(first))});
    return kernel.add({Opcode::apply, dtype, Op::add, {position, offset}});
  }

  int compute(Kernel& kernel, const Node& node) {
    const DType dtype = node.result().dtype();
    if (const auto* number = node.as<Number>()) {
      return kernel.add({.opcode = Opcode::number, .dtype = dtype, .number = position_of(*number)});
    }
    const auto* operation = node.as<Pointwise>();
    if (operation == nullptr) return read(kernel, node.inputs[0]);  // A view of an inline value.
    Instruction apply{Opcode::apply, dtype, operation->op};
    for (const Value input : node.inputs) apply.args.push_back(read(kernel, input));
    return kernel.add(std::move(apply));
  }

  /// Equal literals keep separate positions, so that a kernel's code never depends on their values.
  int position_of(const Number& number) {
    if (number.argument) return *number.argument;
    program_.numbers.push_back(number.value);
    return static_cast<int>(program_.numbers.size()) - 1;
  }

  void store(Kernel kernel, int value, const Place& to) {
    const DType dtype = kernel.instructions[value].dtype;
    Access access{to.slot, to.at.offset, to.at.strides};
    emit(std::move(kernel), {Opcode::store, dtype, Op::cast, {value}, {std::move(access)}});
  }

  void emit(Kernel kernel, Instruction write) {
    if (element_count(kernel.domain) == 0) return;
    kernel.instructions.push_back(std::move(write));
    drop_unit_axes(kernel);
    add_step({std::move(kernel)});
  }

  void add_step(Program::Step step) {
    if (origin_) step.origins.push_back(origin_);
    program_.steps.push_back(std::move(step));
  }

  ValueMap<int> uses_;
  ValueMap<std::optional<Place>> places_;
  ValueMap<int> inline_cost_;
  std::shared_ptr<const Origin> origin_;
  std::optional<int> turn_;
  Program program_;
};

}  // namespace

Program lower(const Graph& graph, const Arguments& arguments) {
  return Lowering(graph, arguments).take();
}

}  // namespace porcini
