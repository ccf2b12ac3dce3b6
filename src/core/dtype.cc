#include "core/dtype.h"

#include <array>

#include "core/text.h"

namespace porcini {
namespace {

struct Facts {
  std::string_view name;
  int64_t size;
};

constexpr std::array<Facts, dtype_count> facts{{{"bool", 1},
                                                {"int8", 1},
                                                {"uint8", 1},
                                                {"int16", 2},
                                                {"uint16", 2},
                                                {"int32", 4},
                                                {"uint32", 4},
                                                {"int64", 8},
                                                {"uint64", 8},
                                                {"float16", 2},
                                                {"bfloat16", 2},
                                                {"float32", 4},
                                                {"float64", 8},
                                                {"complex64", 8},
                                                {"complex128", 16}}};

}  // namespace

std::string_view name_of(DType dtype) { return facts[static_cast<size_t>(dtype)].name; }

int64_t size_of(DType dtype) { return facts[static_cast<size_t>(dtype)].size; }

std::ostream& operator<<(std::ostream& out, DType dtype) { return out << name_of(dtype); }

std::ostream& operator<<(std::ostream& out, DTypeSet set) {
  std::vector<std::string> names;
  for (int i = 0; i < dtype_count; ++i) {
    if (set.has(static_cast<DType>(i))) names.emplace_back(facts[i].name);
  }
  return out << alternatives(names);
}

}  // namespace porcini
