#include "primitives/scan.h"

#include <algorithm>
#include <cmath>

#include "backends/cuda/routines/kernels.h"
#include "backends/cuda/source.h"
#include "core/text.h"

namespace porcini::cuda {
namespace {

/// About as many as a large card runs at once.
constexpr int64_t wanted_threads = 1 << 18;
/// With this many lines side by side, a thread for each reads whole sectors of memory.
constexpr int64_t many_columns = 8;
/// Fewer elements for each thread do not repay a second launch.
constexpr int64_t long_share = 128;

/// Its type in scan.cuh.
std::string stretch_name(const RoutineCall& call, Op op) {
  const DType dtype = call.inputs[0].type.dtype;
  const char* type = type_name(dtype);
  if (call.inputs.size() == 2) return text("Recurrence<", type, '>');
  const DType total = op == Op::add && dtype == DType::f32 ? DType::f64 : dtype;
  return text("Running<", type, ", ", fold_name({Opcode::reduce, total, op}), '>');
}

Scanning plan_for(const Scan& scan, const Shape& shape) {
  const auto axis = shape.begin() + scan.axis;
  const int64_t outer = element_count({shape.begin(), axis});
  const int64_t length = *axis;
  const int64_t inner = element_count({axis + 1, shape.end()});
  const int lanes = inner < many_columns && length > warp_threads ? warp_threads : 1;
  // A part starts by joining the totals of all before it, so they must be few beside its length.
  const auto most_parts = static_cast<int64_t>(std::sqrt(static_cast<double>(length * lanes)) / 4);
  const int64_t parts = length <= long_share * lanes
                            ? 1
                            : std::min(ceil_div(wanted_threads, outer * inner * lanes), most_parts);
  const int64_t part_length =
      ceil_div(length, parts * lanes * Scanning::run) * lanes * Scanning::run;
  return {outer,       length, inner, scan.reverse, lanes, ceil_div(length, part_length),
          part_length, false};
}

}  // namespace

Runner scan_runner(const RoutineCall& call, Modules& modules) {
  const auto* scan = call.as<Scan>();
  if (scan == nullptr) return {};
  const auto& [dtype, shape] = call.inputs[0].type;
  const Scanning plan = plan_for(*scan, shape);
  const HandKernel kernel(modules, "scan", "Scanning",
                          text("scan<", type_name(dtype), ", ", stretch_name(call, scan->op), '>'));
  return [=, scratch = call.inputs.size() + 1, &context = modules.context()](Buffers buffers) {
    const int64_t parts = plan.outer * plan.inner * plan.parts;
    std::shared_ptr<Buffer> totals;
    if (plan.parts > 1) {
      totals = context.allocate(parts * fold_bytes);
      buffers.at[scratch] = totals->data();
      Scanning first = plan;
      first.finds_totals = true;
      kernel(parts * plan.lanes, buffers, first);
    }
    kernel(parts * plan.lanes, buffers, plan);
  };
}

}  // namespace porcini::cuda
