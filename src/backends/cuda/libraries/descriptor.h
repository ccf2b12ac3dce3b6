#pragma once

#include <memory>
#include <vector>

#include "backends/cuda/libraries/api.h"
#include "backends/cuda/library.h"

namespace porcini::cuda {

/// NVIDIA's library of convolutions. A plain call returns the status; `call` raises on a failure.
struct Cudnn {
  Library library;
  PORCINI_CUDNN_FUNCTIONS(PORCINI_FUNCTION_MEMBER)

  void check(cudnnStatus_t status, const char* function) const;

  template <class Signature, class... Arguments>
  void call(const Function<Signature>& function, Arguments... arguments) const {
    check(function(arguments...), function.name);
  }
};

/// One of the objects that cuDNN's graph interface is made of: its attributes are set, it is
/// finalized, and then it can be read and used. Copies share it.
class Descriptor {
 public:
  Descriptor(const Cudnn& cudnn, cudnnBackendDescriptorType_t kind);

  cudnnBackendDescriptor_t get() const { return shared_->handle; }

  template <class T>
  Descriptor& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                  const std::vector<T>& values) {
    cudnn().call(cudnn().set, get(), name, type, std::ssize(values), values.data());
    return *this;
  }
  template <class T>
  Descriptor& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, T value) {
    return set(name, type, std::vector<T>{value});
  }
  /// The part lives as long as this does.
  Descriptor& set(cudnnBackendAttributeName_t name, const Descriptor& part);

  Descriptor& finalize();

  template <class T>
  std::vector<T> values(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type) const {
    std::vector<T> found(read(name, type, 0, nullptr));
    if (!found.empty()) found.resize(read(name, type, std::ssize(found), found.data()));
    return found;
  }
  /// They are of that `kind`, and keep this alive.
  std::vector<Descriptor> parts(cudnnBackendAttributeName_t name,
                                cudnnBackendDescriptorType_t kind) const;

 private:
  struct Shared {
    const Cudnn& cudnn;
    cudnnBackendDescriptor_t handle = nullptr;
    std::vector<Descriptor> needed = {};

    ~Shared();
  };

  const Cudnn& cudnn() const { return shared_->cudnn; }
  /// Returns how many there are. With no room, it only counts.
  int64_t read(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, int64_t room,
               void* values) const;

  std::shared_ptr<Shared> shared_;
};

}  // namespace porcini::cuda
