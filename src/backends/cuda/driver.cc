#include "backends/cuda/driver.h"

#include <pthread.h>

#include <array>

#include "core/error.h"

namespace porcini::cuda {
namespace {

/// Written only while a child has its one thread.
bool forked = false;

Card describe(const Driver& driver, int ordinal) {
  Card card;
  driver.call(driver.device_get, &card.handle, ordinal);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    driver.call(driver.device_attribute, &value, which, card.handle);
    return value;
  };
  std::array<char, 256> name{};
  driver.call(driver.device_name, name.data(), static_cast<int>(name.size() - 1), card.handle);
  card.name = name.data();
  card.architecture = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                      attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  driver.call(driver.device_memory, &card.bytes, card.handle);
  card.has_pools = attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) != 0;
  return card;
}

}  // namespace

Version Driver::version() const {
  int code = 0;
  call(get_version, &code);
  return {code / 1000, code % 1000 / 10};
}

std::vector<Card> Driver::start() const {
  call(init, 0U);
  pthread_atfork(nullptr, nullptr, [] { forked = true; });
  int count = 0;
  call(device_count, &count);
  std::vector<Card> cards(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) cards[ordinal] = describe(*this, ordinal);
  return cards;
}

void Driver::check(CUresult status, const char* function) const {
  if (status == CUDA_SUCCESS) return;
  const char* name = nullptr;
  const char* meaning = nullptr;
  if (get_error_name(status, &name) != CUDA_SUCCESS ||
      get_error_string(status, &meaning) != CUDA_SUCCESS) {
    fail(ErrorKind::runtime, function, " failed with CUDA error ", status);
  }
  fail(status == CUDA_ERROR_OUT_OF_MEMORY ? ErrorKind::memory : ErrorKind::runtime, function,
       " failed with ", name, " (", meaning, ")");
}

bool is_forked_child() { return forked; }

}  // namespace porcini::cuda
