// Operators that make a tensor of one repeated value.

#include "operators/families.h"

namespace porcini {
namespace {

Operator constant(std::string_view name, const char* doc, int value) {
  return {
      .name = name,
      .doc = doc,
      .inputs = {{"shape", Takes::integer | Takes::integers}, {"type", Takes::dtype}},
      .body = [value](const Call& call) -> Values {
        return {full(call.graph(), {call.get<DType>("type"), call.integers("shape")}, value)};
      },
  };
}

Operator constant_like(std::string_view name, const char* doc, int value) {
  return {
      .name = name,
      .doc = doc,
      .inputs = {{"input_x"}},
      .body = [value](const Call& call) -> Values {
        return {full(call.graph(), call.tensor("input_x").type(), value)};
      },
  };
}

Values fill(const Call& call) {
  return {
      broadcast_to(cast(call.tensor("value"), call.get<DType>("type")), call.integers("shape"))};
}

}  // namespace

void define_creation(Registry& registry) {
  registry.push_back(constant("Zeros", "Zeros of the given shape and dtype.", 0));
  registry.push_back(constant("Ones", "Ones of the given shape and dtype.", 1));
  registry.push_back(constant_like("ZerosLike", "Zeros of the input's shape and dtype.", 0));
  registry.push_back(constant_like("OnesLike", "Ones of the input's shape and dtype.", 1));
  registry.push_back({
      .name = "Fill",
      .doc = "A tensor of the given dtype and shape that holds `value` everywhere.",
      .inputs = {{"type", Takes::dtype}, {"shape", Takes::integers}, {"value", tensor_or_number}},
      .body = fill,
  });
  registry.push_back({
      .name = "FillV2",
      .doc = "A tensor of the given shape that holds `value` everywhere, in its dtype.",
      .inputs = {{"shape", Takes::integers}, {"value"}},
      .body = [](const Call& call) -> Values {
        return {broadcast_to(call.tensor("value"), call.integers("shape"))};
      },
  });
}

}  // namespace porcini
