#pragma once

#include "primitives/op.h"
#include "primitives/routine.h"

// Steps that ranks take together. They stand only in a rank's own program. Each has one row-major
// input, and works along its axis 0, as the libraries do.

namespace porcini {

/// What it computes is said by two functions: each rank sends a part of its input to each of its
/// targets, and combines the parts that come from its sources.
struct Collective : Routine {
  /// Its members, this rank among them, in the order of their parts. That need not be ascending.
  Ranks group;

  explicit Collective(Ranks group) : group(std::move(group)) {}
  FactorRule factors(const Node& node) const final;

  virtual Ranks targets() const { return group; }
  virtual Ranks sources() const { return group; }
  /// What goes to the target at that position.
  virtual Value part(Value x, size_t /*target*/) const { return x; }
  /// The first result, from one part for each source.
  virtual Value combine(const Values& parts) const = 0;

  /// What a rank sends to others for an input of that type, by the usual ring algorithms.
  virtual int64_t bytes(const TensorType& input) const;
};

inline const Collective* as_collective(const Node& node) {
  return dynamic_cast<const Collective*>(node.primitive.get());
}

/// Folds the inputs with add, multiply, maximum or minimum.
struct AllReduce final : Collective {
  Op op;

  AllReduce(Op op, Ranks group) : Collective(std::move(group)), op(op) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override { return {inputs[0].type()}; }
  Value combine(const Values& parts) const override;
  int64_t bytes(const TensorType& input) const override { return 2 * Collective::bytes(input); }
};

/// Joins the inputs.
struct AllGather final : Collective {
  using Collective::Collective;
  std::string describe() const override;
  Types infer(const Values& inputs) const override;
  Value combine(const Values& parts) const override;
  int64_t bytes(const TensorType& input) const override;
};

/// Member i gets the i-th of as many equal blocks of what `AllReduce` would give.
struct ReduceScatter final : Collective {
  Op op;

  ReduceScatter(Op op, Ranks group) : Collective(std::move(group)), op(op) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override;
  Value part(Value x, size_t target) const override;
  Value combine(const Values& parts) const override;
};

/// Member i gets the i-th block of every input, joined.
struct AllToAll final : Collective {
  using Collective::Collective;
  std::string describe() const override;
  Types infer(const Values& inputs) const override { return {inputs[0].type()}; }
  Value part(Value x, size_t target) const override;
  Value combine(const Values& parts) const override;
};

/// Messages between pairs of ranks, for halos, pipeline stages and irregular redistributions. Its
/// group is this rank alone, which may be its own target too.
///
/// The input is a vector of the parcels that leave, in order, and the first result is one of those
/// that arrive. The second is a bool of no meaning, by which a program can ask for a mere send.
struct Exchange final : Collective {
  struct Parcel {
    int64_t rank;
    /// Elements, one at least.
    int64_t count;
  };

  std::vector<Parcel> sends;
  std::vector<Parcel> receives;
  /// Tells it from the others in its graph, so that two are never merged.
  int site;
  /// The two ends of a parcel must have the same.
  int64_t tag = 0;

  Exchange(int64_t rank, std::vector<Parcel> sends, std::vector<Parcel> receives, int site)
      : Collective({rank}), sends(std::move(sends)), receives(std::move(receives)), site(site) {}
  std::string describe() const override;
  Types infer(const Values& inputs) const override;
  Ranks targets() const override;
  Ranks sources() const override;
  Value part(Value x, size_t target) const override;
  Value combine(const Values& parts) const override;
  int64_t bytes(const TensorType& input) const override;
};

// These work along any axis, whose extent the group's size divides where it is to be split. In a
// group of one they give `x`.

Value all_reduce(Op op, Value x, const Ranks& group);
Value all_gather(Value x, int64_t axis, const Ranks& group);
Value reduce_scatter(Op op, Value x, int64_t axis, const Ranks& group);
Value all_to_all(Value x, int64_t split_axis, int64_t join_axis, const Ranks& group);

}  // namespace porcini
