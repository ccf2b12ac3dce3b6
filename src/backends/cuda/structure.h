#pragma once

#include <vector>

#include "backends/cuda/device/arguments.h"
#include "transforms/kernel.h"

namespace porcini::cuda {

/// Which axes of a kernel are swept.
enum class Form {
  /// All of them; or all but the innermost, if some load varies only along that.
  map,
  /// For a map that transposes: the one along which some load is dense, and then the innermost.
  tiles,
  /// Those that it reduces.
  reduction,
  /// Those along which points may aim at one target.
  scatter,
};

/// Accesses that move together, as one operand of the generated kernel: either one alone, or the
/// loads or the stores of all the interleaved columns of a slot, such as a box's coordinates.
struct Transfer {
  DType dtype;
  Opcode opcode;
  /// Of the first sibling. The others follow it in memory.
  Access access;
  IndexedAxis indexed;
  int siblings = 1;
  Pattern pattern = Pattern::strided;
  /// A load that is the same at all of an item's steps, or one that crosses a tile.
  bool is_apart = false;

  /// Whether its elements move as packs. Those of a gather, a scatter or a position do not.
  bool has_pack() const {
    return opcode != Opcode::gather && opcode != Opcode::scatter && opcode != Opcode::position;
  }

  /// What its address and its outer strides must be multiples of, to move as vectors.
  int64_t vector_alignment(int width) const {
    return word_bytes(size_of(dtype) * width * siblings);
  }
};

/// Where an instruction's first access went. A second one has the next transfer.
struct Route {
  int transfer = -1;
  int sibling = 0;
};

/// How a kernel program is laid over a card's threads and memory instructions.
struct Structure {
  Form form = Form::map;
  Dims fixed_axes;
  Dims swept_axes;
  /// Whether packs lie along a swept axis, rather than a fixed one.
  bool sweeps_innermost = true;

  std::vector<Transfer> transfers;
  /// One for each instruction.
  std::vector<Route> routes;

  /// The points in a pack. It divides the innermost extent.
  int width = 1;
  /// The packs that a thread has in flight.
  int unroll = 1;
  /// The points along each side of a tile.
  int edge = 0;
  /// Whether a count or an offset needs 64 bits.
  bool wide = false;

  /// How many results each reduction has for one item.
  int results_per_item() const { return sweeps_innermost ? 1 : width; }
};

/// What may be assumed of the slots' addresses.
enum class Alignment { element, vector };

/// Whether a scatter has a single instruction that all threads may use at once.
bool can_add_atomically(const Instruction& scatter);

Structure choose_structure(const Kernel& kernel, Alignment slots);

}  // namespace porcini::cuda
