#include "backends/cuda/context.h"

#include <bit>
#include <limits>

#include "core/error.h"

namespace porcini::cuda {
namespace {

class PoolBuffer final : public Buffer {
 public:
  PoolBuffer(const Context& context, CUdeviceptr address)
      : Buffer(Device::cuda, std::bit_cast<void*>(address)), context_(context) {}

  ~PoolBuffer() override {
    // Freeing fails only once the context is broken, which the next call reports.
    if (data() != nullptr && context_.try_enter()) {
      context_.driver().free(std::bit_cast<CUdeviceptr>(data()), context_.stream());
    }
  }

 private:
  const Context& context_;
};

void refuse_forked_child() {
  if (!is_forked_child()) return;
  fail(ErrorKind::runtime,
       "the GPU cannot be used in a process that was forked after CUDA started; start the process "
       "with the 'spawn' method, or set device_target=\"CPU\" in it");
}

}  // namespace

Context::Context(const Driver& driver, Card card) : driver_(driver), card_(std::move(card)) {
  refuse_forked_child();
  driver.call(driver.context_retain, &context_, card_.handle);
  enter();
  driver.call(driver.stream_create, &stream_, CU_STREAM_NON_BLOCKING);
  driver.call(driver.device_pool, &pool_, card_.handle);
  // By default a pool gives its free memory back at every synchronisation.
  uint64_t keep = std::numeric_limits<uint64_t>::max();
  driver.call(driver.pool_set_attribute, pool_, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep);
}

const Driver& Context::enter() const {
  refuse_forked_child();
  // Set each time, since another library may have changed it.
  driver_.call(driver_.context_set_current, context_);
  return driver_;
}

bool Context::try_enter() const noexcept {
  return !is_forked_child() && driver_.context_set_current(context_) == CUDA_SUCCESS;
}

std::shared_ptr<Buffer> Context::allocate(int64_t bytes) const {
  return std::make_shared<PoolBuffer>(*this, bytes == 0 ? 0 : reserve(bytes));
}

CUdeviceptr Context::reserve(size_t bytes) const {
  enter();
  CUdeviceptr address = 0;
  const auto fits = [&] {
    if (bytes > card_.bytes) return false;
    const CUresult status = driver_.allocate(&address, bytes, pool_, stream_);
    if (status != CUDA_ERROR_OUT_OF_MEMORY) driver_.check(status, driver_.allocate.name);
    return status == CUDA_SUCCESS;
  };
  if (fits()) return address;
  synchronize();
  driver_.call(driver_.pool_trim, pool_, size_t{0});
  if (fits()) return address;

  size_t free = 0;
  size_t total = 0;
  driver_.call(driver_.memory_info, &free, &total);
  fail(ErrorKind::memory, "cannot allocate ", bytes, " bytes on the GPU: ", card_.name, " has ",
       free >> 20, " MiB free of ", total >> 20, " MiB");
}

void Context::upload(std::byte* to, const std::byte* from_host, int64_t bytes) const {
  if (bytes == 0) return;
  enter().call(driver_.upload, std::bit_cast<CUdeviceptr>(to), from_host, bytes, stream_);
  synchronize();  // Page-locked host memory is read after the call has returned.
}

void Context::download(std::byte* to_host, const std::byte* from, int64_t bytes) const {
  if (bytes == 0) return;
  enter().call(driver_.download, to_host, std::bit_cast<CUdeviceptr>(from), bytes, stream_);
  synchronize();
}

void Context::synchronize() const { enter().call(driver_.stream_synchronize, stream_); }

Module::Module(const Context& context, const std::string& cubin, const char* entry)
    : context_(context), module_(nullptr, {&context}) {
  const Driver& driver = context.enter();
  CUmodule module = nullptr;
  driver.call(driver.module_load, &module, cubin.data());
  module_.reset(module);
  driver.call(driver.module_function, &function_, module, entry);
}

void Module::Unload::operator()(CUmodule module) const {
  if (!context->try_enter()) return;
  context->driver().stream_synchronize(context->stream());  // A launch of it may be pending.
  context->driver().module_unload(module);
}

void Module::launch(unsigned x, unsigned y, unsigned threads, void** parameters) const {
  const Driver& driver = context_.enter();
  driver.call(driver.launch, function_, x, y, 1U, threads, 1U, 1U, /*shared bytes*/ 0U,
              context_.stream(), parameters, nullptr);
}

}  // namespace porcini::cuda
