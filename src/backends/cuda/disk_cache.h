#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace porcini::cuda {

/// A 128-bit hash, in hexadecimal. It guards against accidents, not against forgery.
std::string digest(std::string_view bytes);

/// Byte strings kept in a folder, which processes may share. A folder that cannot be written, or a
/// damaged file, costs only time.
class DiskCache {
 public:
  /// With an empty path, it keeps nothing.
  explicit DiskCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// The value for `key`, made by `make` if there is none.
  std::string get(std::string_view key, const std::function<std::string()>& make) const;

 private:
  std::filesystem::path folder_;
};

/// `cuda` in `PORCINI_CACHE_DIR`, or else in the user's cache folder. Empty if there is neither.
std::filesystem::path kernel_cache_folder();

}  // namespace porcini::cuda
