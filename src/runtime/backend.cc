#include "runtime/backend.h"

#include <array>
#include <atomic>

#include "core/error.h"

namespace porcini {
namespace {

std::array<std::atomic<Backend*>, 2> by_device;
std::atomic<Backend*> current;
std::function<void()> choose_current;

Backend& chosen(Backend* backend) {
  if (backend == nullptr) fail(ErrorKind::runtime, "no back end is set; call use_backend first.");
  return *backend;
}

}  // namespace

void use_backend(Backend& backend) {
  by_device[static_cast<size_t>(backend.device())] = &backend;
  current = &backend;
}

void choose_backend_later(std::function<void()> choose) {
  choose_current = std::move(choose);
  current = nullptr;
}

Backend& current_backend() {
  if (current == nullptr && choose_current) choose_current();
  return chosen(current);
}

Backend& backend_of(Device device) { return chosen(by_device[static_cast<size_t>(device)]); }

}  // namespace porcini
