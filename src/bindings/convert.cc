// Between Python's objects and the engine's.

#include "bindings/bindings.h"
#include "core/error.h"
#include "core/overloaded.h"

namespace porcini::bindings {
namespace {

/// Only a subscript nests, and no deeper than this.
constexpr int deepest_nesting = 2;

/// A NumPy scalar stands for the Python number that it holds.
nb::object plain(nb::handle object) {
  static const nb::handle numpy_scalar =
      nb::object(nb::module_::import_("numpy").attr("generic")).release();
  return nb::isinstance(object, numpy_scalar) ? object.attr("item")() : nb::borrow(object);
}

std::optional<Scalar> to_scalar(nb::handle object) {
  PyObject* const raw = object.ptr();
  if (PyFloat_Check(raw)) return PyFloat_AS_DOUBLE(raw);
  if (PyBool_Check(raw)) return raw == Py_True;
  if (PyComplex_Check(raw)) {
    return std::complex(PyComplex_RealAsDouble(raw), PyComplex_ImagAsDouble(raw));
  }
  if (!PyLong_Check(raw)) return std::nullopt;
  int64_t as_signed = 0;
  uint64_t as_unsigned = 0;
  const nb::int_ integer(object);
  if (nb::try_cast(integer, as_signed)) return as_signed;
  if (nb::try_cast(integer, as_unsigned)) return as_unsigned;
  fail(ErrorKind::value, "an int has ", nb::cast<int64_t>(integer.attr("bit_length")()),
       " bits; expected one that fits in 64.");
}

std::optional<DType> to_dtype(nb::handle object) {
  for (int code = 0; code < dtype_count; ++code) {
    if (object.is(PyTuple_GET_ITEM(surface.dtypes.ptr(), code))) return static_cast<DType>(code);
  }
  return std::nullopt;
}

/// As Python does, it clips a bound that is too large.
std::optional<int64_t> slice_part(const nb::object& part) {
  if (part.is_none()) return std::nullopt;
  if (PyIndex_Check(part.ptr()) == 0) {
    fail(ErrorKind::type, "a slice holds a ", nb::inst_name(part).c_str(),
         "; expected an integer.");
  }
  const int64_t value = PyNumber_AsSsize_t(part.ptr(), nullptr);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

/// Such a tensor may stand for an axis, a shape or pairs.
bool holds_ints(const Tensor& tensor, Takes takes) {
  const size_t rank = includes(takes, Takes::pairs) ? 2 : 1;
  return dtypes::integers.has(tensor.type().dtype) && tensor.type().shape.size() <= rank;
}

Argument convert(nb::handle object, Takes takes, Inputs& inputs, int depth) {
  const bool takes_ints = includes(takes, Takes::integer | Takes::integers | Takes::pairs);
  if (const Tensor* tensor = as_tensor(object)) {
    const bool is_read =
        takes_ints && !includes(takes, Takes::tensor) && holds_ints(*tensor, takes);
    if (!is_read) return inputs.add_operand(*tensor);
    return convert(object.attr("asnumpy")().attr("tolist")(), takes, inputs, depth);
  }
  if (const std::optional<Scalar> number = to_scalar(object)) {
    if (includes(takes, Takes::number)) return inputs.add_operand(*number);
    if (number->dtype() == DType::boolean) return number->as<bool>();
    if (number->dtype() == DType::i64) return number->as<int64_t>();
    if (number->dtype() == DType::f64) return number->as<double>();
    if (number->dtype() == DType::u64) {
      fail(ErrorKind::value, "the int ", *number, " is too large; expected under 2^63.");
    }
  } else if (nb::isinstance<nb::tuple>(object) || nb::isinstance<nb::list>(object)) {
    if (depth < deepest_nesting) {
      const Takes each = takes_ints ? Takes::integer : Takes::tensor;
      Sequence items;
      for (const nb::handle item : object) items.push_back(convert(item, each, inputs, depth + 1));
      return items;
    }
  } else if (object.is_none()) {
    return std::monostate{};
  } else if (object.is(nb::ellipsis())) {
    return Ellipsis{};
  } else if (nb::isinstance<nb::slice>(object)) {
    return SliceIndex{slice_part(object.attr("start")), slice_part(object.attr("stop")),
                      slice_part(object.attr("step"))};
  } else if (nb::isinstance<nb::str>(object)) {
    if (std::string word; nb::try_cast(object, word)) return word;
  } else if (const std::optional<DType> dtype = to_dtype(object)) {
    return *dtype;
  } else if (const nb::object number = plain(object); !number.type().is(object.type())) {
    return convert(number, takes, inputs, depth);
  } else if (const std::optional<DType> widest = to_dtype(nb::getattr(object, "widest", object))) {
    return *widest;  // A family of dtypes, such as `float_`.
  }
  return Unsupported{nb::inst_name(object).c_str()};
}

}  // namespace

const Tensor* as_tensor(nb::handle object) {
  if (!object.type().is(surface.tensor_class) && !nb::isinstance<Tensor>(object)) return nullptr;
  if (!nb::inst_ready(object)) fail(ErrorKind::type, "a Tensor was used before its __init__ ran.");
  return nb::inst_ptr<Tensor>(object);
}

nb::object to_python(Tensor tensor) {
  nb::object object = nb::inst_alloc(surface.tensor_class);
  new (nb::inst_ptr<Tensor>(object)) Tensor(std::move(tensor));
  nb::inst_mark_ready(object);
  return object;
}

nb::tuple to_python(const Tensors& tensors) {
  nb::list items;
  for (const Tensor& tensor : tensors) items.append(to_python(tensor));
  return nb::tuple(items);
}

nb::object to_python(DType dtype) { return surface.dtypes[static_cast<int>(dtype)]; }

nb::object to_python(const Argument& argument) {
  return std::visit(Overloaded{
                        [](DType dtype) { return to_python(dtype); },
                        [](const std::string& word) { return nb::cast(word); },
                        [](const Sequence& items) -> nb::object {
                          nb::list list;
                          for (const Argument& item : items) list.append(to_python(item));
                          return nb::tuple(list);
                        },
                        []<class T>(const T& value) -> nb::object {
                          if constexpr (std::is_arithmetic_v<T>) return nb::cast(value);
                          return nb::none();
                        },
                    },
                    argument);
}

Argument to_argument(nb::handle object, Takes takes, Inputs& inputs) {
  return convert(object, takes, inputs, 0);
}

}  // namespace porcini::bindings
