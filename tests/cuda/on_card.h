#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

#include "backends/cuda/cuda_backend.h"

namespace porcini::cuda {

/// A test that needs a card or the double. Without one it is skipped, unless a GPU is required.
class OnCard : public testing::Test {
 protected:
  void SetUp() override {
    if (!survey().devices.empty()) return;
    ASSERT_EQ(std::getenv("PORCINI_REQUIRE_GPU"), nullptr) << survey().problem;
    GTEST_SKIP() << survey().problem;
  }
};

}  // namespace porcini::cuda
