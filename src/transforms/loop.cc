#include "transforms/loop.h"

#include "core/lists.h"
#include "core/text.h"
#include "ir/rewrite.h"
#include "primitives/pointwise.h"
#include "primitives/views.h"
#include "transforms/gradient.h"

namespace porcini {
namespace {

Values part(const Values& values, int64_t from, int64_t count) {
  return {values.begin() + from, values.begin() + from + count};
}

Values rest(const Values& values, int64_t from) { return {values.begin() + from, values.end()}; }

}  // namespace

std::string Loop::describe() const {
  return text(is_reversed ? "reversed_loop[" : "loop[", carries, ", ", sequences, "] {\n", *body,
              '}');
}

Types Loop::infer(const Values& inputs) const {
  Types types;
  for (const Value output : body->outputs) {
    Shape& shape = types.emplace_back(output.type()).shape;
    if (std::ssize(types) > carries) shape.insert(shape.begin(), inputs[carries].shape()[0]);
  }
  return types;
}

// A loop the other way, which does each turn again and then its gradient. It carries the gradients
// of the carries, and the running sums of the constants'.
std::vector<Gradient> Loop::gradients(const Node& node, const std::vector<bool>& wanted,
                                      const Flow& flow) const {
  const int given = carries + sequences;
  std::vector<int> carried;
  std::vector<int> stacked;
  for (int i = 0; i < std::ssize(wanted); ++i) {
    if (i < carries || wanted[i]) (i < carries || i >= given ? carried : stacked).push_back(i);
  }
  Values starts;
  for (const int i : carried)
    starts.push_back(i < carries ? flow.dy[i] : zeros_like(node.inputs[i]));

  const auto turn_back = [&](const Values& sums, const Values& entries, const Values& constants) {
    const Values inputs = joined({part(entries, 0, given), constants});
    const Values dy = joined({part(sums, 0, carries), rest(entries, given)});
    const size_t first_node = inputs[0].graph().nodes().size();
    const Values outputs = inlined(*body, inputs);
    std::vector<Seed> seeds;
    for (size_t i = 0; i < outputs.size(); ++i) seeds.push_back({outputs[i], dy[i]});
    const Values dx = differentiate(first_node, inputs, seeds);
    Turn turn;
    for (const int i : carried) {
      turn.carries.push_back(i < carries ? dx[i] : sums[turn.carries.size()] + dx[i]);
    }
    for (const int i : stacked) turn.outputs.push_back(dx[i]);
    return turn;
  };
  const Values history = joined({rest(flow.y, std::ssize(flow.y) - carries),
                                 part(node.inputs, carries, sequences), rest(flow.dy, carries)});
  const Turn back = loop(starts, history, rest(node.inputs, given), !is_reversed, turn_back);

  std::vector<Gradient> found(wanted.size());
  for (size_t i = 0; i < carried.size(); ++i) found[carried[i]] = back.carries[i];
  for (size_t i = 0; i < stacked.size(); ++i) found[stacked[i]] = back.outputs[i];
  return found;
}

Turn loop(const Values& carries, const Values& sequences, const Values& constants, bool is_reversed,
          const LoopBody& body) {
  const auto graph = std::make_shared<Graph>();
  const auto stand_ins = [&](const Values& values, int dropped_axes) {
    Values inputs;
    for (const Value x : values) {
      inputs.push_back(
          graph->add_input({x.dtype(), {x.shape().begin() + dropped_axes, x.shape().end()}}));
    }
    return inputs;
  };
  const Values before = stand_ins(carries, 0);
  const Values entries = stand_ins(sequences, 1);
  const Turn turn = body(before, entries, stand_ins(constants, 0));
  graph->outputs = joined({turn.carries, turn.outputs, before});

  const auto count = static_cast<int>(carries.size());
  const Values results = sequences[0]
                             .graph()
                             .add<Loop>(joined({carries, sequences, constants}), graph, count,
                                        static_cast<int>(sequences.size()), is_reversed)
                             .results();
  return {part(results, 0, count), part(results, count, std::ssize(turn.outputs))};
}

}  // namespace porcini
