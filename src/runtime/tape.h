#pragma once

#include <unordered_map>

#include "runtime/dispatch.h"

namespace porcini {

/// The operator calls that some code made, kept so that gradients can flow back through them.
///
/// The way back is made of operator calls too, each the gradient of one forward call. So it runs at
/// once or joins a trace just as the forward calls did, and another tape can record it in turn.
class Tape {
 public:
  /// Nothing stands for zeros.
  using Gradients = std::vector<std::optional<Tensor>>;
  /// From the gradients of a step's results to those of its inputs, of which some are wanted.
  using Pullback =
      std::function<Gradients(const Gradients& seeds, const std::vector<bool>& wanted)>;

  /// Runs `work`, and records this thread's calls, on top of any tapes that already do.
  void record(const std::function<void()>& work);
  /// Runs `work` unseen by any tape.
  static void hide(const std::function<void()>& work);
  static bool is_recording();
  /// Runs `work`. If `forgets`, tapes keep none of the results of its calls, and make those calls
  /// again on the way back.
  static void recompute(bool forgets, const std::function<void()>& work);

  /// Has `run` make the call, which writes `targets`, and records it.
  static Tensors record_call(const OperatorInstance& op, const Inputs& inputs,
                             const Tensors& targets, const std::function<Tensors()>& run);
  /// Records that `results` came from `inputs`, in a way that `pullback` differentiates.
  static void record_step(const Tensors& inputs, const Tensors& results, Pullback pullback);

  /// The gradients of `sources`, as they were when the recording first met them, if `outputs` have
  /// the gradients `seeds`, which are of their types.
  Gradients gradients(const Tensors& outputs, const Tensors& seeds, const Tensors& sources) const;

 private:
  using Versions = std::vector<Tensor::Version>;

  struct Step {
    /// Zero for what has no gradient.
    Versions inputs;
    Versions results;
    Pullback pullback;
  };

  static Versions versions_of(const Tensors& tensors);
  static void note_first_versions(const Tensors& tensors, const Tensors& targets);
  static void append(Step step);
  Tensor::Version first_version(const Tensor& tensor) const;

  std::vector<std::shared_ptr<const Step>> steps_;
  /// Of the parameters that were read and the tensors that were written, by identity.
  std::unordered_map<const void*, std::pair<Tensor, Tensor::Version>> first_versions_;
  /// What computes each forgotten result again. Only the outermost tape has any.
  std::unordered_map<Tensor::Version, std::function<Tensor()>> forgotten_;
};

}  // namespace porcini
