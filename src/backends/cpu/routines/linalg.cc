#include "primitives/linalg.h"

// Threads take whole matrices, so that results do not depend on their number.
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <Eigen/QR>
#include <atomic>
#include <cmath>

#include "backends/cpu/routines/routines.h"
#include "backends/cpu/threads.h"

namespace porcini::cpu {
namespace {

using Matrix = Eigen::MatrixXd;
using Matrices = std::vector<Matrix>;
using Stored = Eigen::Map<Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;

/// Fewer elements do not repay a thread.
constexpr int64_t thread_elements = 1 << 10;

/// A row that is out of range swaps with none.
Matrix swapped(const Matrix& rows, Matrix b) {
  for (Eigen::Index i = 0; i < b.rows(); ++i) {
    if (rows(i) >= 1 && rows(i) <= static_cast<double>(b.rows())) {
      b.row(i).swap(b.row(static_cast<Eigen::Index>(rows(i)) - 1));
    }
  }
  return b;
}

Matrix solution(Solve::Form form, const Matrix& a, const Matrix& b) {
  if (a.size() == 0) return Matrix::Zero(a.cols(), b.cols());
  switch (form) {
    case Solve::Form::general: return a.partialPivLu().solve(b);
    case Solve::Form::lower: return a.triangularView<Eigen::Lower>().solve(b);
    case Solve::Form::upper: return a.triangularView<Eigen::Upper>().solve(b);
    case Solve::Form::swaps: return swapped(a, b);
    default: break;
  }
  if (!a.allFinite()) return Matrix::Constant(a.cols(), b.cols(), std::nan(""));
  return a.completeOrthogonalDecomposition().solve(b);
}

Matrix cholesky(const Matrix& a) {
  const Eigen::LLT<Matrix> factors(a);
  if (factors.info() == Eigen::Success) return factors.matrixL();
  return Matrix::Constant(a.rows(), a.cols(), std::nan(""));
}

Matrices determinant(const Matrix& a) {
  const auto one = [](double value) -> Matrix { return Matrix::Constant(1, 1, value); };
  if (a.size() == 0) return {one(1), one(1), one(0)};
  const Eigen::PartialPivLU<Matrix> factors(a);
  const Eigen::ArrayXd pivots = factors.matrixLU().diagonal();
  const auto parity = static_cast<double>(factors.permutationP().determinant());
  return {one(parity * pivots.prod()), one(parity * pivots.sign().prod()),
          one(pivots.abs().log().sum())};
}

/// Runs `compute` for each index of the leading axes.
Runner for_each_matrix(const RoutineCall& call, std::function<Matrices(const Matrices&)> compute) {
  std::vector<Shape> shapes;
  for (const auto* operands : {&call.inputs, &call.results}) {
    for (const RoutineCall::Operand& each : *operands) shapes.push_back(each.type.shape);
  }
  return [shapes, inputs = call.inputs.size(), compute = std::move(compute)](Addresses addresses) {
    const auto stored = [&](size_t operand, int64_t index) {
      const int64_t rows = shapes[operand].end()[-2];
      const int64_t columns = shapes[operand].back();
      return Stored(addresses.at<double>(operand) + index * rows * columns, rows, columns);
    };
    const int64_t count = element_count({shapes[0].begin(), shapes[0].end() - 2});
    std::atomic<bool> lacks_memory = false;
    parallel_for(count, element_count(shapes[0]) / thread_elements,
                 [&](int64_t begin, int64_t end) {
                   try {
                     Matrices given(inputs);
                     for (int64_t index = begin; index < end; ++index) {
                       for (size_t i = 0; i < inputs; ++i) given[i] = stored(i, index);
                       size_t result = inputs;
                       for (const Matrix& each : compute(given)) stored(result++, index) = each;
                     }
                   } catch (const std::bad_alloc&) {
                     lacks_memory = true;
                   }
                 });
    if (lacks_memory) throw std::bad_alloc();
  };
}

}  // namespace

Runner linalg_runner(const RoutineCall& call) {
  if (const auto* solve = call.as<Solve>()) {
    return for_each_matrix(call, [form = solve->form](const Matrices& in) {
      return Matrices{solution(form, in[0], in[1])};
    });
  }
  const auto* factorize = call.as<Factorize>();
  if (factorize == nullptr) return {};
  return for_each_matrix(call, [form = factorize->form](const Matrices& in) {
    return form == Factorize::Form::cholesky ? Matrices{cholesky(in[0])} : determinant(in[0]);
  });
}

}  // namespace porcini::cpu
