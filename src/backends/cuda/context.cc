#include "backends/cuda/context.h"

#include <bit>
#include <cstdlib>
#include <string_view>

#include "backends/cuda/pool.h"
#include "backends/cuda/uploader.h"
#include "core/error.h"

namespace porcini::cuda {
namespace {

/// That of the driver's allocations.
constexpr int64_t alignment = 256;

void refuse_forked_child() {
  if (!is_forked_child()) return;
  fail(ErrorKind::runtime,
       "the GPU cannot be used in a process that was forked after CUDA started; start the process "
       "with the 'spawn' method, or set device_target=\"CPU\" in it");
}

bool is_capturing() {
  return Rehearsal::current != nullptr && Rehearsal::current->capture != nullptr;
}

void involve_host() {
  if (is_capturing()) fail(ErrorKind::runtime, "a step of a CUDA graph needs the host");
  if (Rehearsal::current != nullptr) Rehearsal::current->involves_host = true;
}

std::shared_ptr<Buffer> lend_scratch(const Rehearsal& rehearsal, int64_t offset) {
  if (rehearsal.allocated_bytes > rehearsal.scratch_bytes) {
    fail(ErrorKind::runtime, "a step of a CUDA graph needs more memory than it did before");
  }
  return {new Buffer(Device::cuda, rehearsal.scratch->data() + offset),
          [whole = rehearsal.scratch](Buffer* part) { delete part; }};
}

}  // namespace

bool is_plain() {
  static const char* const setting = std::getenv("PORCINI_CUDA_PLAIN");
  static const bool is_set = setting != nullptr && std::string_view(setting) == "1";
  return is_set;
}

Context::Context(const Driver& driver, Card card) : driver_(driver), card_(std::move(card)) {
  refuse_forked_child();
  driver.call(driver.context_retain, &context_, card_.handle);
  stream_ = new_stream();
  pool_ = std::make_unique<Pool>(*this, stream_);
  uploader_ = std::make_unique<Uploader>(*this);
}

Context::~Context() = default;

const Driver& Context::enter() const {
  refuse_forked_child();
  // Set each time, since another library may have changed it.
  driver_.call(driver_.context_set_current, context_);
  return driver_;
}

bool Context::try_enter() const noexcept {
  return !is_forked_child() && driver_.context_set_current(context_) == CUDA_SUCCESS;
}

CUstream Context::stream() const { return is_capturing() ? Rehearsal::current->capture : stream_; }

CUstream Context::new_stream(bool is_urgent) const {
  CUstream stream = nullptr;
  enter().call(driver_.stream_create, &stream, CU_STREAM_NON_BLOCKING, is_urgent ? -1 : 0);
  return stream;
}

std::shared_ptr<Buffer> Context::allocate(int64_t bytes) const {
  if (bytes == 0) return std::make_shared<Buffer>(Device::cuda, nullptr);
  refuse_forked_child();
  if (Rehearsal* rehearsal = Rehearsal::current) {
    const int64_t offset = rehearsal->allocated_bytes;
    rehearsal->allocated_bytes += ceil_div(bytes, alignment) * alignment;
    if (is_capturing()) return lend_scratch(*rehearsal, offset);
  }
  return pool_->allocate(bytes);
}

void Context::upload(std::byte* to, const std::byte* from_host, int64_t bytes) const {
  if (bytes == 0) return;
  involve_host();
  enter();
  uploader_->upload(to, from_host, bytes);
}

void Context::download(std::byte* to_host, const std::byte* from, int64_t bytes) const {
  if (bytes == 0) return;
  involve_host();
  enter().call(driver_.download, to_host, std::bit_cast<CUdeviceptr>(from), bytes, stream_);
  synchronize();
}

void Context::synchronize() const {
  involve_host();
  ++counts_.waits;
  enter().call(driver_.stream_synchronize, stream_);
}

Event::Event(const Context& context) : context_(&context) {
  const Driver& driver = context.driver();
  CUevent event = nullptr;
  driver.call(driver.event_create, &event, CU_EVENT_DISABLE_TIMING);
  event_ = context.own(event, driver.event_destroy);
}

void Event::record(CUstream stream) const {
  context_->driver().call(context_->driver().event_record, handle(), stream);
}

void Event::hold_back(CUstream stream) const {
  context_->driver().call(context_->driver().stream_wait, stream, handle(), 0U);
}

bool Event::has_passed() const {
  const Driver& driver = context_->driver();
  const CUresult status = driver.event_query(handle());
  if (status != CUDA_ERROR_NOT_READY) driver.check(status, driver.event_query.name);
  return status == CUDA_SUCCESS;
}

void Event::wait() const {
  ++context_->counts().waits;
  context_->driver().call(context_->driver().event_synchronize, handle());
}

}  // namespace porcini::cuda
