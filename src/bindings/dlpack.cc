// DLPack. The memory itself crosses as it does to and from NumPy, as plain bytes: this only gives
// those a dtype and a shape, or takes them off.

#include <nanobind/ndarray.h>
#include <nanobind/stl/tuple.h>

#include "bindings/bindings.h"
#include "core/error.h"

namespace porcini::bindings {
namespace {

nb::dlpack::dtype in_dlpack(DType dtype) {
  using Code = nb::dlpack::dtype_code;
  Code code = dtype == DType::bf16 ? Code::Bfloat : Code::Float;
  if (dtype == DType::boolean) code = Code::Bool;
  if (dtypes::signed_integers.has(dtype)) code = Code::Int;
  if (dtypes::unsigned_integers.has(dtype)) code = Code::UInt;
  if (dtypes::complexes.has(dtype)) code = Code::Complex;
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * size_of(dtype)), 1};
}

/// NumPy's limit. Nanobind has one too, beyond which it aborts.
void check_rank(size_t rank) {
  constexpr size_t limit = 64;
  if (rank < limit) return;
  fail(ErrorKind::value, "DLPack: the rank is ", rank, "; expected under ", limit, '.');
}

nb::object offered(const nb::object& bytes, int code, const std::vector<size_t>& shape) {
  check_rank(shape.size());
  void* const data = nb::cast<nb::ndarray<uint8_t, nb::c_contig>>(bytes, false).data();
  const nb::dlpack::dtype dtype = in_dlpack(type_from(code, {}).dtype);
  return nb::cast(
      nb::ndarray<nb::array_api>(data, shape.size(), shape.data(), bytes, nullptr, dtype));
}

/// Its dtype, and a NumPy array with a last axis for the bytes of each element.
template <class... Access>
std::pair<nb::object, nb::object> as_bytes(const nb::ndarray<Access...>& array) {
  if (array.device_type() != nb::device::cpu::value) {
    fail(ErrorKind::value, "from_dlpack: the array is on a device; expected one on the host.");
  }
  check_rank(array.ndim());
  for (int code = 0; code < dtype_count; ++code) {
    const auto dtype = static_cast<DType>(code);
    if (in_dlpack(dtype) != array.dtype()) continue;
    std::vector<size_t> shape;
    Dims strides;
    for (size_t axis = 0; axis < array.ndim(); ++axis) {
      shape.push_back(array.shape(axis));
      strides.push_back(array.stride(axis) * size_of(dtype));
    }
    shape.push_back(size_of(dtype));
    strides.push_back(1);
    const nb::capsule owner(new nb::ndarray<Access...>(array), [](void* held) noexcept {
      delete static_cast<nb::ndarray<Access...>*>(held);
    });
    return {to_python(dtype), nb::cast(nb::ndarray<nb::numpy, Access...>(
                                  array.data(), shape.size(), shape.data(), owner, strides.data(),
                                  nb::dtype<uint8_t>()))};
  }
  fail(ErrorKind::type, "from_dlpack: the dtype has DLPack's code ", +array.dtype().code, " and ",
       +array.dtype().bits, " bits; expected ", dtypes::all, '.');
}

/// Only a capsule goes to nanobind, whose other ways in crash on some of NumPy's scalars.
std::pair<nb::object, nb::object> accepted(nb::handle source) {
  if (nb::isinstance<nb::capsule>(source)) {
    if (nb::ndarray<> array; nb::try_cast(source, array, false)) return as_bytes(array);
    if (nb::ndarray<nb::ro> array; nb::try_cast(source, array, false)) return as_bytes(array);
  }
  fail(ErrorKind::type, "from_dlpack: got a ", nb::inst_name(source).c_str(),
       "; expected an object with __dlpack__, or a capsule that is not yet used.");
}

}  // namespace

void bind_dlpack(nb::module_& module) {
  module.def("offer_dlpack", offered, "An object with `__dlpack__`, over a tensor's lent bytes.");
  module.def("accept_dlpack", accepted, nb::arg("source").none());
}

}  // namespace porcini::bindings
