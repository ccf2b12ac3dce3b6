#pragma once

#include "ir/graph.h"
#include "primitives/op.h"

namespace porcini {

/// A step that every rank of `group` takes together. It stands only in a rank's own program.
struct Collective : Primitive {
  Ranks group;

  explicit Collective(Ranks group) : group(std::move(group)) {}
  FactorRule factors(const Node& node) const final;

  /// What every rank receives, given what each contributes, in the order of `group`.
  virtual Value combine(const Values& contributions) const = 0;
};

struct AllReduce final : Collective {
  Op op;

  AllReduce(Op op, Ranks group) : Collective(std::move(group)), op(op) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override { return {inputs[0].type()}; }
  Value combine(const Values& contributions) const override;
};

struct AllGather final : Collective {
  int64_t axis;

  AllGather(int64_t axis, Ranks group) : Collective(std::move(group)), axis(axis) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override;
  Value combine(const Values& contributions) const override;
};

/// In a group of one, both give `x`.
Value all_reduce(Op op, Value x, const Ranks& group);
Value all_gather(Value x, int64_t axis, const Ranks& group);

}  // namespace porcini
