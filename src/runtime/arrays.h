#pragma once

#include <functional>

#include "runtime/executable.h"

// Making, copying and moving arrays, and running executables on them.

namespace porcini {

/// Row-major and not yet written.
Array allocate_array(Backend& backend, TensorType type);

/// The same elements, row-major, in new memory on the same device.
Array copy_of(const Array& array);

/// The same elements and layout, in new memory of `backend`. One side is the CPU.
Array transfer(const Array& array, Backend& backend);

/// Overwrites the host array `to` with the elements of `from`, which has its type.
void copy_into(const Array& to, const Array& from);

/// Whether a run may write over `array`, a copy of that of a tensor which is to get a new value.
inline bool is_expendable(const Array& array) {
  return !array.buffer->is_exposed() && array.view_count() == 2;
}

/// As `executable.run`, but no output is a view of exposed memory, `donated` apart.
Arrays execute(const Executable& executable, const Arrays& inputs,
               std::span<const Scalar> numbers = {}, const Buffer* donated = nullptr,
               const Occasion& occasion = {});

/// Long work is handed to `wrapper` to run, so that a host language can drop its lock meanwhile.
/// The work touches no `Tensor`.
void wrap_long_work(void (*wrapper)(const std::function<void()>& work));

/// Appends what an executable for `array` is specialised on.
void append_layout(std::string& key, const Array& array);

}  // namespace porcini
