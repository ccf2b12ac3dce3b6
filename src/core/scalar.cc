#include "core/scalar.h"

#include <ostream>

namespace porcini {

std::ostream& operator<<(std::ostream& out, const Scalar& scalar) {
  switch (scalar.dtype()) {
    case DType::boolean: return out << (scalar.as<bool>() ? "True" : "False");
    case DType::i64: return out << scalar.as<int64_t>();
    case DType::u64: return out << scalar.as<uint64_t>();
    case DType::f64: return out << scalar.as<double>();
    default: return out << scalar.as<std::complex<double>>();
  }
}

}  // namespace porcini
