// The part of the driver's stand-in that orders work: streams, events, graphs and copies.

#include "card.h"
#include "core/scoped.h"

namespace porcini::cuda {

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names.
struct CUevent_st {
  fake::Clock clock;
};
struct CUgraphExec_st {
  CUgraph_st graph;
};
// NOLINTEND(readability-identifier-naming)

namespace fake {
namespace {

/// The default stream is refused, since work on it would not be ordered with the rest.
CUresult on_stream(CUstream stream, const std::function<CUresult()>& call) {
  return in_context([&] {
    const auto is_it = [&](const CUstream_st& each) { return &each == stream; };
    return std::ranges::any_of(card().streams, is_it) ? call() : invalid_value;
  });
}

CUresult wait_for(const Clock& clock) {
  card().host.follow(clock);
  card().copies.remove_if([](const HostCopy& copy) {
    if (!card().host.follows(copy.stamp)) return false;
    if (copy.is_download) std::memcpy(copy.host, copy.bytes.data(), copy.bytes.size());
    if (std::memcmp(copy.host, copy.bytes.data(), copy.bytes.size()) != 0) card().fault(race);
    return true;
  });
  return card().sticky;
}

/// The size of each page-locked block, by its address.
std::map<const char*, size_t>& pinned() {
  static auto* const blocks = new std::map<const char*, size_t>();
  return *blocks;
}

bool is_pinned(const char* address) {
  auto found = pinned().upper_bound(address);
  return found != pinned().begin() && (--found, address < found->first + found->second);
}

void* behind(CUdeviceptr address, size_t bytes, bool writes) {
  void* host = card().memory.find(address, bytes, writes);
  if (host == nullptr) card().fault(out_of_bounds);
  return host;
}

}  // namespace

Card& card() {
  static auto* const instance = new Card();
  return *instance;
}

CUresult in_context(const std::function<CUresult()>& call) {
  if (card().owner != getpid()) return not_started;
  if (current_context == nullptr) return no_context;
  const std::lock_guard lock(card().mutex);
  return card().sticky != CUDA_SUCCESS ? card().sticky : call();
}

CUresult outside_graphs(CUstream stream, const std::function<CUresult()>& call) {
  return on_stream(stream, [&] {
    if (!stream->capture) return call();
    stream->capture->is_valid = false;
    return not_capturable;
  });
}

CUresult enqueue(CUstream stream, const std::function<void()>& work) {
  return on_stream(stream, [&] {
    if (stream->capture) {
      stream->capture->works.push_back(work);
      return CUDA_SUCCESS;
    }
    ++stream->last.count;
    stream->clock.follow(stream->last);
    stream->clock.follow(card().host);
    card().memory.begin(stream->last, stream->clock);
    const Scoped working(card().is_working, true);
    work();
    // As on a card, a fault shows only in the calls that follow.
    if (card().memory.has_raced()) card().fault(race);
    return CUDA_SUCCESS;
  });
}

void* reach(const void* address, size_t bytes, bool writes) {
  if (bytes == 0) return nullptr;
  if (card().is_working) return behind(reinterpret_cast<CUdeviceptr>(address), bytes, writes);
  card().fault(race);
  return nullptr;
}

}  // namespace fake

using fake::card;
using fake::in_context;
using fake::outside_graphs;
using fake::require;

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names.
extern "C" {

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int /*priority*/) {
  return in_context([&] {
    *stream = &card().streams.emplace_back(CUstream_st{{card().streams.size(), 0}});
    return require(flags == CU_STREAM_NON_BLOCKING);
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return outside_graphs(stream, [&] { return fake::wait_for(stream->clock); });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return outside_graphs(stream, [&] {
    stream->clock.follow(event->clock);
    return require(flags == 0);
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return in_context([&] {
    *event = new CUevent_st();
    return require(flags == CU_EVENT_DISABLE_TIMING);
  });
}

CUresult cuEventDestroy_v2(CUevent event) {
  delete event;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return outside_graphs(stream, [&] {
    event->clock = stream->clock;
    return CUDA_SUCCESS;
  });
}

/// The card is as far behind as it may be.
CUresult cuEventQuery(CUevent event) {
  return in_context(
      [&] { return card().host.follows(event->clock) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY; });
}

CUresult cuEventSynchronize(CUevent event) {
  return in_context([&] { return fake::wait_for(event->clock); });
}

CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode) {
  return outside_graphs(stream, [&] {
    stream->capture.emplace();
    return require(mode == CU_STREAM_CAPTURE_MODE_RELAXED);
  });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return fake::on_stream(stream, [&] {
    const std::optional<CUgraph_st> captured = std::exchange(stream->capture, {});
    if (!captured) return fake::invalid_value;
    *graph = captured->is_valid ? new CUgraph_st(*captured) : nullptr;
    return captured->is_valid ? CUDA_SUCCESS : fake::capture_spoiled;
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  delete graph;
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* ready, CUgraph graph, unsigned long long flags) {
  return in_context([&] {
    *ready = new CUgraphExec_st{*graph};
    return require(flags == 0);
  });
}

CUresult cuGraphLaunch(CUgraphExec ready, CUstream stream) {
  return outside_graphs(stream, [&] {
    for (const auto& work : ready->graph.works) fake::enqueue(stream, work);
    return CUDA_SUCCESS;
  });
}

CUresult cuGraphExecDestroy(CUgraphExec ready) {
  delete ready;
  return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void** address, size_t bytes, unsigned flags) {
  return in_context([&] {
    *address = new char[bytes];
    fake::pinned()[static_cast<char*>(*address)] = bytes;
    return require(flags == 0);
  });
}

/// Pageable memory is read before the call returns, and page-locked memory at any time.
CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  auto* const source = static_cast<char*>(const_cast<void*>(from));
  return outside_graphs(stream, [&] {
    return fake::enqueue(stream, [&] {
      if (void* target = fake::behind(to, bytes, true)) std::memcpy(target, source, bytes);
      if (fake::is_pinned(source))
        card().copies.push_back({stream->last, source, {source, bytes}, false});
    });
  });
}

CUresult cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return outside_graphs(stream, [&] {
    std::memset(to, fake::poison, bytes);
    return fake::enqueue(stream, [&] {
      if (const auto* source = static_cast<char*>(fake::behind(from, bytes, false))) {
        card().copies.push_back({stream->last, to, {source, bytes}, true});
      }
    });
  });
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return fake::enqueue(stream, [=] {
    const void* source = fake::behind(from, bytes, false);
    void* target = fake::behind(to, bytes, true);
    if (source != nullptr && target != nullptr) std::memcpy(target, source, bytes);
  });
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace porcini::cuda
