#include "backends/cuda/disk_cache.h"

#include <cstdlib>
#include <fstream>
#include <optional>
#include <random>

#include "core/text.h"

namespace porcini::cuda {
namespace {

namespace fs = std::filesystem;

// A file is the digest of its value, on a line, and then the value.

std::optional<std::string> read_entry(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string expected;
  if (!std::getline(file, expected)) return std::nullopt;
  std::string value = text(file.rdbuf());
  if (digest(value) != expected) return std::nullopt;
  return value;
}

/// Writes under another name first, so that a reader sees the whole file or none.
void write_entry(const fs::path& path, const std::string& value) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  const fs::path draft = text(path.string(), '.', std::random_device()());
  std::ofstream file(draft, std::ios::binary);
  file << digest(value) << '\n' << value;
  file.close();
  if (file) fs::rename(draft, path, error);
  if (!file || error) fs::remove(draft, error);
}

fs::path folder_in(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

}  // namespace

std::string digest(std::string_view bytes) {
  // FNV-1a.
  constexpr __uint128_t prime = (__uint128_t{1} << 88) + 0x13b;
  __uint128_t hash = __uint128_t{0x6c62272e07bb0142} << 64 | 0x62b821756295c58d;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * prime;
  std::string digits;
  for (int bit = 124; bit >= 0; bit -= 4) digits += "0123456789abcdef"[hash >> bit & 15];
  return digits;
}

std::string DiskCache::get(std::string_view key, const std::function<std::string()>& make) const {
  if (folder_.empty()) return make();
  const fs::path path = folder_ / digest(key);
  if (auto value = read_entry(path)) return *std::move(value);
  std::string value = make();
  write_entry(path, value);
  return value;
}

fs::path kernel_cache_folder() {
  for (const auto& [variable, below] : {std::pair{"PORCINI_CACHE_DIR", "cuda"},
                                        {"XDG_CACHE_HOME", "porcini/cuda"},
                                        {"HOME", ".cache/porcini/cuda"}}) {
    if (const fs::path folder = folder_in(variable); !folder.empty()) return folder / below;
  }
  return {};
}

}  // namespace porcini::cuda
