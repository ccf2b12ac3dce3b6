#pragma once

#include <iosfwd>
#include <vector>

#include "ir/graph.h"
#include "primitives/op.h"

namespace porcini {

/// Which element of a slot belongs to each point of a kernel's domain:
/// `offset + sum(point[d] * strides[d])`, in elements. A stride may be zero or negative.
struct Access {
  int slot;
  int64_t offset;
  Dims strides;

  bool operator==(const Access&) const = default;
};

/// One more axis of an access, whose coordinate is computed rather than looped over.
struct IndexedAxis {
  int64_t extent = 0;
  int64_t stride = 0;

  bool operator==(const IndexedAxis&) const = default;
};

enum class Opcode : uint8_t {
  // These yield a value for each point.

  /// Reads `accesses[0]`.
  load,
  /// Where `accesses[0]` would read, as an int64. Its offset is 0, and its slot has no memory.
  position,
  /// The run-time number at `number`.
  number,
  /// `op` of `args`. Half precision reaches only `select`, and `cast` to or from float32. Bools
  /// are bytes of 0 or 1, so they are computed as uint8; nothing is cast to bool.
  apply,
  /// Reads `accesses[0]`, at the int64 `args[0]` along `indexed`; zero where that is out of range.
  gather,

  // These write. The value is `args[0]`.

  /// Writes it to `accesses[0]`.
  store,
  /// Writes it to `accesses[0]`, at the int64 `args[1]` along `indexed`, unless that is out of
  /// range. Along the axis where the access has stride 0, the last point wins; or, unless `op` is
  /// cast, the points are folded with it into what is there, in order.
  scatter,
  /// Folds it with `op` (add, multiply, maximum or minimum) along the axes where `accesses[0]` has
  /// stride 0. The result fills its slot. The dtype is never a half.
  reduce,
  /// As `reduce` with maximum or minimum, along one axis at most. `accesses[1]`, which has the same
  /// strides, gets the int32 position of the first best element. A NaN is better than any number.
  arg_reduce,
};

struct Instruction {
  Opcode opcode;
  /// Of the value that it yields or writes.
  DType dtype;
  Op op = Op::cast;
  /// Positions of earlier instructions.
  std::vector<int> args = {};
  std::vector<Access> accesses = {};
  int number = 0;
  IndexedAxis indexed = {};
  /// A store whose slot may have the memory of one that a load reads, point for point. All that
  /// reads that load leads to the stored value, so it is over by then.
  bool is_in_place = false;

  bool writes() const { return opcode >= Opcode::store; }
  bool reduces() const { return opcode >= Opcode::reduce; }
  bool operator==(const Instruction&) const = default;
};

/// A kernel program: straight-line code that runs at every point of a domain.
///
/// A back end gets it with its axes merged as far as they can be, and ordered as in memory,
/// outermost first. It then has at least one axis and one point, and extent 1 only in the domain
/// (1,). It never reads a slot that it writes, and a scatter is the only write of its kernel.
struct Kernel {
  Shape domain;
  std::vector<Instruction> instructions = {};

  /// Bounds on what is fused, so that a kernel's arguments and registers stay few.
  static constexpr int max_accesses = 32;
  static constexpr int max_instructions = 192;

  /// Appends `instruction`, unless an equal one is there already. Returns its position.
  int add(Instruction instruction);

  /// What a run must read and write, and its arithmetic.
  int64_t bytes() const;
  int64_t operations() const;
};

/// What a back end's kernels can do, beyond what all must.
struct Capabilities {
  /// It has kernels for the patterns among the ops; otherwise their definitions replace them.
  bool patterns = false;
  /// The reductions of one kernel may run along different axes.
  bool mixed_reductions = false;
  /// It heeds `is_in_place`.
  bool in_place = false;
  /// The values that a run needs only for a while share one block of memory.
  bool arena = false;
  /// It runs `Tiled` routines.
  bool tiles = false;
  /// Cheap values are computed again, rather than kept for a long time.
  bool recomputes = false;
  /// The entries that nothing reads are left out, and so are the zeros of their gradients.
  bool narrows = false;
  /// It has a library for the routines that have definitions; otherwise those replace them.
  bool library = false;
  /// Gives a better way to the one result of a routine, from its `inputs` in a new graph, if there
  /// is one. It is told whether the last input is steady (see steady.h).
  std::optional<Value> (*specialize)(const Node& node, const Values& inputs,
                                     bool is_last_steady) = nullptr;
  /// Gives `op` of `inputs` from the routine behind `inputs[which]`, if that can do both at once.
  std::optional<Value> (*absorb)(Op op, const Values& inputs, size_t which) = nullptr;
  /// Comes before `library` and the definition: gives the results of a node that has one by the
  /// back end's own routines, from its `inputs` in a new graph. Half precision arrives as it is.
  std::optional<Values> (*adopt)(const Node& node, const Values& inputs) = nullptr;
};

std::ostream& operator<<(std::ostream& out, const Kernel& kernel);

}  // namespace porcini
