#include "runtime/tape.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "transforms/gradient.h"

namespace porcini {
namespace {

thread_local std::vector<Tape*> recording;

void with_tapes(std::vector<Tape*> tapes, const std::function<void()>& work) {
  struct Restore {
    std::vector<Tape*> before;
    ~Restore() { recording = std::move(before); }
  };
  const Restore restore{std::exchange(recording, std::move(tapes))};
  work();
}

Tensors call_with(const OperatorInstance& op, const std::vector<Operand>& operands,
                  bool as_sequence) {
  Inputs inputs;
  for (const Operand& operand : operands)
    inputs.arguments.emplace_back(inputs.add_operand(operand));
  if (as_sequence) inputs.arguments = Sequence(1, Argument(inputs.arguments));
  return dispatch(op, inputs);
}

/// The pullback of an operator call. It holds the operands and results as they were.
struct CallPullback {
  OperatorInstance op;
  Inputs inputs;
  Tensors results;

  Tape::Gradients operator()(const Tape::Gradients& seeds, const std::vector<bool>& wanted) const {
    OperatorInstance::Activity activity;
    auto is_wanted = wanted.begin();
    for (const Operand& operand : inputs.operands) {
      activity.operands.push_back(std::holds_alternative<Tensor>(operand) && *is_wanted++);
    }
    std::vector<Operand> operands;
    for (size_t i = 0; i < seeds.size(); ++i) {
      activity.results.push_back(seeds[i].has_value());
      if (seeds[i]) operands.emplace_back(*seeds[i]);
    }
    operands.insert(operands.end(), inputs.operands.begin(), inputs.operands.end());
    operands.insert(operands.end(), results.begin(), results.end());

    const Tensors found = call_with(op.gradient(inputs.arguments, activity), operands, true);
    Tape::Gradients gradients(wanted.size());
    auto next = found.begin();
    for (size_t i = 0; i < wanted.size(); ++i) {
      if (wanted[i]) gradients[i] = *next++;
    }
    return gradients;
  }
};

}  // namespace

void Tape::record(const std::function<void()>& work) {
  std::vector<Tape*> tapes = recording;
  tapes.push_back(this);
  with_tapes(std::move(tapes), work);
}

void Tape::hide(const std::function<void()>& work) { with_tapes({}, work); }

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
  CallPullback pullback{op, inputs, {}};
  Tensors tensors;
  for (Operand& operand : pullback.inputs.operands) {
    if (const auto* tensor = std::get_if<Tensor>(&operand))
      operand = tensors.emplace_back(*tensor).frozen();
  }
  note_first_versions(tensors, targets);
  Versions before = versions_of(tensors);
  Tensors results = run();
  for (const Tensor& result : results) pullback.results.push_back(result.frozen());
  append({std::move(before), versions_of(results), std::move(pullback)});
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
