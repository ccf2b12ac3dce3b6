#pragma once

#include <functional>

#include "runtime/tensor.h"

namespace porcini {

/// Runs `work`. If it raises, the parameters that it wrote on this thread get their elements back.
void with_rollback(const std::function<void()>& work);

/// Whatever writes a tensor at once calls this first.
void note_write(const Tensor& tensor);

}  // namespace porcini
