#pragma once

#include <iosfwd>
#include <variant>

#include "core/buffer.h"
#include "core/scalar.h"
#include "ir/graph.h"
#include "transforms/kernel.h"
#include "transforms/routine_call.h"

namespace porcini {

/// A graph as kernels and routines that read and write numbered slots of memory.
struct Program {
  struct Slot {
    int64_t bytes;
    bool is_output = false;
    /// A later kernel writes over what an earlier one wrote, so its writers keep their order.
    bool is_overwritten = false;
    /// Where it lies in the arena, unless it has a buffer of its own.
    std::optional<int64_t> offset = {};
  };

  struct Use {
    int slot;
    bool writes;
  };

  /// A kernel writes the slot `to` over the slot `from`, which nothing reads again.
  struct Handover {
    int from;
    int to;
  };

  struct Step {
    std::variant<Kernel, RoutineCall> work;
    /// The operator calls that it serves.
    std::vector<std::shared_ptr<const Origin>> origins = {};
    /// The slots that need memory from this step on, and those that need none after it.
    std::vector<int> acquire = {};
    std::vector<int> release = {};
    std::vector<Handover> handovers = {};

    bool is_kernel() const { return std::holds_alternative<Kernel>(work); }
    const Kernel& kernel() const { return std::get<Kernel>(work); }
    std::vector<Use> uses() const;
  };

  struct Output {
    int slot;
    int64_t byte_offset;
    std::shared_ptr<const Layout> layout;
  };

  /// The first slots are the graph's inputs.
  int input_count = 0;
  std::vector<Slot> slots;
  /// The block in which the slots with offsets take turns.
  int64_t arena_bytes = 0;
  /// The first numbers are those that each run gives anew.
  std::vector<Scalar> numbers;
  std::vector<Step> steps;
  std::vector<Output> outputs;
  /// Only from this step on may an expiring input be handed over, once the memory of all the steps
  /// that are left has been acquired. So a run that fails has changed none.
  size_t commit = 0;
  /// Computes the last inputs from the steady ones among the others. Its numbers are all its own.
  std::shared_ptr<const Program> prologue;
};

/// What a program is specialised for, besides its graph.
struct Arguments {
  /// Of each input.
  std::vector<Dims> strides = {};
  /// How many numbers each run gives.
  int number_count = 0;
  /// An input whose memory the program may write over.
  std::optional<int> donated = {};
  /// Of each input, whether a run may find that nobody will read it again.
  std::vector<bool> expiring = {};
  /// And whether it seldom changes.
  std::vector<bool> steady = {};
};

/// Runs the passes below, in order.
Program compile_program(const Graph& graph, Arguments arguments, Capabilities capabilities);

/// Leaves only what a back end with these capabilities runs.
std::unique_ptr<Graph> legalize(const Graph& graph, Capabilities capabilities);

/// Computes a gradient only where it comes from a slice's, and so may be other than zero.
std::unique_ptr<Graph> skip_zeros(std::unique_ptr<Graph> graph);

/// Computes only the part of a value that slices read of it, or of what follows from it.
std::unique_ptr<Graph> narrow(std::unique_ptr<Graph> graph);

/// Lets the back end replace routines by better ways to their results.
std::unique_ptr<Graph> specialize(std::unique_ptr<Graph> graph, const std::vector<bool>& steady,
                                  Capabilities capabilities);

/// Computes each reduction and routine once, however often the graph repeats it.
std::unique_ptr<Graph> merge_repeats(const Graph& graph);

/// Lets the back end's routines take on the pointwise work that alone reads their results.
std::unique_ptr<Graph> absorb_pointwise(std::unique_ptr<Graph> graph, Capabilities capabilities);

/// Computes a cheap value again for a reader that comes long after, if its source lasts till then.
std::unique_ptr<Graph> recompute_cheap(std::unique_ptr<Graph> graph);

/// Lays out every value, and makes a step of each node that computes or moves anything.
Program lower(const Graph& graph, const Arguments& arguments);

/// Merges kernels, so that a value passes between them in a register and is stored only if needed.
/// The steps stay as near to the graph's order as that allows.
void fuse(Program& program, Capabilities capabilities);

/// Orders the kernel's axes as in memory, and merges those that every access steps through alike.
void coalesce(Kernel& kernel);
void drop_unit_axes(Kernel& kernel);

/// Fills in when each slot is acquired, handed over and released.
void plan_memory(Program& program, const std::vector<bool>& expiring, Capabilities capabilities);
/// The part of that which gives offsets to the slots, once their lifetimes are known.
void place_in_arena(Program& program);

std::ostream& operator<<(std::ostream& out, const Program& program);

}  // namespace porcini
