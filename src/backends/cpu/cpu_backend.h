#pragma once

#include <string_view>

#include "runtime/backend.h"

namespace porcini::cpu {

Backend& backend();

/// The vector instructions that kernels use on this machine, in Highway's name for them.
std::string_view instruction_set();

}  // namespace porcini::cpu
