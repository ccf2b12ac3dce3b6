#include "runtime/hosted.h"

#include "runtime/profile.h"

namespace porcini {
namespace {

class Hosted final : public CompiledKernel {
 public:
  Hosted(Backend& backend, const RoutineCall& call)
      : backend_(backend), host_(backend_of(Device::cpu)), call_(call) {
    RoutineCall there = call;
    int slot = 0;
    for (auto* operands : {&there.inputs, &there.results}) {
      for (RoutineCall::Operand& each : *operands) each = {slot++, 0, each.type, each.strides};
    }
    routine_ = host_.compile(there);
  }

  void run(std::byte* const* slots, const Scalar* numbers) const override {
    note_host_work();
    std::vector<std::shared_ptr<Buffer>> buffers;
    std::vector<std::byte*> addresses;
    const auto room_for = [&](const TensorType& type) {
      return addresses.emplace_back(buffers.emplace_back(host_.allocate(type.bytes()))->data());
    };
    for (const RoutineCall::Operand& input : call_.inputs) {
      backend_.download(room_for(input.type), input.address(slots), input.type.bytes());
    }
    for (const RoutineCall::Operand& result : call_.results) room_for(result.type);
    routine_->run(addresses.data(), numbers);
    auto from = addresses.begin() + std::ssize(call_.inputs);
    for (const RoutineCall::Operand& result : call_.results) {
      backend_.upload(result.address(slots), *from++, result.type.bytes());
    }
  }

  bool involves_host() const override { return true; }

 private:
  Backend& backend_;
  Backend& host_;
  RoutineCall call_;
  std::unique_ptr<CompiledKernel> routine_;
};

}  // namespace

std::unique_ptr<CompiledKernel> on_the_host(Backend& backend, const RoutineCall& call) {
  return std::make_unique<Hosted>(backend, call);
}

}  // namespace porcini
