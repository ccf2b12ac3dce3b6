// Running results along an axis.

#include <limits>

#include "operators/families.h"
#include "primitives/scan.h"

namespace porcini {
namespace {

/// A scalar has the axes 0 and -1, as a vector of one element does.
Value with_an_axis(Value x) { return x.rank() == 0 ? reshape(x, {1}) : x; }

Operator running_total(std::string_view name, const char* what, Op op, int neutral) {
  return {
      .name = name,
      .doc = text("The running ", what, " along `axis`, from its end if `reverse`. With ",
                  "`exclusive`, each leaves its own entry out, so the first is ", neutral, '.'),
      .attributes = {{"exclusive", Takes::boolean, false}, {"reverse", Takes::boolean, false}},
      .inputs = {{"x"}, {"axis", Takes::integer}},
      .body = [=](const Call& call) -> Values {
        Value x = with_an_axis(call.tensor("x", dtypes::numbers));
        const int64_t axis = call.axis("axis", x.rank());
        const bool reverse = call.get<bool>("reverse");
        if (call.get<bool>("exclusive")) x = preceding(x, axis, reverse, neutral);
        return {reshape(cumulative(op, x, axis, reverse), call.tensor("x").shape())};
      },
  };
}

Operator running_best(std::string_view name, const char* what, Op op, const Parameter& along,
                      DType index_type) {
  return {
      .name = name,
      .doc = text("The running ", what, " along `", along.name, "`, and the ", index_type,
                  " index of its latest occurrence. A NaN wins."),
      .attributes = {along},
      .inputs = {{"x"}},
      .returns_tuple = true,
      .body = [=](const Call& call) -> Values {
        const Value given = call.tensor("x", dtypes::ordered);
        const Value x = with_an_axis(given);
        const int64_t axis = call.axis(along.name, x.rank());
        const int64_t length = x.shape()[axis];
        call.require("x", length <= std::numeric_limits<int32_t>::max(), "an axis below 2^31");
        const Value best = cumulative(op, x, axis);
        const Value place = positions(call.graph(), splice(Shape(x.rank(), 1), axis, {length}));
        const Value claim = select(equal(x, best) | is_nan(x), cast(place, index_type), 0);
        return {reshape(best, given.shape()),
                reshape(cumulative(Op::maximum, claim, axis), given.shape())};
      },
  };
}

}  // namespace

void define_scans(Registry& registry) {
  registry.push_back(running_total("CumSum", "sum", Op::add, 0));
  registry.push_back(running_total("CumProd", "product", Op::multiply, 1));
  registry.push_back(
      running_best("Cummax", "maximum", Op::maximum, {"dim", Takes::integer, -1}, DType::i64));
  registry.push_back(
      running_best("Cummin", "minimum", Op::minimum, {"axis", Takes::integer}, DType::i32));
}

}  // namespace porcini
