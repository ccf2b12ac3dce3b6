// The links to other ranks.

#include <nanobind/stl/function.h>

#include "backends/cuda/cuda_backend.h"
#include "bindings/bindings.h"
#include "runtime/communicator.h"

namespace porcini::bindings {
namespace {

nb::object view_of(std::span<std::byte> memory) {
  static char nothing;
  char* data = memory.empty() ? &nothing : reinterpret_cast<char*>(memory.data());
  return nb::steal(PyMemoryView_FromMemory(data, std::ssize(memory), PyBUF_WRITE));
}

/// The rank and the bytes of each.
std::vector<std::pair<int64_t, int64_t>> plain(const std::vector<Exchange::Parcel>& parcels,
                                               DType dtype) {
  std::vector<std::pair<int64_t, int64_t>> found;
  found.reserve(parcels.size());
  for (const auto [rank, count] : parcels) found.emplace_back(rank, count * size_of(dtype));
  return found;
}

/// Hands each transfer to a method of a Python object, which returns None or what waits for it.
class PythonCommunicator final : public Communicator {
 public:
  explicit PythonCommunicator(nb::object link) : link_(std::move(link)) {}

  Wait start(const Transfer& transfer) override {
    const nb::gil_scoped_acquire locked;
    return nb::cast<std::optional<Wait>>(call(transfer)).value_or(nullptr);
  }

 private:
  nb::object call(const Transfer& transfer) const {
    const auto method = [&](const char* name, const auto&... more) {
      return link_.attr(name)(view_of(transfer.input), view_of(transfer.result),
                              name_of(transfer.dtype), more...);
    };
    const Collective* any = &transfer.collective;
    if (const auto* each = dynamic_cast<const Exchange*>(any)) {
      return method("exchange", plain(each->sends, transfer.dtype),
                    plain(each->receives, transfer.dtype), each->tag);
    }
    const std::vector<int64_t> group(any->group.begin(), any->group.end());
    if (const auto* each = dynamic_cast<const AllReduce*>(any)) {
      return method("all_reduce", group, info(each->op).name);
    }
    if (const auto* each = dynamic_cast<const ReduceScatter*>(any)) {
      return method("reduce_scatter", group, info(each->op).name);
    }
    return method(dynamic_cast<const AllGather*>(any) != nullptr ? "all_gather" : "all_to_all",
                  group);
  }

  nb::object link_;
};

}  // namespace

void bind_ranks(nb::module_& module) {
  module.def(
      "link_hosts",
      [](const nb::object& link) {
        use_communicator(Device::cpu, std::make_unique<PythonCommunicator>(link));
      },
      "Has collectives call the methods of this object.");
  module.def("nccl_problem", cuda::nccl_problem, "Why NCCL cannot be used, or else nothing.");
  module.def(
      "link_gpus",
      [](int ordinal, int64_t rank, int64_t size, cuda::ShareBytes share) {
        use_communicator(Device::cuda, cuda::communicator(ordinal, rank, size, std::move(share)));
      },
      "Has collectives on the GPU use NCCL. All ranks call it together.");
  module.def("unlink", [] {
    use_communicator(Device::cuda, nullptr);
    use_communicator(Device::cpu, nullptr);
  });
}

}  // namespace porcini::bindings
