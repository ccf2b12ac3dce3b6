// The back end at its own interface, for what no operator reaches cheaply.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <thread>

#include "backends/cuda/cuda_backend.h"
#include "backends/cuda/device/arguments.h"
#include "core/error.h"
#include "core/strides.h"
#include "on_card.h"
#include "programs.h"

namespace porcini::cuda {
namespace {

using Values = std::vector<int32_t>;
constexpr DType i32 = DType::i32;
constexpr int64_t value_bytes = sizeof(int32_t);

Values count_up(int64_t count) {
  Values values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

void put(std::byte* to, const Values& values) {
  backend(0).upload(to, reinterpret_cast<const std::byte*>(values.data()),
                    std::ssize(values) * value_bytes);
}

std::shared_ptr<Buffer> on_card(const Values& values) {
  auto buffer = backend(0).allocate(std::ssize(values) * value_bytes);
  put(buffer->data(), values);
  return buffer;
}

/// Runs `kernel` on `input`, and returns its slots 1 and 2, which have `count` values each.
std::pair<Values, Values> run(const Kernel& kernel, std::byte* input, int64_t count) {
  std::pair results{Values(count, -1), Values(count, -1)};
  const auto first = on_card(results.first);
  const auto second = on_card(results.second);
  const std::array slots{input, first->data(), second->data()};
  backend(0).compile(kernel)->run(slots.data(), nullptr);
  for (const auto& [to, from] : {std::pair{&results.first, first}, {&results.second, second}}) {
    backend(0).download(reinterpret_cast<std::byte*>(to->data()), from->data(),
                        count * value_bytes);
  }
  return results;
}

/// The error that `work` raises.
template <class Work>
Error error_of(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    return error;
  }
  return {ErrorKind::not_implemented, "nothing was raised"};
}

using CudaBackend = OnCard;

TEST_F(CudaBackend, OneKernelServesSlotsOfEveryAlignment) {
  const int64_t count = 4096;
  const auto kernel = backend(0).compile(copying(i32, {count}, {1}, {1}));
  const auto from = on_card(count_up(count + 4));
  for (const int64_t shift : {0, 1, 2, 4}) {
    const auto to = on_card(Values(count + 4));
    const std::array slots{from->data() + shift * value_bytes, to->data() + shift * value_bytes};
    kernel->run(slots.data(), nullptr);
    Values expected = count_up(count + 4);
    std::fill_n(expected.begin(), shift, 0);
    std::fill(expected.begin() + shift + count, expected.end(), 0);
    EXPECT_EQ(run(copying(i32, {count + 4}, {1}, {1}), to->data(), count + 4).first, expected);
  }
}

TEST_F(CudaBackend, OffsetsMayExceed32Bits) {
  const int64_t far = (int64_t{1} << 30) + 4;  // The last row starts beyond element 2^31.
  const int64_t length = 1024;
  const auto sparse = backend(0).allocate((2 * far + length) * value_bytes);
  const Values all = count_up(3 * length);
  const auto row = [&](int64_t i) { return Values(&all[i * length], &all[i * length] + length); };
  for (int64_t i = 0; i < 3; ++i) put(sparse->data() + i * far * value_bytes, row(i));

  const Shape domain{3, length};
  EXPECT_EQ(run(copying(i32, domain, {far, 1}, {length, 1}), sparse->data(), 3 * length).first,
            all);
  EXPECT_EQ(run(arg_max(i32, domain, {far, 1}, {0, 1}), sparse->data(), length),
            std::pair(row(2), Values(length, 2)));
  EXPECT_EQ(run(arg_max(i32, domain, {-far, 1}, {1, 0}), sparse->data() + 2 * far * value_bytes, 3),
            std::pair(Values{3071, 2047, 1023}, Values(3, length - 1)));
}

TEST_F(CudaBackend, ManyAxesDoNotMerge) {
  const Shape domain(14, 2);
  const Dims forward = row_major_strides(domain);
  const Dims backward(forward.rbegin(), forward.rend());
  const int64_t count = element_count(domain);
  Values expected(count);
  for (int32_t i = 0; i < count; ++i) {
    for (int bit = 0; bit < rank_of(domain); ++bit) expected[i] = 2 * expected[i] + (i >> bit & 1);
  }
  const auto input = on_card(count_up(count));
  EXPECT_EQ(run(copying(i32, domain, backward, forward), input->data(), count).first, expected);
}

TEST_F(CudaBackend, AReductionMayHaveOneElement) {
  const auto input = on_card({7, 8, 9});
  EXPECT_EQ(run(arg_max(i32, {3}, {1}, {1}), input->data(), 3),
            std::pair(Values{7, 8, 9}, Values{0, 0, 0}));
  EXPECT_EQ(run(arg_max(i32, {1}, {0}, {0}), input->data(), 1), std::pair(Values{7}, Values{0}));
}

TEST_F(CudaBackend, EveryWarpOfABlockMayHoldTheBest) {
  const int64_t length = 4096;
  const int32_t rows = block_threads / warp_threads;
  Values input(rows * length);
  Values positions;
  for (int32_t row = 0; row < rows; ++row) {
    positions.push_back(row * warp_threads * vector_bytes / static_cast<int32_t>(value_bytes));
    input[row * length + positions.back()] = 1;
  }
  EXPECT_EQ(run(arg_max(i32, {rows, length}, {length, 1}, {1, 0}), on_card(input)->data(), rows),
            std::pair(Values(rows, 1), positions));
}

TEST_F(CudaBackend, AnyThreadMayUseIt) {
  std::vector<std::jthread> threads;
  for (const int64_t count : {10, 11, 5000, 5001}) {
    threads.emplace_back([count] {
      const auto input = on_card(count_up(count));
      EXPECT_EQ(run(copying(i32, {count}, {1}, {1}), input->data(), count).first, count_up(count));
    });
  }
}

TEST_F(CudaBackend, AnUploadOfAnySizeReturnsWithoutWaiting) {
  for (const int64_t count : {1, 100000, 2500000}) {
    const int64_t waits = activity(0).waits;
    Values values = count_up(count);
    const auto buffer = on_card(values);
    std::ranges::fill(values, 0);
    EXPECT_EQ(activity(0).waits, waits);
    backend(0).download(reinterpret_cast<std::byte*>(values.data()), buffer->data(),
                        count * value_bytes);
    EXPECT_TRUE(values == count_up(count));
  }
}

TEST_F(CudaBackend, UploadsMayOutnumberTheirStages) {
  const Values all = count_up(200);
  const auto buffer = on_card(Values(all.size()));
  for (const int32_t value : all) put(buffer->data() + value * value_bytes, {value});
  EXPECT_EQ(run(copying(i32, {200}, {1}, {1}), buffer->data(), 200).first, all);
}

TEST_F(CudaBackend, AFullCardRaisesAndGoesOn) {
  const int64_t block = int64_t{1} << 32;
  std::vector<std::shared_ptr<Buffer>> held;
  const Error error = error_of([&] {
    while (true) held.push_back(backend(0).allocate(block));
  });
  EXPECT_EQ(error.kind(), ErrorKind::memory);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, text(block, " bytes"), error.what());
  held.clear();
  EXPECT_NE(backend(0).allocate(2 * block)->data(), nullptr);  // No idle block has that size.
  EXPECT_EQ(error_of([] { backend(0).allocate(int64_t{1} << 62); }).kind(), ErrorKind::memory);
}

TEST_F(CudaBackend, AMissingCardRaises) {
  const auto beyond = static_cast<int>(survey().devices.size());
  EXPECT_EQ(error_of([&] { backend(beyond); }).kind(), ErrorKind::value);
}

TEST_F(CudaBackend, AForkedChildRaisesAndMayDropBuffers) {
  auto buffer = on_card({1});
  const auto child = [&] {
    buffer.reset();
    std::cerr << error_of([] { backend(0).allocate(4); }).what();
    std::_Exit(0);
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(0), "forked");
}

TEST_F(CudaBackend, AFaultInAKernelRaises) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // The child starts afresh.
  const auto child = [](int64_t shift) {
    const auto input = on_card(count_up(8));
    std::cerr << error_of([&] {
                   run(copying(i32, {4}, {1}, {1}), input->data() + shift, 4);
                 }).what();
    std::_Exit(0);
  };
  EXPECT_EXIT(child(2), testing::ExitedWithCode(0), "CUDA_ERROR_MISALIGNED_ADDRESS");
  EXPECT_EXIT(child(int64_t{1} << 44), testing::ExitedWithCode(0), "CUDA_ERROR_ILLEGAL_ADDRESS");
}

}  // namespace
}  // namespace porcini::cuda
