#pragma once

#include <span>

#include "runtime/backend.h"
#include "transforms/program.h"

namespace porcini {

using Arrays = std::vector<Array>;

/// What one run may assume of its inputs.
struct Occasion {
  /// Equal for two runs only if their steady inputs hold the same. Empty if that is not known.
  std::string stamp = {};
  /// The expiring inputs whose buffers it may write over.
  std::vector<bool> expired = {};
};

/// A graph compiled for one back end and one layout of its inputs. Several threads may run it.
class Executable {
 public:
  /// `inputs` are examples of what `run` will get, and give the `arguments` their strides.
  Executable(Backend& backend, const Graph& graph, const Arrays& inputs, Arguments arguments = {});
  Executable(Backend& backend, Program program);
  Executable(Executable&&) = default;
  ~Executable();

  /// The inputs lie on the back end's device. An output may be a view of an input, or of another
  /// output, but never of memory that a later run writes.
  Arrays run(const Arrays& inputs, std::span<const Scalar> numbers = {},
             const Occasion& occasion = {}) const;

  /// For a graph that takes no numbers, and whose outputs are all `Copy`s: writes them to
  /// `outputs`.
  void run_into(std::span<std::byte* const> inputs, std::span<std::byte* const> outputs) const;

  /// Whether a run takes long enough that other threads should go on meanwhile.
  bool is_long() const { return is_long_; }
  const Program& program() const { return program_; }

 private:
  class Memory;
  /// The steps from `first` up to `end`, as the back end has joined them.
  struct Stretch {
    size_t first;
    size_t end;
    std::unique_ptr<CompiledKernel> kernel;
  };

  void join_steps();

  /// `inputs`, and then what the prologue makes of them.
  Arrays with_prepared(Arrays inputs, const std::string& stamp) const;
  Arrays run_prepared(const Arrays& inputs, std::span<const Scalar> numbers,
                      const Occasion& occasion) const;
  void run_steps(Memory& memory, const Scalar* numbers) const;

  Backend& backend_;
  Program program_;
  std::vector<std::unique_ptr<CompiledKernel>> kernels_;
  std::vector<Stretch> stretches_;
  std::unique_ptr<const Executable> prologue_;
  bool is_long_;
};

}  // namespace porcini
