#include "backends/cuda/uploader.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace porcini::cuda {
namespace {

/// The ring holds three batches of 128 images. It grows only while the card is behind.
constexpr int64_t stage_bytes = 4 << 20;
constexpr size_t most_stages = 64;
/// Less than this crosses the bus in the time that a detour would take.
constexpr int64_t large_bytes = 256 << 10;

}  // namespace

void Uploader::upload(std::byte* to, const std::byte* from_host, int64_t bytes) {
  const Driver& driver = context_.driver();
  const std::lock_guard lock(mutex_);
  for (int64_t done = 0; done < bytes; done += stage_bytes) {
    const size_t count = std::min(stage_bytes, bytes - done);
    const auto target = std::bit_cast<CUdeviceptr>(to + done);
    Stage& stage = next_stage();
    std::memcpy(stage.pinned, from_host + done, count);
    if (bytes >= large_bytes) {
      send_aside(stage, target, count);
    } else {
      driver.call(driver.upload, target, stage.pinned, count, context_.stream());
    }
    stage.event.record(context_.stream());
  }
}

Uploader::Stage& Uploader::next_stage() {
  if (stages_.empty() || !stages_.front().event.has_passed()) {
    if (stages_.size() < most_stages) {
      Stage stage{Event(context_)};
      context_.driver().call(context_.driver().allocate_pinned, &stage.pinned, stage_bytes, 0U);
      return stages_.emplace_back(std::move(stage));
    }
    stages_.front().event.wait();
  }
  stages_.splice(stages_.end(), stages_, stages_.begin());
  return stages_.back();
}

void Uploader::send_aside(Stage& stage, CUdeviceptr to, size_t bytes) {
  const Driver& driver = context_.driver();
  if (!stage.landing) {
    stage.landing = context_.allocate(stage_bytes);
    stage.event.record(context_.stream());
    stage.event.hold_back(stream_);
  }
  const auto landing = std::bit_cast<CUdeviceptr>(stage.landing->data());
  driver.call(driver.upload, landing, stage.pinned, bytes, stream_);
  stage.event.record(stream_);
  stage.event.hold_back(context_.stream());
  driver.call(driver.copy, to, landing, bytes, context_.stream());
}

}  // namespace porcini::cuda
