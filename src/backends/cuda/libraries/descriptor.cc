#include "backends/cuda/libraries/descriptor.h"

#include <algorithm>
#include <array>

#include "backends/cuda/driver.h"
#include "core/error.h"

namespace porcini::cuda {

void Cudnn::check(cudnnStatus_t status, const char* function) const {
  if (status == CUDNN_STATUS_SUCCESS) return;
  std::array<char, 1024> reason{};
  last_error(reason.data(), reason.size() - 1);
  fail(ErrorKind::runtime, function, " failed with ", status_name(status), " (", reason.data(),
       ')');
}

Descriptor::Descriptor(const Cudnn& cudnn, cudnnBackendDescriptorType_t kind)
    : shared_(new Shared{cudnn}) {
  cudnn.call(cudnn.create_descriptor, kind, &shared_->handle);
}

Descriptor::Shared::~Shared() {
  if (handle != nullptr && !is_forked_child()) cudnn.destroy_descriptor(handle);
}

Descriptor& Descriptor::set(cudnnBackendAttributeName_t name, const Descriptor& part) {
  shared_->needed.push_back(part);
  return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, part.get());
}

Descriptor& Descriptor::finalize() {
  cudnn().call(cudnn().finalize, get());
  return *this;
}

int64_t Descriptor::read(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                         int64_t room, void* values) const {
  int64_t count = 0;
  cudnn().call(cudnn().get, get(), name, type, room, &count, values);
  return room == 0 ? count : std::min(count, room);
}

// cuDNN fills in descriptors that the caller has made.
std::vector<Descriptor> Descriptor::parts(cudnnBackendAttributeName_t name,
                                          cudnnBackendDescriptorType_t kind) const {
  const int64_t most = read(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 0, nullptr);
  std::vector<Descriptor> found;
  std::vector<cudnnBackendDescriptor_t> handles(most);
  for (auto& handle : handles) {
    handle = found.emplace_back(cudnn(), kind).get();
    found.back().shared_->needed.push_back(*this);
  }
  if (most == 0) return found;
  found.erase(found.begin() + read(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, most, handles.data()),
              found.end());
  return found;
}

}  // namespace porcini::cuda
