#pragma once

#include <span>

#include "runtime/backend.h"
#include "transforms/program.h"

namespace porcini {

using Arrays = std::vector<Array>;

/// A graph compiled for one back end and one layout of its inputs. Several threads may run it.
class Executable {
 public:
  /// `inputs` and `numbers` are examples of what `run` will get.
  Executable(Backend& backend, const Graph& graph, const Arrays& inputs, int number_count = 0,
             std::optional<int> donated = {});

  /// The inputs lie on the back end's device. An output may be a view of an input, or of another
  /// output, but never of memory that a later run reuses.
  Arrays run(const Arrays& inputs, std::span<const Scalar> numbers = {}) const;

  /// For a graph that takes no numbers, and whose outputs are all `Copy`s: writes them to
  /// `outputs`.
  void run_into(std::span<std::byte* const> inputs, std::span<std::byte* const> outputs) const;

  /// Whether a run takes long enough that other threads should go on meanwhile.
  bool is_long() const { return is_long_; }
  const Program& program() const { return program_; }

 private:
  /// It acquires the memory of the slots that have no address yet.
  void run_steps(std::span<std::byte*> addresses, std::span<std::shared_ptr<Buffer>> buffers,
                 const Scalar* numbers) const;

  Backend& backend_;
  Program program_;
  std::vector<std::unique_ptr<CompiledKernel>> kernels_;
  bool is_long_;
};

}  // namespace porcini
