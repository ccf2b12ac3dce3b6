#include "runtime/tape.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "core/scoped.h"
#include "runtime/call_line.h"
#include "transforms/gradient.h"

namespace porcini {
namespace {

thread_local std::vector<Tape*> recording;
thread_local bool is_forgetting = false;

Tensors call_with(const OperatorInstance& op, const std::vector<Operand>& operands,
                  bool as_sequence) {
  Inputs inputs;
  for (const Operand& operand : operands)
    inputs.arguments.emplace_back(inputs.add_operand(operand));
  if (as_sequence) inputs.arguments = Sequence(1, Argument(inputs.arguments));
  return dispatch(op, inputs);
}

/// An operator call, with its operands and results as they were or the means to have them again.
class RecordedCall {
 public:
  /// An operand as it was, or what computes it.
  using Saved = std::variant<Operand, std::function<Tensor()>>;

  /// Without `results`, it is forgotten.
  RecordedCall(OperatorInstance op, Sequence arguments, std::vector<Saved> operands,
               Tensors results)
      : op_(std::move(op)),
        arguments_(std::move(arguments)),
        operands_(std::move(operands)),
        results_(std::move(results)),
        is_forgotten_(results_.empty()) {}

  const Tensors& results() {
    if (!results_.empty()) return results_;
    const Inputs inputs{arguments_, operands()};
    Tensors found = dispatch(op_, inputs);
    for (const Tensor& target : targets_of(op_, inputs)) found.push_back(target);
    return results_ = std::move(found);
  }

  Tape::Gradients pull_back(const Tape::Gradients& seeds, const std::vector<bool>& wanted) {
    OperatorInstance::Activity activity;
    std::vector<Operand> all;
    for (const std::optional<Tensor>& seed : seeds) {
      activity.results.push_back(seed.has_value());
      if (seed) all.emplace_back(*seed);
    }
    auto is_wanted = wanted.begin();
    for (Operand& operand : operands()) {
      activity.operands.push_back(std::holds_alternative<Tensor>(operand) && *is_wanted++);
      all.push_back(std::move(operand));
    }
    all.insert(all.end(), results().begin(), results().end());
    if (is_forgotten_) results_.clear();  // All that read them came later, and so are done.

    const Tensors found = call_with(op_.gradient(arguments_, activity), all, true);
    Tape::Gradients gradients(wanted.size());
    auto next = found.begin();
    for (size_t i = 0; i < wanted.size(); ++i) {
      if (wanted[i]) gradients[i] = *next++;
    }
    return gradients;
  }

 private:
  /// If it is forgotten these are new variables, so that the call may write them again.
  std::vector<Operand> operands() const {
    static const OperatorInstance barrier(find_operator("barrier "), {});
    std::vector<Operand> found;
    for (const Saved& saved : operands_) {
      const auto* kept = std::get_if<Operand>(&saved);
      if (kept == nullptr) {
        found.emplace_back(std::get<1>(saved)().frozen());
      } else if (is_forgotten_ && std::holds_alternative<Tensor>(*kept)) {
        found.emplace_back(call_with(barrier, {*kept}, false)[0]);
      } else {
        found.push_back(*kept);
      }
    }
    return found;
  }

