#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "runtime/dispatch.h"

namespace porcini::bindings {

namespace nb = nanobind;

void bind_callbacks(nb::module_& module);
void bind_devices(nb::module_& module);
void bind_dlpack(nb::module_& module);
void bind_functions(nb::module_& module);
void bind_graphs(nb::module_& module);
void bind_models(nb::module_& module);
void bind_operators(nb::module_& module);
void bind_profiles(nb::module_& module);
void bind_plans(nb::module_& module);
void bind_ranks(nb::module_& module);
void bind_tapes(nb::module_& module);
void bind_tensor(nb::module_& module);

/// What `mindspore` builds on this module's classes, and hands back so that results can use it.
struct Surface {
  /// The subclass of `Tensor` that operators return.
  nb::handle tensor_class;
  /// A tuple of the dtype objects, in the order of `DType`.
  nb::handle dtypes;
};
inline Surface surface;

/// Null unless `object` is a tensor. Raises if its constructor never ran.
const Tensor* as_tensor(nb::handle object);
nb::object to_python(Tensor tensor);
nb::tuple to_python(const Tensors& tensors);
nb::object to_python(DType dtype);
nb::object to_python(const Argument& argument);

/// Raises unless there is such a type.
TensorType type_from(int code, Shape shape);

/// Tensors become operands of `inputs`. So does a number, where `takes` allows one.
Argument to_argument(nb::handle object, Takes takes, Inputs& inputs);

/// Calls `op` with one Python object for each of its inputs, defaults apart.
nb::object call_operator(const OperatorInstance& op, std::span<PyObject* const> objects);

/// What `work` returns, when `runner` calls it.
template <class Runner>
nb::object result_of(const nb::callable& work, const Runner& runner) {
  nb::object result;
  runner([&] { result = work(); });
  return result;
}

/// Sets the Python exception for the C++ one that is being handled.
void raise_current_exception();

/// For the type slots that bypass nanobind's dispatch: the result of `work`, or null if it raised.
template <class Work>
PyObject* guarded(const Work& work) noexcept {
  try {
    return work().release().ptr();
  } catch (...) {
    raise_current_exception();
    return nullptr;
  }
}

}  // namespace porcini::bindings
