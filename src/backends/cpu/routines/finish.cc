#include "backends/cpu/routines/finish.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/text.h"
#include "primitives/pointwise.h"
#include "primitives/views.h"

namespace porcini::cpu {
namespace {

/// `x` as a vector, if it broadcasts to `result` and varies along `axis` alone.
std::optional<Value> per_channel(Value x, Value result, int64_t axis) {
  const int64_t own_axis = axis - (result.rank() - x.rank());
  if (x.size() != (own_axis < 0 ? 1 : x.shape()[own_axis])) return std::nullopt;
  return broadcast_to(reshape(x, {x.size()}), {result.shape()[axis]});
}

std::optional<float> literal(Value x) {
  if (!is_op(x, Op::cast)) return std::nullopt;
  const auto* number = x.node->inputs[0].node->as<Number>();
  if (number == nullptr || number->argument) return std::nullopt;
  const Scalar& value = number->value;
  if (value.dtype() == DType::i64) return static_cast<float>(value.as<int64_t>());
  if (value.dtype() == DType::f64) return static_cast<float>(value.as<double>());
  return std::nullopt;
}

}  // namespace

std::string FinishPlan::describe() const {
  return text(has_scale_ ? ", scaled" : "", has_shift_ ? ", shifted" : "",
              has_addend_ ? ", added to" : "",
              bounds_.has_low() ? text(", at least ", bounds_.low) : "",
              bounds_.has_high() ? text(", at most ", bounds_.high) : "");
}

Finish FinishPlan::at(std::span<std::byte* const> inputs) const {
  auto next = inputs.begin();
  const auto take = [&](bool has) {
    return has ? reinterpret_cast<const float*>(*next++) : nullptr;
  };
  return {take(has_scale_), take(has_shift_), take(has_addend_), bounds_.low, bounds_.high};
}

bool FinishPlan::absorb_bound(Op op, Value other) {
  const std::optional<float> bound = literal(other);
  if (!bound || std::isnan(*bound) || bounds_.has_high()) return false;
  if (op == Op::minimum) {
    bounds_.high = *bound;
  } else {
    bounds_.low = std::max(bounds_.low, *bound);
  }
  return true;
}

bool FinishPlan::absorb(Op op, Value result, int64_t channel_axis, Value other, Values& inputs) {
  if (op == Op::maximum || op == Op::minimum) return absorb_bound(op, other);
  if (has_addend_ || bounds_.has_low() || bounds_.has_high()) return false;
  if (op != Op::add && op != Op::subtract && op != Op::multiply) return false;
  std::optional<Value> vector = per_channel(other, result, channel_axis);
  if (!vector) {
    has_addend_ = op == Op::add && other.shape() == result.shape();
    if (has_addend_) inputs.push_back(other);
    return has_addend_;
  }
  if (op == Op::multiply) {
    const auto shift = inputs.end() - (has_shift_ ? 1 : 0);
    if (has_shift_) *shift = *shift * *vector;
    if (std::exchange(has_scale_, true)) {
      shift[-1] = shift[-1] * *vector;
    } else {
      inputs.insert(shift, *vector);
    }
    return true;
  }
  if (op == Op::subtract) vector = -*vector;
  if (std::exchange(has_shift_, true)) {
    inputs.back() = inputs.back() + *vector;
  } else {
    inputs.push_back(*vector);
  }
  return true;
}

}  // namespace porcini::cpu
