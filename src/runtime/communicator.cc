#include "runtime/communicator.h"

#include <algorithm>
#include <array>

#include "core/error.h"

namespace porcini {
namespace {

/// Never destroyed: by then the libraries behind them may be gone.
std::unique_ptr<Communicator>& communicator_of(Device device) {
  static auto* const by_device = new std::array<std::unique_ptr<Communicator>, 2>();
  return (*by_device)[static_cast<size_t>(device)];
}

void through_the_host(Backend& backend, const Communicator::Transfer& transfer) {
  std::vector<std::byte> input(transfer.input.size());
  std::vector<std::byte> result(transfer.result.size());
  backend.download(input.data(), transfer.input.data(), std::ssize(input));
  const auto wait =
      communicator_of(Device::cpu)->start({transfer.collective, transfer.dtype, input, result});
  if (wait) wait();
  backend.upload(transfer.result.data(), result.data(), std::ssize(result));
}

}  // namespace

void use_communicator(Device device, std::unique_ptr<Communicator> communicator) {
  communicator_of(device) = std::move(communicator);
}

void Transfers::start(const RoutineCall& call, std::byte* const* addresses,
                      std::span<const std::shared_ptr<Buffer>> buffers) {
  const auto memory_of = [&](const RoutineCall::Operand& operand) {
    return std::span(operand.address(addresses), operand.type.bytes());
  };
  const RoutineCall::Operand& input = call.inputs[0];
  const RoutineCall::Operand& result = call.results[0];
  const Communicator::Transfer transfer{*call.as<Collective>(), input.type.dtype, memory_of(input),
                                        memory_of(result)};
  if (const auto& own = communicator_of(backend_.device())) {
    if (Communicator::Wait wait = own->start(transfer)) {
      pending_.push_back(
          {std::move(wait), input.slot, result.slot, buffers[input.slot], buffers[result.slot]});
    }
  } else if (communicator_of(Device::cpu)) {
    through_the_host(backend_, transfer);
  } else {
    fail(ErrorKind::runtime, call.routine->describe(),
         " needs other ranks; expected init() to have been called in a job of several.");
  }
}

void Transfers::make_way_for(const Program::Step& step) {
  if (pending_.empty()) return;
  size_t count = 0;
  for (const auto [slot, writes] : step.uses()) {
    const bool changes =
        writes || std::ranges::count(step.handovers, slot, &Program::Handover::from) > 0;
    for (size_t i = count; i < pending_.size(); ++i) {
      const Pending& each = pending_[i];
      if (slot == each.result_slot || (changes && slot == each.input_slot)) count = i + 1;
    }
  }
  finish(count);
}

void Transfers::finish(size_t count) {
  for (const Pending& each : std::span(pending_).first(count)) each.wait();
  pending_.erase(pending_.begin(), pending_.begin() + static_cast<std::ptrdiff_t>(count));
}

}  // namespace porcini
