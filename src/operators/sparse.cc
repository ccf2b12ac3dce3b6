// Operators on the parts of sparse tensors. An index out of range is skipped.

#include "operators/families.h"
#include "operators/indices.h"
#include "primitives/scan.h"

namespace porcini {
namespace {

Values to_dense(const Call& call) {
  call.expect_shape("values", {"N"});
  const Value values = call.tensor("values");
  const Value zeros = full(call.graph(), {values.dtype(), call.integers("sparse_shape")}, 0);
  call.expect_shape("indices", {values.size(), zeros.rank()});
  return {Points(call, "indices", zeros.shape()).write(zeros, values, {})};
}

Shape matrix_shape(const Call& call) {
  Shape shape = call.integers("sparse_shape");
  call.require("sparse_shape", shape.size() == 2 && shape[0] >= 0 && shape[1] >= 0, "two extents");
  return shape;
}

Value conjugate(Value x) { return compose("Conj", {}, {x})[0]; }

Values times_dense(const Call& call) {
  call.expect_shape("values", {"N"});
  call.expect_shape("dense", {"K", "M"});
  Value values = call.tensor("values", dtypes::numbers);
  Value dense = call.tensor("dense", {values.dtype()});
  call.expect_shape("indices", {values.size(), 2});
  const Values at = unstack(index_input(call, "indices"), 1);
  const Shape shape = matrix_shape(call);
  const int rows = call.get<bool>("adjoint_st") ? 1 : 0;
  if (rows == 1) values = conjugate(values);
  if (call.get<bool>("adjoint_dt")) dense = conjugate(transpose(dense, {1, 0}));
  call.require("dense", dense.shape()[0] == shape[1 - rows],
               text("one that multiplies the sparse shape ", shape));

  const Value terms = expand_dims(widen(values), 1) * widen(gather(dense, 0, at[1 - rows]));
  const Value zeros = full(call.graph(), {terms.dtype(), {shape[rows], dense.shape()[1]}}, 0);
  return {cast(scatter(zeros, 0, at[rows], terms, Op::add), values.dtype())};
}

/// For each of 0 to `count` - 1, how many of `marks` are at most that.
Value count_up_to(Value marks, int64_t count) {
  const Value zeros = full(marks.graph(), {DType::i64, {count}}, 0);
  return cumulative(Op::add,
                    scatter(zeros, 0, marks, number(marks.graph(), 1, DType::i64), Op::add), 0);
}

Value rows_of(const Call& call, int64_t entries) {
  call.expect_shape("indptr", {"N"});
  return count_up_to(index_input(call, "indptr"), entries) - 1;
}

Values expand_rows(const Call& call) {
  return {cast(rows_of(call, count_input(call, "nnz")), call.tensor("indptr").dtype())};
}

Values compress_rows(const Call& call) {
  call.expect_shape("row_indices", {"N"});
  const int64_t height = count_input(call, "height");
  check_size({DType::i64, {height}});
  const Value ends = count_up_to(index_input(call, "row_indices"), height);
  return {cast(pad(ends, {1}, {0}, 0), call.tensor("row_indices").dtype())};
}

Values gather_entries(const Call& call) {
  call.expect_shape("indices", {"N"});
  const Value columns = index_input(call, "indices");
  const Shape shape = matrix_shape(call);
  const Value dense = call.tensor("dense");
  call.require("dense", broadcast_shapes(dense.shape(), shape) == shape,
               text("one that broadcasts to ", shape));
  Shape own = dense.shape();
  own.insert(own.begin(), 2 - own.size(), 1);
  Values at{rows_of(call, columns.size()), columns};
  for (size_t axis = 0; axis < 2; ++axis) {
    if (own[axis] == 1) at[axis] = zeros_like(columns);
  }
  return {gather(reshape(dense, {dense.size()}), 0, flat_index(at, own))};
}

}  // namespace

void define_sparse(Registry& registry) {
  const Parameter shape{"sparse_shape", Takes::integers};
  registry.push_back({
      .name = "SparseToDense",
      .doc = "Zeros of `sparse_shape`, with `values[i]` at the coordinates `indices[i]`.",
      .inputs = {{"indices"}, {"values"}, shape},
      .body = to_dense,
  });
  registry.push_back({
      .name = "SparseTensorDenseMatmul",
      .doc = "The sparse matrix times `dense`, or with the adjoint of either in its place.",
      .attributes = {{"adjoint_st", Takes::boolean, false}, {"adjoint_dt", Takes::boolean, false}},
      .inputs = {{"indices"}, {"values"}, shape, {"dense"}},
      .body = times_dense,
  });
  registry.push_back({
      .name = "CSR2COO",
      .doc = "The row of each of `nnz` entries, from where each row starts.",
      .inputs = {{"indptr"}, {"nnz", Takes::integer}},
      .body = expand_rows,
  });
  registry.push_back({
      .name = "COO2CSR",
      .doc =
          "Where each of `height` rows starts, and the last ends, from the entries' sorted rows.",
      .inputs = {{"row_indices"}, {"height", Takes::integer}},
      .body = compress_rows,
  });
  registry.push_back({
      .name = "CSRGather",
      .doc =
          "The elements of `dense`, broadcast to `sparse_shape`, where a CSR matrix has entries.",
      .inputs = {{"indptr"}, {"indices"}, {"dense"}, shape},
      .body = gather_entries,
  });
}

}  // namespace porcini
