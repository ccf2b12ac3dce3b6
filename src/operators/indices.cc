#include "operators/indices.h"

#include <limits>

#include "operators/families.h"
#include "primitives/scan.h"

namespace porcini {

Value index_input(const Call& call, std::string_view name) {
  return cast(call.tensor(name, dtypes::integers), DType::i64);
}

Value wrapped(Value indices, int64_t extent) {
  return select(less(indices, 0), indices + extent, indices);
}

Value flat_index(const Values& coordinates, const Shape& extents) {
  Value flat = coordinates[0];
  if (coordinates.size() == 1) return flat;
  const auto is_inside = [&](size_t i) {
    return less(cast(coordinates[i], DType::u64), extents[i]);
  };
  Value inside = is_inside(0);
  for (size_t i = 1; i < coordinates.size(); ++i) {
    flat = flat * extents[i] + coordinates[i];
    inside = inside & is_inside(i);
  }
  return select(inside, flat, -1);
}

// Each element aims at the number of true ones before it. The last to aim at a place is true.
Value true_positions(Value mask, int64_t count) {
  const Value ones = cast(reshape(mask, {mask.size()}), counting_dtype(mask.size()));
  return scatter(full(mask.graph(), {DType::i64, {count}}, 0), 0,
                 cumulative(Op::add, ones, 0) - ones, iota(mask.graph(), mask.size()));
}

Value merge_front(Value x, int64_t count) {
  Shape shape{element_count({x.shape().begin(), x.shape().begin() + count})};
  shape.insert(shape.end(), x.shape().begin() + count, x.shape().end());
  return reshape(x, shape);
}

Points::Points(const Call& call, std::string_view name, const Shape& shape) {
  const Value given = index_input(call, name);
  call.require(
      name, given.rank() > 0 && given.shape().back() <= rank_of(shape),
      text("at most ", rank_of(shape), " coordinates along its last axis, for the shape ", shape));
  depth = given.shape().back();
  selected = splice(given.shape(), given.rank() - 1, {});
  indices = depth == 0 ? full(call.graph(), {DType::i64, selected}, 0)
                       : flat_index(unstack(given, given.rank() - 1), shape);
  selected.insert(selected.end(), shape.begin() + depth, shape.end());
}

Value Points::read(Value x) const { return gather(merge_front(x, depth), 0, indices); }

Value Points::write(Value x, Value updates, std::optional<Op> fold) const {
  return reshape(scatter(merge_front(x, depth), 0, indices, updates, fold), x.shape());
}

Window reach_along(const Call& call, std::string_view name, const Shape& shape, int64_t axis) {
  const Shape& given = call.tensor(name).shape();
  Window window = Window::whole(shape);
  bool fits = given.size() == shape.size();
  for (int64_t i = 0; fits && i < rank_of(shape); ++i) {
    if (i != axis) window.shape[i] = given[i];
    fits = window.shape[i] <= shape[i];
  }
  call.require(name, fits, text("one within ", shape, " on every axis but ", axis));
  return window;
}

Value shaped_input(const Call& call, std::string_view name, const Shape& shape) {
  call.expect_shape(name, {shape.begin(), shape.end()});
  return call.tensor(name);
}

Value ranked_input(const Call& call, std::string_view name, int64_t least_rank) {
  const Value x = call.tensor(name);
  call.require(name, x.rank() >= least_rank, text("rank ", least_rank, " or more"));
  return x;
}

int64_t count_input(const Call& call, std::string_view name, int64_t least) {
  const int64_t count = call.get<int64_t>(name);
  call.require(name, count >= least, text(least, " or more"));
  return count;
}

Margins margins_input(const Call& call, std::string_view name, int64_t rank) {
  Margins margins;
  for (const auto& [before, after] : call.pairs(name)) {
    call.require(name, before >= 0 && after >= 0, "counts of 0 or more");
    margins.before.push_back(before);
    margins.after.push_back(after);
  }
  call.require(name, rank_of(margins.before) == rank, text(rank, " pairs"));
  return margins;
}

Window within_margins(const Call& call, std::string_view name, const Margins& margins,
                      const Shape& shape) {
  Tile kept{margins.before, shape};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    call.require(name, margins.before[axis] <= shape[axis] - margins.after[axis],
                 text("margins within the shape ", shape));
    kept.shape[axis] -= margins.before[axis] + margins.after[axis];
  }
  return Window::of(kept);
}

Values moved_back(const Call& call, std::string_view name, const Shape& shape,
                  Value (*move)(const Call&, Value)) {
  const Value dy = call.tensor(name, dtypes::ordered);
  const DType dtype = dtypes::floats.has(dy.dtype()) ? dy.dtype() : DType::f64;
  const Values dx = gradient_through([&](const Values& x) { return Values{move(call, x[0])}; },
                                     {full(call.graph(), {dtype, shape}, 0)}, {cast(dy, dtype)});
  return {cast(dx[0], dy.dtype())};
}

Scalar finite_identity(Op op, DType dtype) {
  const bool is_least = op == Op::maximum;
  if (dtypes::floats.has(dtype)) {
    double greatest = std::numeric_limits<double>::max();
    if (dtype == DType::f32) greatest = std::numeric_limits<float>::max();
    if (dtype == DType::bf16) greatest = 0x1.fep127;
    if (dtype == DType::f16) greatest = 0x1.ffcp15;
    return is_least ? -greatest : greatest;
  }
  const bool is_signed = dtypes::signed_integers.has(dtype);
  const uint64_t greatest = ~uint64_t{0} >> (64 - 8 * size_of(dtype) + (is_signed ? 1 : 0));
  if (!is_least) return greatest;
  return is_signed ? -static_cast<int64_t>(greatest) - 1 : 0;
}

}  // namespace porcini
