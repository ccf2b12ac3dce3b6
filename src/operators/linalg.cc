// Inverses, determinants and linear systems, on the last two axes. Each is computed in float64.

#include "primitives/linalg.h"

#include "operators/families.h"
#include "primitives/products.h"

namespace porcini {
namespace {

using enum Solve::Form;

Value squares(const Call& call, std::string_view name) {
  const Value a = call.tensor(name, dtypes::floats);
  call.require(name, a.rank() >= 2 && a.shape().back() == a.shape().end()[-2], "(..., N, N)");
  return a;
}

Value right_side(const Call& call, std::string_view name, Value a) {
  const Value b = call.tensor(name, {a.dtype()});
  const int64_t rows = a.shape().end()[-2];
  call.require(name, b.rank() >= 2 && b.shape().end()[-2] == rows, text("(..., ", rows, ", K)"));
  return b;
}

Value transposed_if(const Call& call, std::string_view flag, Value a) {
  return call.get<bool>(flag) ? transpose_matrices(a) : a;
}

Value cholesky(Value a) { return factorize(Factorize::Form::cholesky, a)[0]; }

/// Of the matrix whose Cholesky factor is `factor`.
Value solve_factored(const Call& call, Value factor, Value b) {
  const Value left = transposed_if(call, "upper", factor);
  return solve(upper, transpose_matrices(left), solve(lower, left, b));
}

/// An operator of square matrices `x`, whose results get their dtype.
Operator of_squares(std::string_view name, const char* doc, std::vector<Parameter> attributes,
                    Values (*compute)(const Call&, Value), bool returns_tuple = false) {
  return {
      .name = name,
      .doc = doc,
      .attributes = std::move(attributes),
      .inputs = {{"x"}},
      .returns_tuple = returns_tuple,
      .body =
          [compute](const Call& call) {
            const Value x = squares(call, "x");
            Values results = compute(call, x);
            for (Value& result : results) result = cast(result, x.dtype());
            return results;
          },
  };
}

Values inverse_of(const Call& call, Value x) {
  return {invert(general, transposed_if(call, "adjoint", x))};
}

Values determinants(Value x) {
  Values results = factorize(Factorize::Form::determinant, x);
  for (Value& result : results) result = squeeze(result, {x.rank() - 2, x.rank() - 1});
  return results;
}

Values determinant(const Call& /*call*/, Value x) { return {determinants(x)[0]}; }

Values log_determinant(const Call& /*call*/, Value x) {
  const Values all = determinants(x);
  return {all[1], all[2]};
}

Values diagonal_product(const Call& /*call*/, Value x) {
  const int64_t last = x.rank() - 2;
  return {squeeze(reduce(Op::multiply, diagonal(x, last, last + 1), {last}), {last})};
}

Values factor_of(const Call& call, Value x) {
  return {transposed_if(call, "upper", cholesky(transposed_if(call, "upper", x)))};
}

Values inverse_from_factor(const Call& call, Value x) {
  return {solve_factored(call, x, on_diagonal(call.graph(), x.shape().back()))};
}

/// The blocks along the diagonal of a matrix. The last is filled up with the identity.
Value diagonal_blocks(Value x, int64_t size) {
  const int64_t count = ceil_div(x.shape()[0], size);
  const int64_t extent = count * size;
  const Value identity = cast(on_diagonal(x.graph(), extent), x.dtype());
  const Value whole = update_slice(identity, Window::whole(x.shape()), x);
  return transpose(diagonal(reshape(whole, {count, size, count, size}), 0, 2), {2, 0, 1});
}

Values inverse_of_factor(const Call& call, Value x) {
  const int64_t size = call.get<int64_t>("split_dim");
  call.require("split_dim", size == 0 || (size > 0 && x.rank() == 2), "0, or more for one matrix");
  if (size > 0) x = size < x.shape()[0] ? diagonal_blocks(x, size) : expand_dims(x, 0);
  return {invert(lower, cholesky(x))};
}

Values solve_general(const Call& call) {
  const Value a = squares(call, "matrix");
  return {cast(solve(general, transposed_if(call, "adjoint", a), right_side(call, "rhs", a)),
               a.dtype())};
}

Values solve_cholesky(const Call& call) {
  const Value factor = squares(call, "x2");
  return {cast(solve_factored(call, factor, right_side(call, "x1", factor)), factor.dtype())};
}

Values solve_lu(const Call& call) {
  const Value both = squares(call, "lu_data");
  const Value pivots = call.tensor("lu_pivots", dtypes::integers);
  const Shape rows(both.shape().begin(), both.shape().end() - 1);
  call.require("lu_pivots", pivots.shape() == rows, text(rows));
  const Value b = solve(swaps, expand_dims(pivots, pivots.rank()), right_side(call, "x", both));
  const Value left = select(on_diagonal(call.graph(), rows.back()), 1, both);
  return {cast(solve(upper, both, solve(lower, left, b)), both.dtype())};
}

void check_no_regularizer(const Call& call) {
  call.require("l2_regularizer", call.real("l2_regularizer") == 0, "0.0");
}

Values solve_least_squares(const Call& call) {
  const Value a = call.tensor("x", dtypes::floats);
  call.require("x", a.rank() >= 2, "rank 2 or more");
  return {cast(solve(least_squares, a, right_side(call, "a", a)), a.dtype())};
}

}  // namespace

void define_linalg(Registry& registry) {
  const Parameter adjoint{"adjoint", Takes::boolean, false};
  const Parameter is_upper{"upper", Takes::boolean, false};
  registry.insert(
      registry.end(),
      {
          of_squares("MatrixInverse",
                     "The inverse of each matrix, or with `adjoint` of its transpose. That of a "
                     "singular one is not finite.",
                     {adjoint}, inverse_of),
          of_squares("MatrixDeterminant", "The determinant of each matrix.", {}, determinant),
          of_squares("LogMatrixDeterminant",
                     "The sign of each matrix's determinant, and the logarithm of its magnitude.",
                     {}, log_determinant, true),
          of_squares("DetTriangle", "The determinant of each triangular matrix.",
                     {{"fill_mode", Takes::integer, 0}}, diagonal_product),
          of_squares("Cholesky",
                     "The lower triangular L for which L L^T is the symmetric matrix x, or with "
                     "`upper` its transpose. It is NaN unless x is positive definite.",
                     {is_upper}, factor_of),
          of_squares("CholeskyInverse", "The inverse of the matrix whose Cholesky factor is x.",
                     {is_upper}, inverse_from_factor),
          of_squares(
              "CholeskyTrsm",
              "The inverse of the lower Cholesky factor of x. With `split_dim`, that of each "
              "block of that size along its diagonal.",
              {{"split_dim", Takes::integer, 0}}, inverse_of_factor),
      });
  registry.push_back({
      .name = "MatrixSolve",
      .doc = "The y for which `matrix`, or with `adjoint` its transpose, times y is `rhs`.",
      .attributes = {adjoint},
      .inputs = {{"matrix"}, {"rhs"}},
      .body = solve_general,
  });
  registry.push_back({
      .name = "CholeskySolve",
      .doc = "The y for which A y = x1, where x2 is the Cholesky factor of A.",
      .attributes = {is_upper},
      .inputs = {{"x1"}, {"x2"}},
      .body = solve_cholesky,
  });
  registry.push_back({
      .name = "LuSolve",
      .doc =
          "The y for which A y = x, given the LU factors of A and their pivots as LAPACK has them.",
      .inputs = {{"x"}, {"lu_data"}, {"lu_pivots"}},
      .body = solve_lu,
  });
  registry.push_back({
      .name = "Lstsq",
      .doc = "The shortest of the y that bring x y closest to a.",
      .attributes = {{"fast", Takes::boolean, true}, {"l2_regularizer", Takes::real, 0.0}},
      .inputs = {{"x"}, {"a"}},
      .validate = check_no_regularizer,
      .body = solve_least_squares,
  });
}

}  // namespace porcini
