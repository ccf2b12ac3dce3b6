#pragma once

#include <iosfwd>

#include "core/buffer.h"
#include "core/scalar.h"
#include "ir/graph.h"
#include "transforms/kernel.h"

namespace porcini {

/// A graph as kernels that read and write numbered slots of memory.
struct Program {
  struct Slot {
    int64_t bytes;
    bool is_output = false;
    /// A later kernel writes over what an earlier one wrote, so its writers keep their order.
    bool is_overwritten = false;
    /// No kernel writes it: it holds the int64s from 0 up.
    bool is_iota = false;
  };

  struct Step {
    Kernel kernel;
    /// The slots that need memory from this step on, and those that need none after it.
    std::vector<int> acquire = {};
    std::vector<int> release = {};
  };

  struct Output {
    int slot;
    int64_t byte_offset;
    std::shared_ptr<const Layout> layout;
  };

  /// The first slots are the graph's inputs.
  int input_count = 0;
  std::vector<Slot> slots;
  /// The first numbers are those that each run gives anew.
  std::vector<Scalar> numbers;
  std::vector<Step> steps;
  std::vector<Output> outputs;
};

/// What a program is specialised for, besides its graph.
struct Arguments {
  /// Of each input.
  std::vector<Dims> strides;
  /// How many numbers each run gives.
  int number_count = 0;
  /// An input whose memory the program may write over.
  std::optional<int> donated = {};
};

/// Runs the passes below, in order.
Program compile_program(const Graph& graph, const Arguments& arguments, Capabilities capabilities);

/// Leaves only what a back end with these capabilities runs.
std::unique_ptr<Graph> legalize(const Graph& graph, Capabilities capabilities);

/// Lays out every value, and makes a kernel of each node that computes or moves anything.
Program lower(const Graph& graph, const Arguments& arguments);

/// Merges kernels, so that a value passes between them in a register and is stored only if needed.
void fuse(Program& program, Capabilities capabilities);

/// Orders the kernel's axes as in memory, and merges those that every access steps through alike.
void coalesce(Kernel& kernel);

/// Fills in when each slot is acquired and released.
void plan_memory(Program& program);

std::ostream& operator<<(std::ostream& out, const Program& program);

}  // namespace porcini
