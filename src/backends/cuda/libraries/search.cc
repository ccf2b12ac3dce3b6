#include "backends/cuda/libraries/search.h"

#include <optional>

#include "core/error.h"

namespace porcini::cuda {
namespace {

/// What lies beside NVRTC is of its release, so that comes first.
Library open(const LibrarySearch& search, const char* title, const std::string& name) {
  std::vector<std::string> paths = search.paths(name);
  paths.insert(paths.begin(), Library(text("libnvrtc.so.", search.release)).beside(name));
  std::optional<std::string> reason;
  for (const std::string& path : paths) {
    try {
      return Library(path);
    } catch (const Error& error) {
      if (!reason && path == name) reason = error.what();
    }
  }
  fail(ErrorKind::runtime, title, " did not load (", reason.value_or(name), "); run `pip install ",
       search.release == 12 ? "nvidia-cublas-cu12 nvidia-cudnn-cu12" : "\"porcini[cuda]\"", '`');
}

}  // namespace

Library LibrarySearch::cublas() const {
  return open(*this, "cuBLAS", text("libcublas.so.", release));
}

Library LibrarySearch::cudnn() const { return open(*this, "cuDNN", "libcudnn.so.9"); }

}  // namespace porcini::cuda
