#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <random>

#include "core/error.h"
#include "runtime/arrays.h"

namespace porcini::testing {

/// Elements in row-major order. Small whole numbers are exact in every dtype.
using Numbers = std::vector<double>;
using Body = std::function<Values(const Values&)>;

inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

Numbers random_numbers(int64_t count, int below, unsigned seed = 0);

Array make_array(const TensorType& type, const Numbers& numbers);
Numbers numbers_of(const Array& array);
/// Row-major.
std::vector<std::byte> bytes_of(const Array& array);

/// Compiles `body` afresh for the CPU, and runs it.
Arrays evaluate(const Arrays& inputs, const Body& body);
Program program_for(const Types& inputs, const Body& body,
                    Capabilities capabilities = {true, true});

/// Runs `test` once with each instruction set that was compiled in and that this machine has.
void for_each_instruction_set(const std::function<void()>& test);

template <class Work>
std::optional<ErrorKind> error_of(const Work& work) {
  try {
    work();
    return std::nullopt;
  } catch (const Error& error) {
    return error.kind();
  }
}

}  // namespace porcini::testing
