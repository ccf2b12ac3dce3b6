#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/cuda/api.h"
#include "backends/cuda/disk_cache.h"
#include "backends/cuda/library.h"

namespace porcini::cuda {

struct Header {
  /// As an `#include` spells it.
  const char* name;
  const char* text;
};

/// The device code that kernels include. The build embeds it.
std::span<const Header> device_headers();

/// NVIDIA's run-time compiler library.
struct Nvrtc {
  Library library;
  PORCINI_NVRTC_FUNCTIONS(PORCINI_FUNCTION_MEMBER)
};

/// Turns CUDA source into machine code, and keeps the result on disk. Any thread may use it.
class Compiler {
 public:
  /// Raises if `library` is not an NVRTC, or too old a one.
  explicit Compiler(Library library);

  Version version() const { return version_; }

  /// The newest architecture that it knows, of those whose code a card of `architecture` runs.
  std::optional<int> target_for(int architecture) const;

  /// The cubin for `source`, which may include the device headers.
  std::string compile(const std::string& source, int target) const;

 private:
  std::string build(const std::string& source, const std::vector<std::string>& options) const;

  template <class Signature, class... Arguments>
  void call(const Function<Signature>& function, Arguments... arguments) const;

  Nvrtc nvrtc_;
  Version version_;
  std::vector<int> targets_;
  /// All that a cubin depends on, apart from its source and options.
  std::string identity_;
  DiskCache cache_{kernel_cache_folder()};
};

}  // namespace porcini::cuda
