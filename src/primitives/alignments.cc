#include "primitives/alignments.h"

#include "core/error.h"
#include "core/text.h"
#include "primitives/special.h"
#include "primitives/views.h"

namespace porcini {
namespace {

Gradient scaled_slope(const Node& node, size_t input, const Flow& flow, int64_t sequence_axis) {
  if (input != 0) return std::nullopt;
  const Value dy = flow.dy[0];
  return last_derivative(flow.y[1], node.inputs[0]) *
         reshape(dy, splice(Shape(flow.y[1].rank(), 1), sequence_axis, dy.shape()));
}

}  // namespace

Value last_derivative(Value slope, Value x) {
  return with_slope(slope, x, [](Value, Value) -> Value {
    fail(ErrorKind::not_implemented, "the second derivative of this loss is not implemented.");
  });
}

std::string Ctc::describe() const {
  return text("ctc[blank ", options.blank, options.collapses_labels ? ", collapsing" : "",
              options.merges_frames ? ", merging" : "", ", too long ",
              static_cast<int>(options.too_long), ']');
}

Types Ctc::infer(const Values& inputs) const {
  const auto& [dtype, shape] = inputs[0].type();
  return {{dtype, {shape[1]}}, {dtype, shape}, {dtype, {shape[1], shape[0], options.states}}};
}

Gradient Ctc::gradient(const Node& node, size_t input, const Flow& flow) const {
  return scaled_slope(node, input, flow, 1);
}

Types Transducer::infer(const Values& inputs) const {
  return {{inputs[0].dtype(), inputs[1].shape()}, inputs[0].type()};
}

Gradient Transducer::gradient(const Node& node, size_t input, const Flow& flow) const {
  return scaled_slope(node, input, flow, 0);
}

}  // namespace porcini
