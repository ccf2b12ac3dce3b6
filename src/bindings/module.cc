#include "backends/cpu/cpu_backend.h"
#include "bindings/bindings.h"
#include "bindings/interpreter.h"
#include "core/error.h"

namespace porcini::bindings {
namespace {

PyObject* traced_value_error = nullptr;

PyObject* exception_class(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::type: return PyExc_TypeError;
    case ErrorKind::value: return PyExc_ValueError;
    case ErrorKind::index: return PyExc_IndexError;
    case ErrorKind::key: return PyExc_KeyError;
    case ErrorKind::memory: return PyExc_MemoryError;
    case ErrorKind::not_implemented: return PyExc_NotImplementedError;
    case ErrorKind::traced_value: return traced_value_error;
    default: return PyExc_RuntimeError;
  }
}

void bind_errors(nb::module_& module) {
  // Not an Exception, so that a handler in the traced code cannot swallow it.
  traced_value_error = PyErr_NewExceptionWithDoc(
      "porcini._core.TracedValueError", "Python needs the elements of a tensor that is traced.",
      PyExc_BaseException, nullptr);
  module.attr("TracedValueError") = nb::handle(traced_value_error);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    halt_if_left_behind();
    try {
      std::rethrow_exception(thrown);
    } catch (const Error&) {
      raise_current_exception();
    }
  });
}

/// Has one of the array type's conversions to a number drop the axes of extent 1 first.
template <unaryfunc PyNumberMethods::*Slot>
void squeeze_before(PyNumberMethods& methods) {
  static const unaryfunc strict = methods.*Slot;
  methods.*Slot = [](PyObject* array) {
    const nb::object squeezed = nb::steal(PyObject_CallMethod(array, "squeeze", nullptr));
    return squeezed.is_valid() ? strict(squeezed.ptr()) : nullptr;
  };
}

/// Python cannot set the methods of a built-in type, so `porcini.numpy_aliases` asks for this.
void let_lone_elements_be_numbers() {
  const nb::object type = nb::module_::import_("numpy").attr("ndarray");
  PyNumberMethods& methods = *reinterpret_cast<PyTypeObject*>(type.ptr())->tp_as_number;
  squeeze_before<&PyNumberMethods::nb_float>(methods);
  squeeze_before<&PyNumberMethods::nb_int>(methods);
}

}  // namespace

void raise_current_exception() {
  try {
    throw;
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const Error& error) {
    PyErr_SetString(exception_class(error.kind()), error.what());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

}  // namespace porcini::bindings

NB_MODULE(_core, module) {
  using namespace porcini;            // NOLINT(google-build-using-namespace)
  using namespace porcini::bindings;  // NOLINT(google-build-using-namespace)
  module.doc() = "Porcini's engine. Programs use it through `mindspore` and `porcini`.";
  nb::set_leak_warnings(false);  // The surface's classes live as long as the process.
  use_backend(cpu::backend());
  share_the_interpreter();
  module.def("let_lone_elements_be_numbers", let_lone_elements_be_numbers);
  bind_errors(module);
  bind_tensor(module);
  bind_operators(module);
  bind_functions(module);
  bind_graphs(module);
  bind_models(module);
  bind_dlpack(module);
  bind_plans(module);
  bind_tapes(module);
  bind_callbacks(module);
  bind_devices(module);
  bind_profiles(module);
  bind_ranks(module);
}
