#pragma once

#include <optional>
#include <vector>

#include "backends/cpu/loops.h"
#include "transforms/kernel.h"

// A kernel's float32 arithmetic as a chain: a program for a machine with one accumulator, which is
// a tile of a few vectors. So a value passes to the next operation in the CPU's own registers, and
// all the operands stream from memory together.

namespace porcini::cpu {

/// One instruction of that machine. In the accumulator, a bool is all ones or all zeros, and a
/// float16 is the float32 that equals it.
struct Link {
  enum Code : uint8_t {
    // From the first port.
    load,
    load_half,
    load_bool,
    // To the first port. `stream` writes past the caches, and `add_to` adds to what is there.
    store,
    stream,
    store_half,
    store_bool,
    add_to,
    // Of the accumulator.
    negate,
    absolute,
    sqrt,
    round_to_half,
    bool_to_float,
    // Of the accumulator and the first port; or the other way round, where the name ends in `_by`.
    add,
    subtract,
    subtract_by,
    multiply,
    divide,
    divide_by,
    maximum,
    maximum_by,
    minimum,
    minimum_by,
    less,
    less_by,
    less_equal,
    less_equal_by,
    equal,
    not_equal,
    bit_and,
    bit_or,
    bit_xor,
    /// The first port where the accumulator is true, and else the second.
    select,
    /// `loop` of the ports, which are dense.
    call,
    end,
  };

  Code code;
  int first = 0;
  int second = 0;
  MapLoop loop = nullptr;
};

/// A block of one operand or result; or, without `data`, a tile that the chain keeps for itself.
struct Port {
  std::byte* data;
  /// In bytes. A float32 input may have a column pitch of 0, and all else is dense.
  Pitch pitch;
};

/// An instruction has an input or an output, and a tile or a write.
inline constexpr size_t most_ports = size_t{2} * Kernel::max_instructions;

/// In a tile: half of AVX2's registers. With fewer, choosing the next link would cost more than
/// running it.
inline constexpr int64_t chain_vectors = 8;

/// A short row is too little work, so a tile may take a vector from each of a band of rows. The
/// rows must then be a multiple of `band_unit` long, no input may change only from row to row, and
/// no link may be a call.
inline constexpr int64_t band_unit = 8;
inline constexpr int64_t widest_band = 512;

using ChainLoop = void (*)(const Link* links, const Port* ports, size_t port_count, Block block,
                           bool in_bands);
ChainLoop find_chain();
/// Whether the instruction set converts float16.
bool chains_halves();

/// Where an instruction runs. A kernel has one chain at most.
enum class Stage { before, chained, after };

/// For a kernel whose blocks have their rows along `columns`. Loads come before, though the chain
/// reads them in place where it can. All do if a chain would not pay.
std::vector<Stage> stages_of(const Kernel& kernel, int64_t columns);

/// The links for the chained instructions.
struct Chain {
  Chain(const Kernel& kernel, const std::vector<Stage>& stages, int64_t columns, bool streams);

  /// What a port is.
  struct Binding {
    enum Kind {
      tile,
      /// The value of `instruction`, which came before.
      input,
      /// The memory that `instruction` writes.
      write,
      /// The register in which those that come after find the value of `instruction`.
      output,
    };
    Kind kind;
    int instruction;
  };

  std::vector<Link> links;
  std::vector<Binding> ports;
};

/// Whether a chain can read that instruction's value straight from memory.
bool is_read_in_place(const Instruction& instruction, int64_t columns);

}  // namespace porcini::cpu
