#include "primitives/scan.h"

#include "core/error.h"
#include "primitives/movement.h"

namespace porcini {

std::string Scan::describe() const {
  return text("scan[", info(op).name, ", axis ", axis, reverse ? ", reverse]" : "]");
}

FactorRule Scan::factors(const Node& node) const {
  const int values = static_cast<int>(node.inputs.size()) + 1;
  FactorRule rule = FactorRule::aligned(values, node.result().rank());
  rule.factors[axis].obstacle = "each entry along it depends on those before";
  return rule;
}

Gradient Scan::gradient(const Node& node, size_t input, const Flow& flow) const {
  const Value x = node.inputs[0];
  const Value y = flow.y[0];
  // The whole gradient of each result, which passes `weights` of it on to the one before.
  const auto carried = [&](Value weights) {
    const Values inputs{flow.dy[0], preceding(weights, axis, !reverse, 0)};
    return x.graph().add<Scan>(inputs, Op::add, axis, !reverse).result();
  };
  if (node.inputs.size() == 2) {
    const Value total = carried(node.inputs[1]);
    return input == 0 ? total : total * preceding(y, axis, reverse, 0);
  }
  if (op == Op::add) return cumulative(Op::add, flow.dy[0], axis, !reverse);
  if (op == Op::multiply) return carried(x) * preceding(y, axis, reverse, 1);
  const Value is_best = equal(x, y) | is_nan(x);  // Of equal bests, the latest gets it.
  return select(is_best, carried(cast(equal(is_best, false), x.dtype())), 0);
}

Value cumulative(Op op, Value x, int64_t axis, bool reverse) {
  if (!info(op).operands.has(x.dtype())) {
    fail(ErrorKind::type, "the input is ", x.dtype(), "; expected ", info(op).operands, '.');
  }
  return cast(x.graph().add<Scan>({widen(x)}, op, axis, reverse).result(), x.dtype());
}

Value preceding(Value x, int64_t axis, bool reverse, Scalar fill) {
  if (x.size() == 0) return x;
  const Dims none(x.rank(), 0);
  const int64_t step = reverse ? -1 : 1;
  return pad(x, splice(none, axis, {step}), splice(none, axis, {-step}), fill);
}

}  // namespace porcini
