#include "backends/cuda/nccl.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>

#include "core/error.h"
#include "runtime/communicator.h"

namespace porcini::cuda {
namespace {

ncclDataType_t type_of(DType dtype) {
  switch (dtype) {
    case DType::i32: return ncclInt32;
    case DType::u32: return ncclUint32;
    case DType::i64: return ncclInt64;
    case DType::u64: return ncclUint64;
    case DType::f32: return ncclFloat32;
    case DType::f64: return ncclFloat64;
    default: fail(ErrorKind::not_implemented, "NCCL cannot fold ", dtype, " values across ranks.");
  }
}

ncclRedOp_t fold_of(Op op) {
  switch (op) {
    case Op::add: return ncclSum;
    case Op::multiply: return ncclProd;
    case Op::maximum: return ncclMax;
    default: return ncclMin;
  }
}

class NcclCommunicator final : public Communicator {
 public:
  NcclCommunicator(Nccl nccl, const Context& context, int64_t rank, int64_t size, ShareBytes share)
      : nccl_(std::move(nccl)),
        context_(context),
        stream_(context.new_stream(/*is_urgent=*/true)),
        rank_(rank),
        share_(std::move(share)) {
    Ranks all(size);
    std::iota(all.begin(), all.end(), 0);
    context_.enter();
    world_ = handle_of(all);
  }

  ~NcclCommunicator() override {
    if (!context_.try_enter()) return;
    context_.driver().stream_synchronize(stream_);
    for (const auto& [group, handle] : handles_) nccl_.leave(handle);
  }

  Wait start(const Transfer& transfer) override {
    const std::lock_guard lock(mutex_);
    context_.enter();
    const Event event(context_);
    event.record(context_.stream());
    event.hold_back(stream_);
    queue(transfer);
    event.record(stream_);
    // If this fails the context is broken, which the next call reports.
    return [&context = context_, event] {
      if (context.try_enter()) context.driver().stream_wait(context.stream(), event.handle(), 0);
    };
  }

 private:
  using Parcels = std::vector<Exchange::Parcel>;

  void queue(const Transfer& transfer) {
    const auto& [collective, dtype, input, result] = transfer;
    const auto fold = [&](const auto& function, Op op) {
      nccl_.call(function, transfer.input.data(), transfer.result.data(),
                 transfer.result.size() / size_of(transfer.dtype), type_of(transfer.dtype),
                 fold_of(op), handle_of(transfer.collective.group), stream_);
    };
    if (const auto* whole = dynamic_cast<const AllReduce*>(&collective)) {
      fold(nccl_.all_reduce, whole->op);
    } else if (const auto* scattered = dynamic_cast<const ReduceScatter*>(&collective)) {
      fold(nccl_.reduce_scatter, scattered->op);
    } else if (const auto* messages = dynamic_cast<const Exchange*>(&collective)) {
      exchange(transfer, messages->sends, messages->receives);
    } else if (dynamic_cast<const AllGather*>(&collective) != nullptr) {
      nccl_.call(nccl_.all_gather, input.data(), result.data(), input.size(), ncclUint8,
                 handle_of(collective.group), stream_);
    } else {
      const int64_t count = std::ssize(input) / size_of(dtype) / std::ssize(collective.group);
      Parcels blocks;
      for (const int64_t peer : collective.group) blocks.push_back({peer, count});
      exchange(transfer, blocks, blocks);
    }
  }

  ncclComm_t handle_of(const Ranks& group) {
    if (const auto found = handles_.find(group); found != handles_.end()) return found->second;
    const auto place = static_cast<int>(std::ranges::find(group, rank_) - group.begin());
    ncclUniqueId id{};
    if (place == 0) nccl_.call(nccl_.get_id, &id);
    const std::vector<uint8_t> shared =
        share_({group.begin(), group.end()}, {std::begin(id.bytes), std::end(id.bytes)});
    std::copy_n(shared.begin(), std::min(shared.size(), sizeof id), id.bytes);
    ncclComm_t handle = nullptr;
    nccl_.call(nccl_.join, &handle, static_cast<int>(group.size()), id, place);
    return handles_[group] = handle;
  }

  void exchange(const Transfer& transfer, const Parcels& sends, const Parcels& receives) const {
    const auto post = [&](const auto& function, const Parcels& parcels, std::byte* address) {
      for (const auto [peer, count] : parcels) {
        const size_t bytes = count * size_of(transfer.dtype);
        nccl_.call(function, address, bytes, ncclUint8, static_cast<int>(peer), world_, stream_);
        address += bytes;
      }
    };
    nccl_.call(nccl_.start_batch);
    post(nccl_.send, sends, transfer.input.data());
    post(nccl_.receive, receives, transfer.result.data());
    nccl_.call(nccl_.end_batch);
  }

  Nccl nccl_;
  const Context& context_;
  CUstream stream_;
  int64_t rank_;
  ShareBytes share_;
  std::mutex mutex_;
  std::map<Ranks, ncclComm_t> handles_;
  ncclComm_t world_;
};

}  // namespace

void Nccl::check(ncclResult_t status, const char* function) const {
  if (status == ncclSuccess) return;
  fail(ErrorKind::runtime, function, " failed: ", get_error_string(status));
}

std::unique_ptr<Communicator> make_communicator(Nccl nccl, const Context& context, int64_t rank,
                                                int64_t size, ShareBytes share) {
  return std::make_unique<NcclCommunicator>(std::move(nccl), context, rank, size, std::move(share));
}

}  // namespace porcini::cuda