  OperatorInstance op_;
  Sequence arguments_;
  std::vector<Saved> operands_;
  Tensors results_;
  bool is_forgotten_;
};

}  // namespace

void Tape::record(const std::function<void()>& work) {
  const Scoped restored(recording, recording);
  recording.push_back(this);
  work();
}

void Tape::hide(const std::function<void()>& work) {
  const Scoped hidden(recording, {});
  work();
}

void Tape::recompute(bool forgets, const std::function<void()>& work) {
  const Scoped scope(is_forgetting, forgets);
  work();
}

bool Tape::is_recording() { return !recording.empty(); }

Tape::Versions Tape::versions_of(const Tensors& tensors) {
  Versions versions;
  for (const Tensor& each : tensors)
    versions.push_back(has_gradient(each.type().dtype) ? each.version() : 0);
  return versions;
}

void Tape::note_first_versions(const Tensors& tensors, const Tensors& targets) {
  for (const Tensor& tensor : tensors) {
    if (!tensor.is_parameter() &&
        std::ranges::count(targets, tensor.identity(), &Tensor::identity) == 0)
      continue;
    for (Tape* tape : recording)
      tape->first_versions_.try_emplace(tensor.identity(), tensor, tensor.version());
  }
}

void Tape::append(Step step) {
  const auto shared = std::make_shared<const Step>(std::move(step));
  for (Tape* tape : recording) tape->steps_.push_back(shared);
}

Tensors Tape::record_call(const OperatorInstance& op, const Inputs& inputs, const Tensors& targets,
                          const std::function<Tensors()>& run) {
  auto& forgotten = recording.front()->forgotten_;
  std::vector<RecordedCall::Saved> saved;
  Tensors tensors;
  for (const Operand& operand : inputs.operands) {
    const auto* tensor = std::get_if<Tensor>(&operand);
    if (tensor == nullptr) {
      saved.emplace_back(operand);
    } else if (forgotten.contains(tensors.emplace_back(*tensor).version())) {
      saved.emplace_back(forgotten.at(tensor->version()));
    } else {
      saved.emplace_back(Operand(tensor->frozen()));
    }
  }
  note_first_versions(tensors, targets);
  Versions before = versions_of(tensors);
  const Versions overwritten = versions_of(targets);
  take_call_line();
  Tensors results = run();
  std::string line = take_call_line();

  Tensors kept;
  if (!is_forgetting) std::ranges::transform(results, std::back_inserter(kept), &Tensor::frozen);
  const auto call =
      std::make_shared<RecordedCall>(op, inputs.arguments, std::move(saved), std::move(kept));
  // Whoever reads a new value of the state keeps it, or each region would rest on the last.
  for (size_t i = 0; is_forgetting && i + targets.size() < results.size(); ++i) {
    forgotten[results[i].version()] = [call, i] { return call->results()[i]; };
  }
  Versions after = versions_of(results);
  // As in MindSpore, a parameter is one source of gradients, whatever has been stored in it.
  for (size_t i = 0; i < targets.size() && !op.definition().assigns_in_place; ++i) {
    if (!targets[i].is_parameter()) continue;
    append({{overwritten[i]},
            {std::exchange(after[after.size() - targets.size() + i], 0)},
            [](const Gradients& seeds, const auto& /*wanted*/) { return seeds; }});
  }
  append({std::move(before), std::move(after),
          [call, line = std::move(line)](const Gradients& seeds, const std::vector<bool>& wanted) {
            Gradients found;
            call_from(line, [&] { found = call->pull_back(seeds, wanted); });
            return found;
          }});
  return results;
}

void Tape::record_step(const Tensors& inputs, const Tensors& results, Pullback pullback) {
  note_first_versions(inputs, {});
  append({versions_of(inputs), versions_of(results), std::move(pullback)});
}

Tensor::Version Tape::first_version(const Tensor& tensor) const {
  const auto found = first_versions_.find(tensor.identity());
  return found == first_versions_.end() ? tensor.version() : found->second.second;
}

Tape::Gradients Tape::gradients(const Tensors& outputs, const Tensors& seeds,
                                const Tensors& sources) const {
  std::unordered_set<Tensor::Version> asked;
  for (const Tensor& source : sources) asked.insert(first_version(source));
  std::unordered_set<Tensor::Version> active = asked;
  const auto is_active = [&](Tensor::Version version) {
    return version != 0 && active.contains(version);
  };
  for (const auto& step : steps_) {
    if (std::ranges::any_of(step->inputs, is_active))
      active.insert(step->results.begin(), step->results.end());
  }

  std::unordered_map<Tensor::Version, std::optional<Tensor>> sums;
  const auto accumulate = [&](const Versions& versions, const Gradients& terms) {
    static const OperatorInstance add(find_operator("Add"), {});
    for (size_t i = 0; i < versions.size(); ++i) {
      if (!terms.at(i) || !is_active(versions[i])) continue;
      std::optional<Tensor>& sum = sums[versions[i]];
      sum = sum ? call_with(add, {*sum, *terms[i]}, false)[0] : terms[i]->frozen();
    }
  };
  accumulate(versions_of(outputs), {seeds.begin(), seeds.end()});

  for (size_t next = steps_.size(); next > 0;) {
    const std::shared_ptr<const Step> step = steps_[--next];
    Gradients arrived;
    for (const Tensor::Version result : step->results) {
      arrived.push_back(sums[result]);
      if (!asked.contains(result)) sums.erase(result);
    }
    std::vector<bool> wanted;
    for (const Tensor::Version input : step->inputs) wanted.push_back(is_active(input));
    const auto any = [](const auto& flags) {
      return std::ranges::any_of(flags, [](const auto& flag) { return static_cast<bool>(flag); });
    };
    if (any(arrived) && any(wanted)) accumulate(step->inputs, step->pullback(arrived, wanted));
  }

  Gradients found;
  for (const Tensor& source : sources) found.push_back(sums[first_version(source)]);
  return found;
}

}  // namespace porcini
