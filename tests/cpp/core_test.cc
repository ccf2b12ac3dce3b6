#include "backends/cpu/allocator.h"
#include "core/bounded_cache.h"
#include "core/strides.h"
#include "support.h"

namespace porcini::testing {
namespace {

TEST(Shape, BroadcastsAsNumPyDoes) {
  EXPECT_EQ(broadcast_shapes({3, 1, 5}, {4, 1}), (Shape{3, 4, 5}));
  EXPECT_EQ(broadcast_shapes({1}, {0, 0}), (Shape{0, 0}));
  EXPECT_EQ(broadcast_shapes({2}, {3}), std::nullopt);
  EXPECT_EQ(broadcast_shapes({2}, {0}), std::nullopt);
}

TEST(Shape, RefusesSizesThatOverflow) {
  const int64_t huge = int64_t{1} << 31;
  EXPECT_EQ(error_of([&] { check_size({DType::u8, {huge, huge}}); }), std::nullopt);
  EXPECT_EQ(error_of([&] { check_size({DType::f32, {huge, huge}}); }), ErrorKind::value);
  EXPECT_EQ(error_of([&] { check_size({DType::u8, {0, huge, huge, huge}}); }), ErrorKind::value);
  EXPECT_EQ(error_of([&] { check_size({DType::u8, {-1}}); }), ErrorKind::value);
}

TEST(Strides, ReshapeIsAViewUnlessItMergesAcrossAGap) {
  EXPECT_EQ(reshaped_strides({2, 3, 4}, {12, 4, 1}, {6, 2, 2}), (Dims{4, 2, 1}));
  EXPECT_EQ(reshaped_strides({4, 6}, {1, 4}, {2, 2, 6}), (Dims{2, 1, 4}));
  EXPECT_EQ(reshaped_strides({4, 6}, {1, 4}, {24}), std::nullopt);
}

TEST(Strides, PackedMeansNoGapsAndNoRepeats) {
  EXPECT_TRUE(is_packed({2, 3, 4}, {12, 1, 3}));
  EXPECT_TRUE(is_packed({1, 4}, {99, 1}));
  EXPECT_FALSE(is_packed({2, 3}, {4, 1}));
  EXPECT_FALSE(is_packed({2, 3}, {0, 1}));
  EXPECT_FALSE(is_packed({3}, {-1}));
}

TEST(BoundedCache, ForgetsTheLeastRecentlyUsed) {
  BoundedCache<int> cache(2);
  int made = 0;
  const auto get = [&](const char* key) { return cache.get(key, [&] { return ++made; }); };
  const std::vector seen{get("a"), get("b"), get("a"), get("c"), get("a"), get("b")};
  EXPECT_EQ(seen, (std::vector{1, 2, 1, 3, 1, 4}));
  EXPECT_EQ(cache.size(), 2);
}

TEST(Allocator, ReusesALargeBlockInHugePages) {
  const std::byte* const first = cpu::allocate(5 << 20)->data();
  EXPECT_EQ(reinterpret_cast<uintptr_t>(first) % (2 << 20), 0);
  EXPECT_EQ(cpu::allocate((5 << 20) - 100)->data(), first);
}

TEST(Allocator, KeepsNoMoreThanItsLimit) {
  for (int64_t eighths = 1; eighths <= 8; ++eighths)
    cpu::allocate(cpu::cache_limit() / 8 * eighths);
  EXPECT_LE(cpu::cached_bytes(), cpu::cache_limit());
}

TEST(Allocator, RaisesWhenThereIsNoRoom) {
  EXPECT_EQ(error_of([] { cpu::allocate(int64_t{1} << 62); }), ErrorKind::memory);
  EXPECT_EQ(error_of([] { cpu::allocate(std::numeric_limits<int64_t>::max()); }),
            ErrorKind::memory);
}

}  // namespace
}  // namespace porcini::testing
