#include "transforms/cuts.h"

#include <algorithm>

namespace porcini {
namespace {

/// The operands that have memory, in the order of `Step::uses`.
template <class Call, class Visit>
void for_each_operand(Call& call, const Visit& visit) {
  int position = 0;
  for (auto* operands : {&call.inputs, &call.results}) {
    for (auto& operand : *operands) {
      if (!operand.is_skipped) visit(operand, position, operands == &call.results);
      ++position;
    }
  }
}

Cut::Share share_of(const Program& program, const Access& access, const TensorType& type,
                    int64_t axis, bool writes) {
  int64_t first = access.offset;
  int64_t last = access.offset;
  for (int64_t other = 0; other < rank_of(type.shape); ++other) {
    const int64_t span = other == axis ? 0 : (type.shape[other] - 1) * access.strides[other];
    (span < 0 ? first : last) += span;
  }
  const int64_t stride = access.strides[axis];
  const int64_t travel = stride * type.shape[axis] * size_of(type.dtype);
  const bool is_piecewise =
      first >= 0 && last < stride && travel == program.slots[access.slot].bytes;
  return {access.slot, writes, travel, is_piecewise, type.dtype};
}

/// Along the outermost axis.
std::vector<Cut> cuts_of(const Program& program, const Kernel& kernel) {
  Cut cut{.extent = kernel.domain[0]};
  for (const Instruction& each : kernel.instructions) {
    if (each.accesses.empty()) continue;
    const bool moves = each.accesses[0].strides[0] != 0;
    if (each.opcode == Opcode::position) {
      if (moves) return {};
      continue;
    }
    if (each.opcode == Opcode::scatter || each.opcode == Opcode::arg_reduce) return {};
    Cut::Share share =
        share_of(program, each.accesses[0], {each.dtype, kernel.domain}, 0, each.writes());
    share.is_piecewise &= each.opcode != Opcode::gather;
    share.fold = each.op;
    if (each.writes() && !share.is_piecewise && (moves || !each.reduces())) return {};
    cut.shares.push_back(share);
  }
  return {cut};
}

std::vector<Cut> cuts_of(const Program& program, const RoutineCall& call) {
  std::vector<Cut> cuts;
  for (const FactorRule::Factor& factor : call.rule.factors) {
    if (factor.reduced != factor.summed || factor.windowed || factor.multiple != 0 ||
        !factor.obstacle.empty()) {
      continue;
    }
    Cut cut{.extent = 1, .dimensions = factor.dimensions};
    bool holds = true;
    for_each_operand(call, [&](const RoutineCall::Operand& operand, int position, bool writes) {
      const auto& [slot, offset, type, strides, is_skipped] = operand;
      const auto own = std::ranges::find(cut.dimensions, position, &FactorRule::Dimension::value);
      if (own == cut.dimensions.end()) {
        cut.shares.push_back({slot, writes, 0, false, type.dtype});
        holds &= !writes || factor.summed;
        return;
      }
      cut.extent = type.shape[own->axis];
      cut.shares.push_back(share_of(program, {slot, offset, strides}, type, own->axis, writes));
      // A part of an operand must be as dense as the routine needs the whole to be.
      Shape part = type.shape;
      part[own->axis] = ceil_div(cut.extent, 2);
      holds &= writes ? cut.shares.back().is_piecewise
                      : !call.routine->input_order(position, part, strides).has_value();
    });
    if (holds) cuts.push_back(std::move(cut));
  }
  return cuts;
}

}  // namespace

std::vector<Cut> cuts_of(const Program& program, const Program::Step& step) {
  return std::visit([&](const auto& work) { return cuts_of(program, work); }, step.work);
}

Program::Step tile_of(Program::Step step, const Cut& cut, int64_t count,
                      const std::vector<int>& slots) {
  auto slot = slots.begin();
  if (auto* call = std::get_if<RoutineCall>(&step.work)) {
    for_each_operand(*call, [&](RoutineCall::Operand& operand, int position, bool /*writes*/) {
      operand.slot = *slot++;
      for (const auto [value, axis] : cut.dimensions) {
        if (value == position) operand.type.shape[axis] /= count;
      }
    });
    return step;
  }
  auto& kernel = std::get<Kernel>(step.work);
  kernel.domain[0] /= count;
  for (Instruction& each : kernel.instructions) {
    if (!each.accesses.empty())
      each.accesses[0].slot = each.opcode == Opcode::position ? 0 : *slot++;
  }
  drop_unit_axes(kernel);
  coalesce(kernel);
  return step;
}

}  // namespace porcini
