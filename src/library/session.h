#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

// All that the installed library offers: to run a model that `mindspore.export` wrote as MINDIR.

namespace porcini {

struct HostTensor {
  /// NumPy's name for it, such as "float32".
  std::string dtype;
  std::vector<std::int64_t> shape;
  /// The elements, in row-major order.
  std::vector<std::byte> bytes;

  /// `T` must be the C++ type of `dtype`.
  template <class T>
  T* data() {
    return reinterpret_cast<T*>(bytes.data());
  }
  template <class T>
  const T* data() const {
    return reinterpret_cast<const T*>(bytes.data());
  }
};

/// A model on the CPU, for one thread at a time. What goes wrong throws a `std::exception`.
class __attribute__((visibility("default"))) Session {
 public:
  explicit Session(const std::filesystem::path& path);
  Session(Session&& other) noexcept;
  Session& operator=(Session&& other) noexcept;
  ~Session();

  /// Zeros of the types that `run` takes.
  std::vector<HostTensor> make_inputs() const;

  /// The first run compiles the model. Parameters that it writes keep their values for the next.
  std::vector<HostTensor> run(const std::vector<HostTensor>& inputs);

 private:
  struct Loaded;
  std::unique_ptr<Loaded> loaded_;
};

}  // namespace porcini
