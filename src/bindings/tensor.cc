#include <nanobind/ndarray.h>
#include <nanobind/stl/function.h>

#include <array>

#include "bindings/bindings.h"
#include "core/error.h"
#include "core/strides.h"
#include "runtime/rollback.h"
#include "runtime/trace.h"

namespace porcini::bindings {
namespace {

using namespace nb::literals;  // NOLINT(google-build-using-namespace)

/// Memory crosses to and from NumPy as plain bytes, so that every dtype can.
using Bytes = nb::ndarray<nb::numpy, uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

class BorrowedBuffer final : public Buffer {
 public:
  explicit BorrowedBuffer(const Bytes& bytes) : Buffer(Device::cpu, bytes.data()), owner_(bytes) {}
  bool is_exposed() const override { return true; }

 private:
  Bytes owner_;
};

class Loan {
 public:
  explicit Loan(std::shared_ptr<Buffer> buffer) : buffer_(std::move(buffer)) { ++buffer_->loans; }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() { --buffer_->loans; }

 private:
  std::shared_ptr<Buffer> buffer_;
};

Bytes lend(const Tensor& tensor) {
  if (tensor.is_traced()) return lend(Trace::running()->read(tensor));
  const Array& array = tensor.exposable_array();
  const nb::capsule owner(new Loan(array.buffer),
                          [](void* loan) noexcept { delete static_cast<Loan*>(loan); });
  return {array.data(), {static_cast<size_t>(array.type().bytes())}, owner};
}

/// A graph cannot record this, so it raises if either tensor is traced.
void rebind(const Tensor& tensor, const Tensor& to) {
  tensor.require_untraced();
  note_write(tensor);
  tensor.assign(to);
}

Array borrow(const Bytes& bytes, const TensorType& type) {
  if (static_cast<int64_t>(bytes.size()) != type.bytes()) {
    fail(ErrorKind::value, "got ", bytes.size(), " bytes; expected ", type.bytes(), " for ", type,
         '.');
  }
  return {std::make_shared<BorrowedBuffer>(bytes),
          std::make_shared<Layout>(Layout{type, row_major_strides(type.shape)})};
}

template <size_t Length>
struct Name {
  std::array<char, Length> letters{};
  // NOLINTNEXTLINE(google-explicit-constructor, modernize-avoid-c-arrays): it takes a literal.
  constexpr Name(const char (&literal)[Length]) { std::copy_n(literal, Length, letters.begin()); }
};

bool is_tensor_or_number(PyObject* object) {
  return as_tensor(object) != nullptr || PyFloat_Check(object) || PyLong_Check(object);
}

/// Python's arithmetic, as a type slot: this is the whole path of an eager `a + b`. What is neither
/// a tensor nor a plain number goes through the surface's `_as_operand` first.
template <Name OperatorName>
PyObject* binary_slot(PyObject* left, PyObject* right) {
  return guarded([&]() -> nb::object {
    static const OperatorInstance op(find_operator(OperatorName.letters.data()), {});
    std::array<PyObject*, 2> objects{left, right};
    nb::object converted;
    for (PyObject*& object : objects) {
      if (is_tensor_or_number(object)) continue;
      converted = surface.tensor_class.attr("_as_operand")(nb::handle(object));
      if (converted.is(nb::not_implemented())) return converted;
      object = converted.ptr();
    }
    return call_operator(op, objects);
  });
}

PyObject* power_slot(PyObject* base, PyObject* exponent, PyObject* modulus) {
  return modulus == Py_None ? binary_slot<"Pow">(base, exponent) : Py_NewRef(Py_NotImplemented);
}

PyObject* comparison_slot(PyObject* left, PyObject* right, int comparison) {
  static constexpr std::array slots{binary_slot<"Less">,    binary_slot<"LessEqual">,
                                    binary_slot<"Equal">,   binary_slot<"NotEqual">,
                                    binary_slot<"Greater">, binary_slot<"GreaterEqual">};
  return slots.at(comparison)(left, right);  // In the order of Py_LT to Py_GE.
}

template <class Function>
PyType_Slot slot(int id, Function* function) {
  return {id, reinterpret_cast<void*>(function)};
}

const PyType_Slot* tensor_slots() {
  static const std::array slots{
      slot(Py_nb_add, binary_slot<"Add">),
      slot(Py_nb_subtract, binary_slot<"Sub">),
      slot(Py_nb_multiply, binary_slot<"Mul">),
      slot(Py_nb_true_divide, binary_slot<"RealDiv">),
      slot(Py_nb_floor_divide, binary_slot<"FloorDiv">),
      slot(Py_nb_remainder, binary_slot<"FloorMod">),
      slot(Py_nb_and, binary_slot<"BitwiseAnd">),
      slot(Py_nb_or, binary_slot<"BitwiseOr">),
      slot(Py_nb_xor, binary_slot<"BitwiseXor">),
      slot(Py_nb_power, power_slot),
      slot(Py_tp_richcompare, comparison_slot),
      slot(Py_tp_hash, PyBaseObject_Type.tp_hash),
      PyType_Slot{},
  };
  return slots.data();
}

}  // namespace

TensorType type_from(int code, Shape shape) {
  if (code < 0 || code >= dtype_count) fail(ErrorKind::value, "there is no dtype ", code, '.');
  TensorType type{static_cast<DType>(code), std::move(shape)};
  check_size(type);
  return type;
}

void bind_tensor(nb::module_& module) {
  nb::class_<Tensor>(module, "Tensor", nb::type_slots(tensor_slots()),
                     "The base of `mindspore.Tensor`.")
      .def(nb::init<const Tensor&>(), "alias"_a)
      .def(
          "__init__",
          [](Tensor* self, int code, Shape shape) {
            const TensorType type = type_from(code, std::move(shape));
            new (self) Tensor(allocate_array(backend_of(Device::cpu), type));
          },
          "code"_a, "shape"_a, "On the host, and not yet written.")
      .def(
          "__init__",
          [](Tensor* self, int code, Shape shape, const Bytes& bytes) {
            new (self) Tensor(borrow(bytes, type_from(code, std::move(shape))));
          },
          "code"_a, "shape"_a, "shared_bytes"_a.noconvert())
      .def(
          "__init__",
          [](Tensor* self, int code, Shape shape, Tensor::Recipe recipe) {
            new (self) Tensor(type_from(code, std::move(shape)), std::move(recipe));
          },
          "code"_a, "shape"_a, "recipe"_a, "Deferred: `recipe` gives a tensor of that type.")
      .def_prop_ro("_recipe", &Tensor::recipe, nb::sig("def _recipe(self, /) -> typing.Any"))
      .def_prop_ro(
          "shape", [](const Tensor& self) { return nb::tuple(nb::cast(self.type().shape)); },
          nb::sig("def shape(self, /) -> tuple[int, ...]"))
      .def_prop_ro(
          "dtype", [](const Tensor& self) { return to_python(self.type().dtype); },
          nb::sig("def dtype(self, /) -> mindspore.common.dtype.Type"))
      .def_prop_ro("_version", &Tensor::version)
      .def_prop_ro("_is_traced", &Tensor::is_traced)
      .def("_make_attribute", &Tensor::make_attribute)
      .def("_make_parameter", &Tensor::make_parameter)
      .def("_rebind", rebind)
      .def("_lend", lend, nb::rv_policy::reference, "Its elements' bytes, shared with NumPy.");

  module.def("dtype_names", [] {
    std::vector<std::string_view> names;
    names.reserve(dtype_count);
    for (int code = 0; code < dtype_count; ++code)
      names.push_back(name_of(static_cast<DType>(code)));
    return names;
  });
  module.def("adopt_surface", [](nb::type_object tensor_class, nb::tuple dtypes) {
    surface = {tensor_class.release(), dtypes.release()};
  });
}

}  // namespace porcini::bindings
