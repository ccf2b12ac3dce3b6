// Operators on the diagonals and the triangles of matrices, which lie along the last two axes.

#include <algorithm>
#include <span>

#include "operators/families.h"
#include "operators/indices.h"

namespace porcini {
namespace {

/// Keeps the diagonals from `low` to `high`. The main one is 0, and those above it are positive.
Value band(Value x, int64_t low, int64_t high) {
  const int64_t rows = x.shape().end()[-2];
  const int64_t columns = x.shape().back();
  const DType dtype = counting_dtype(rows + columns);
  const Value column = cast(iota(x.graph(), columns), dtype);
  const auto edge = [&](int64_t diagonal) {
    const Value crossings = iota(x.graph(), rows) + std::clamp(diagonal, -rows, columns);
    return expand_dims(cast(crossings, dtype), 1);
  };
  if (low > -rows) x = select(less_equal(edge(low), column), x, 0);
  return high < columns ? select(less_equal(column, edge(high)), x, 0) : x;
}

/// Matrices as rows, and the window of their main diagonals in those.
struct Flattened {
  explicit Flattened(Value matrices) : shape(matrices.shape()) {
    const int64_t axis = matrices.rank() - 2;
    const Shape batch = splice(shape, axis + 1, {});
    rows = reshape(matrices, splice(batch, axis, {shape[axis] * shape.back()}));
    window = Window::along(rows.shape(), axis, 0, std::min(shape[axis], shape.back()));
    window.step[axis] = shape.back() + 1;
  }

  Value diagonal() const { return slice(rows, window); }
  Value with_diagonal(Value values) const {
    return reshape(update_slice(rows, window, values), shape);
  }

  Shape shape;
  Value rows;
  Window window;
};

Values eye(const Call& call) {
  const TensorType type{call.get<DType>("t"), {count_input(call, "n"), count_input(call, "m")}};
  return {
      Flattened(full(call.graph(), type, 0)).with_diagonal(number(call.graph(), 1, type.dtype))};
}

Values diag(const Call& call) {
  const Value x = ranked_input(call, "input_x", 1);
  const Flattened zeros(full(call.graph(), {x.dtype(), {x.size(), x.size()}}, 0));
  Shape shape = x.shape();
  shape.insert(shape.end(), x.shape().begin(), x.shape().end());
  return {reshape(zeros.with_diagonal(reshape(x, {x.size()})), shape)};
}

Values diag_part(const Call& call) {
  const Value x = ranked_input(call, "input_x", 2);
  const Shape half(x.shape().begin(), x.shape().begin() + x.rank() / 2);
  call.require("input_x", std::ranges::equal(half, std::span(x.shape()).subspan(half.size())),
               "two equal halves");
  const int64_t count = element_count(half);
  return {reshape(Flattened(reshape(x, {count, count})).diagonal(), half)};
}

Value assist(const Call& call) {
  ranked_input(call, "assist", 2);
  return call.tensor("assist", {call.tensor("x").dtype()});
}

Values matrix_diag(const Call& call) {
  const Value x = ranked_input(call, "x", 1);
  return {broadcast_to(expand_dims(x, x.rank() - 1), assist(call).shape()) * assist(call)};
}

Values matrix_diag_part(const Call& call) {
  const Value weights = assist(call);
  return {Flattened(shaped_input(call, "x", weights.shape())).diagonal() *
          Flattened(weights).diagonal()};
}

Values matrix_set_diag(const Call& call) {
  const Flattened x(shaped_input(call, "x", assist(call).shape()));
  shaped_input(call, "diagonal", x.window.shape);
  return {x.with_diagonal(call.tensor("diagonal", {x.rows.dtype()}))};
}

Values band_part(const Call& call) {
  const Value x = ranked_input(call, "x", 2);
  const auto width = [&](const char* name) {
    return call.get<int64_t>(name) < 0 ? INT64_MAX : call.get<int64_t>(name);
  };
  return {band(x, -width("lower"), width("upper"))};
}

Operator triangle(std::string_view name, bool is_lower) {
  return {
      .name = name,
      .doc = text("Zeroes each matrix ", is_lower ? "above" : "below",
                  " that `diagonal`. The main one is 0, and those above it are positive."),
      .attributes = {{"diagonal", Takes::integer, 0}},
      .inputs = {{"x"}},
      .body = [is_lower](const Call& call) -> Values {
        const Value x = ranked_input(call, "x", 2);
        const int64_t diagonal = call.get<int64_t>("diagonal");
        return {is_lower ? band(x, INT64_MIN, diagonal) : band(x, diagonal, INT64_MAX)};
      },
  };
}

}  // namespace

void define_diagonals(Registry& registry) {
  registry.push_back({
      .name = "Eye",
      .doc = "An `n` by `m` matrix of dtype `t`, with ones on its diagonal and zeros elsewhere.",
      .inputs = {{"n", Takes::integer}, {"m", Takes::integer}, {"t", Takes::dtype}},
      .body = eye,
  });
  registry.push_back({
      .name = "Diag",
      .doc = "Zeros of the input's shape twice over, with `input_x[i]` at each `[i, i]`.",
      .inputs = {{"input_x"}},
      .body = diag,
  });
  registry.push_back({
      .name = "DiagPart",
      .doc = "The elements `input_x[i, i]`, where i ranges over half of the axes.",
      .inputs = {{"input_x"}},
      .body = diag_part,
  });
  registry.push_back({
      .name = "MatrixDiag",
      .doc = "Scales column j of `assist` by `x[..., j]`: a diagonal matrix, if that is an eye.",
      .inputs = {{"x"}, {"assist"}},
      .body = matrix_diag,
  });
  registry.push_back({
      .name = "MatrixDiagPart",
      .doc = "The diagonal of each matrix in `x * assist`.",
      .inputs = {{"x"}, {"assist"}},
      .body = matrix_diag_part,
  });
  registry.push_back({
      .name = "MatrixSetDiag",
      .doc = "A copy of `x` with that `diagonal` in each matrix. `assist` is an eye of its type.",
      .inputs = {{"x"}, {"diagonal"}, {"assist"}},
      .body = matrix_set_diag,
  });
  registry.push_back({
      .name = "MatrixBandPart",
      .doc = "Keeps the main diagonal of each matrix, `lower` diagonals below it and `upper` above "
             "it, and zeroes the rest. A negative count keeps them all.",
      .inputs = {{"x"}, {"lower", Takes::integer}, {"upper", Takes::integer}},
      .body = band_part,
  });
  registry.push_back(triangle("Tril", true));
  registry.push_back(triangle("Triu", false));
}

}  // namespace porcini
