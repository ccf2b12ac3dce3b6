#include "backends/cuda/disk_cache.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <thread>
#include <vector>

#include "core/text.h"

namespace porcini::cuda {
namespace {

namespace fs = std::filesystem;

class CudaDiskCache : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(folder); }

  /// Asks a new cache, as another process would.
  std::string get(const std::string& key, const std::string& fresh) const {
    return DiskCache(folder).get(key, [&] { return fresh; });
  }

  const fs::path folder = text(testing::TempDir(), "porcini_disk_cache_", getpid());
};

TEST_F(CudaDiskCache, KeepsAnyBytesByKey) {
  const std::string bytes("a\0\n\xff", 4);
  EXPECT_EQ(get("one", bytes), bytes);
  EXPECT_EQ(get("one", "again"), bytes);
  EXPECT_EQ(get("two", "other"), "other");
}

TEST_F(CudaDiskCache, ReplacesADamagedFile) {
  get("key", "first");
  const fs::path file = folder / digest("key");
  fs::resize_file(file, fs::file_size(file) - 1);
  EXPECT_EQ(get("key", "second"), "second");
  EXPECT_EQ(get("key", "third"), "second");
}

TEST_F(CudaDiskCache, WritersOfOneKeyMayRaceWithEachOtherAndWithDeletion) {
  constexpr size_t size = 1 << 16;
  std::vector<std::jthread> writers;
  for (const char letter : {'a', 'b', 'c', 'd'}) {
    writers.emplace_back([this, letter] {
      for (int turn = 0; turn < 100; ++turn) {
        const std::string value = get(text(turn / 4), std::string(size, letter));
        EXPECT_TRUE(value == std::string(size, value.at(0)));
        std::error_code ignored;
        if (turn % 8 == 0) fs::remove_all(folder, ignored);
      }
    });
  }
}

TEST_F(CudaDiskCache, WorksWithoutItsFolder) {
  std::ofstream(folder) << "a file is in the way";
  EXPECT_EQ(get("key", "first"), "first");
  EXPECT_EQ(get("key", "second"), "second");
}

}  // namespace
}  // namespace porcini::cuda
