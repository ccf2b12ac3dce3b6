#include "transforms/parts.h"

#include <algorithm>
#include <numeric>

#include "core/strides.h"
#include "primitives/pointwise.h"
#include "primitives/products.h"
#include "primitives/reductions.h"
#include "primitives/statistics.h"

namespace porcini {
namespace {

template <class... Primitives>
bool is_one_of(const Node& node) {
  return (... || (node.as<Primitives>() != nullptr));
}

/// The same elements in the shape `to`, if they are a window there too.
std::optional<Window> reshaped(const Window& part, const Shape& from, const Shape& to) {
  const auto [offset, strides] = part.locate({0, row_major_strides(from)});
  struct Run {
    int64_t count;
    int64_t stride;
  };
  std::vector<Run> runs;  // The innermost is last.
  for (size_t axis = 0; axis < from.size(); ++axis) {
    const Run run{part.shape[axis], strides[axis]};
    if (run.count == 1) continue;
    if (!runs.empty() && runs.back().stride == run.count * run.stride) {
      runs.back() = {runs.back().count * run.count, run.stride};
    } else {
      runs.push_back(run);
    }
  }
  Window found = Window::whole(Shape(to.size(), 1));
  int64_t unit = 1;
  for (size_t axis = to.size(); axis-- > 0; unit *= to[axis]) {
    found.start[axis] = offset / unit % to[axis];
    if (runs.empty() || runs.back().stride >= unit * to[axis]) continue;
    const auto [count, stride] = runs.back();
    if (stride % unit != 0) return std::nullopt;
    const int64_t step = stride / unit;
    const int64_t fit = std::min(count, ceil_div(to[axis] - found.start[axis], step));
    found.shape[axis] = fit;
    found.step[axis] = step;
    runs.pop_back();
    if (fit == count) continue;
    if (fit * step != to[axis] || count % fit != 0) return std::nullopt;
    runs.push_back({count / fit, unit * to[axis]});
  }
  return runs.empty() ? std::optional(hull(found, found)) : std::nullopt;
}

}  // namespace

Window hull(const Window& a, const Window& b) {
  Window both = a;
  for (size_t axis = 0; axis < a.shape.size(); ++axis) {
    int64_t step = a.start[axis] - b.start[axis];
    int64_t least = a.start[axis];
    int64_t greatest = least;
    for (const Window* each : {&a, &b}) {
      const int64_t last = each->start[axis] + (each->shape[axis] - 1) * each->step[axis];
      least = std::min({least, each->start[axis], last});
      greatest = std::max({greatest, each->start[axis], last});
      step = std::gcd(step, each->shape[axis] > 1 ? each->step[axis] : 0);
    }
    both.start[axis] = least;
    both.step[axis] = std::max<int64_t>(step, 1);
    both.shape[axis] = (greatest - least) / both.step[axis] + 1;
  }
  return both;
}

Window within(const Window& part, const Window& outer) {
  Window found = part;
  for (size_t axis = 0; axis < part.shape.size(); ++axis) {
    found.start[axis] = (part.start[axis] - outer.start[axis]) / outer.step[axis];
    found.step[axis] = part.shape[axis] > 1 ? part.step[axis] / outer.step[axis] : 1;
  }
  return found;
}

Window through(const Window& part, const Window& outer) {
  Window found = part;
  for (size_t axis = 0; axis < part.shape.size(); ++axis) {
    found.start[axis] = outer.start[axis] + part.start[axis] * outer.step[axis];
    found.step[axis] = part.shape[axis] > 1 ? part.step[axis] * outer.step[axis] : 1;
  }
  return found;
}

std::optional<std::vector<Window>> tied_parts(const Node& node, size_t position,
                                              const Window& part) {
  // These do the same to an entry wherever it lies.
  if (!is_one_of<Pointwise, Reduce, MatMul, Softmax, Reshape, Transpose, Broadcast, Barrier>(
          node) ||
      !std::ranges::all_of(node.inputs, &Value::size) || node.result().size() == 0) {
    return std::nullopt;
  }
  std::vector<Window> parts;
  for (const Value input : node.inputs) parts.push_back(Window::whole(input.shape()));
  parts.push_back(Window::whole(node.result().shape()));
  if (node.as<Reshape>() != nullptr) {
    const auto other = reshaped(part, parts[position].shape, parts[1 - position].shape);
    if (!other) return std::nullopt;
    parts[position] = part;
    parts[1 - position] = *other;
    return parts;
  }
  for (const FactorRule::Factor& factor : node.primitive->factors(node).factors) {
    const auto own = std::ranges::find(factor.dimensions, static_cast<int>(position),
                                       &FactorRule::Dimension::value);
    if (own == factor.dimensions.end() || (factor.reduced && !factor.summed)) continue;
    for (const auto [value, axis] : factor.dimensions) {
      for (const auto field : {&Window::start, &Window::shape, &Window::step})
        (parts[value].*field)[axis] = (part.*field)[own->axis];
    }
  }
  return parts;
}

Value on_parts(const Node& node, const Values& inputs, const Window& part) {
  const Share alone{.inputs = {}, .result = {part.start, part.shape}, .peers = {0}};
  return node.primitive->on_tiles(inputs[0].graph(), node, inputs, alone)[0];
}

}  // namespace porcini
