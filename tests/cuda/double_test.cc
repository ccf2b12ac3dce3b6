// The double fails what a card would fail, or might.

#include <array>
#include <bit>
#include <csignal>

#include "backends/cuda/modules.h"
#include "core/error.h"
#include "on_card.h"

namespace porcini::cuda {
namespace {

/// A kernel that runs `body` with a pointer `p`.
std::string kernel_of(const std::string& body) {
  return text("#include \"backends/cuda/device/memory.cuh\"\nusing namespace porcini::cuda;\n",
              "extern \"C\" __global__ void __launch_bounds__(256) ", entry_name, "(char* p) {",
              body, "}\n");
}

/// A context of the test's own, with a buffer of 32 bytes.
struct Bench {
  Driver driver{Library("libcuda.so.1")};
  Context context{driver, driver.start()[0]};
  Compiler compiler{Library("libnvrtc.so.13")};
  Modules modules{context, compiler, 90};
  std::shared_ptr<Buffer> buffer = context.allocate(32);
  CUdeviceptr address = std::bit_cast<CUdeviceptr>(buffer->data());

  void launch(const std::string& body, unsigned y = 1, unsigned threads = 32) {
    void* parameter = &address;
    modules.get(kernel_of(body))->launch(1, y, threads, &parameter);
  }
};

class CudaDouble : public OnCard {
 protected:
  void SetUp() override {
    OnCard::SetUp();
    if (!IsSkipped() && !HasFailure() && !survey().devices[0].starts_with("Test double")) {
      GTEST_SKIP() << "this is a real card";
    }
    GTEST_FLAG_SET(death_test_style, "threadsafe");
  }

  /// In a process of its own, since a fault lasts.
  static void expect(const char* message, const std::function<void(Bench&)>& work) {
    const auto child = [&] {
      try {
        Bench bench;
        work(bench);
        bench.context.synchronize();
        std::cerr << "no fault";
      } catch (const Error& error) {
        std::cerr << error.what();
      }
      std::_Exit(0);
    };
    EXPECT_EXIT(child(), testing::ExitedWithCode(0), message);
  }
};

TEST_F(CudaDouble, ALaunchHasLimits) {
  expect("no fault", [](Bench& bench) { bench.launch("", 2, 256); });
  expect("INVALID_VALUE", [](Bench& bench) { bench.launch("", 65536); });
  expect("INVALID_VALUE", [](Bench& bench) { bench.launch("", 1, 288); });
}

TEST_F(CudaDouble, SharedMemoryHasALimit) {
  const auto with = [](int bytes) {
    return [=](Bench& bench) { bench.launch(text("__shared__ char s[", bytes, "]; s[0] = 0;")); };
  };
  expect("no fault", with(48 << 10));
  expect("INVALID_IMAGE", with((48 << 10) + 1));
}

TEST_F(CudaDouble, AnAccessMustBeAlignedAndInBounds) {
  const auto at = [](int offset) {
    return [=](Bench& bench) {
      bench.address += offset;
      bench.launch("read<uint4>(p);");
    };
  };
  expect("no fault", at(16));
  expect("MISALIGNED_ADDRESS", at(8));
  expect("ILLEGAL_ADDRESS", at(32));
}

TEST_F(CudaDouble, TheHostCannotReadTheCardsMemory) {
  const auto buffer = backend(0).allocate(4);
  EXPECT_EXIT(std::cerr << *reinterpret_cast<int*>(buffer->data()),
              testing::KilledBySignal(SIGSEGV), "");
}

TEST_F(CudaDouble, ADownloadArrivesOnlyOnceItsStreamIsSynchronized) {
  expect("no fault", [](Bench& bench) {
    char byte = 7;
    bench.driver.call(bench.driver.upload, bench.address, &byte, 1, bench.context.stream());
    bench.driver.call(bench.driver.download, &byte, bench.address, 1, bench.context.stream());
    const char early = byte;
    bench.context.synchronize();
    if (early == 7 || byte != 7) fail(ErrorKind::runtime, "it came early, or not at all");
  });
}

TEST_F(CudaDouble, PageLockedMemoryMustLastUntilItsUploadIsWaitedFor) {
  expect("before its stream", [](Bench& bench) {
    void* pinned = nullptr;
    bench.driver.call(bench.driver.allocate_pinned, &pinned, 1, 0U);
    *static_cast<char*>(pinned) = 1;
    bench.driver.call(bench.driver.upload, bench.address, pinned, 1, bench.context.stream());
    *static_cast<char*>(pinned) = 2;
  });
}

TEST_F(CudaDouble, StreamsThatShareMemoryMustWaitForEachOther) {
  const auto with = [](bool waits_before, bool waits_after) {
    return [=](Bench& bench) {
      const std::array streams{bench.context.stream(), bench.context.new_stream()};
      const Event event(bench.context);
      event.record(streams[0]);
      if (waits_before) event.hold_back(streams[1]);
      bench.driver.call(bench.driver.copy, bench.address, bench.address + 16, 16, streams[1]);
      event.record(streams[1]);
      if (waits_after) event.hold_back(streams[0]);
      bench.launch("read<uint4>(p);");
    };
  };
  expect("no fault", with(true, true));
  expect("before its stream", with(false, true));
  expect("before its stream", with(true, false));
}

}  // namespace
}  // namespace porcini::cuda
