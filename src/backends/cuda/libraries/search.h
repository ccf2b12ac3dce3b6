#pragma once

#include <string>
#include <vector>

#include "backends/cuda/library.h"

namespace porcini::cuda {

/// Where to look for the libraries that go with one NVRTC.
struct LibrarySearch {
  /// Its major version.
  int release;
  /// The places to try for the file of that name.
  std::vector<std::string> (*paths)(const std::string& name);

  /// Each raises, with what to install, if the library does not load.
  Library cublas() const;
  Library cudnn() const;
};

}  // namespace porcini::cuda
