// Operators that zero elements at random, and scale the others up to keep the mean.

#include "operators/families.h"
#include "operators/generator.h"

namespace porcini {
namespace {

Parameter keep_prob() { return {"keep_prob", Takes::real, 0.5}; }

void check_some_kept(const Call& call) {
  const double share = call.real("keep_prob");
  call.require("keep_prob", share > 0 && share <= 1, "a share above 0 and at most 1");
}

/// A dropped element is zero even if it was not finite.
Value thinned(Value x, Value is_kept, const Term& share) {
  const Value wide = dtypes::floats.has(x.dtype()) ? widen(x) : cast(x, DType::f64);
  const auto* given = std::get_if<Value>(&share);
  const Value divisor = given != nullptr ? cast(stop_gradient(*given), wide.dtype())
                                         : number(x.graph(), std::get<Scalar>(share), wide.dtype());
  return cast(select(is_kept, wide * select(less(0, divisor), 1 / divisor, 0), 0), x.dtype());
}

Values dropout(const Call& call, Generator& generator) {
  const Value x = call.tensor("x", dtypes::floats);
  const Value is_kept = less(generator.uniform(x.shape()), call.real("keep_prob"));
  return {thinned(x, is_kept, call.real("keep_prob")), cast(is_kept, x.dtype())};
}

Values dropout_gradient(const Call& call) {
  const Value dy = call.tensor("dy", dtypes::floats);
  const Value mask = call.tensor("mask");
  call.require("mask", mask.shape() == dy.shape(), text(dy.shape(), ", as 'dy' has"));
  return {thinned(dy, cast(mask, DType::boolean), call.real("keep_prob"))};
}

Operator of_channels(std::string_view name, int64_t rank) {
  const auto draw = [rank](const Call& call, Generator& generator) -> Values {
    const Value x = call.tensor("x", dtypes::reals);
    call.require("x", x.rank() == rank, text("rank ", rank));
    Shape channels = x.shape();
    std::fill(channels.begin() + 2, channels.end(), 1);
    const Value is_kept = less(generator.uniform(channels), call.real("keep_prob"));
    return {thinned(x, is_kept, call.real("keep_prob")), broadcast_to(is_kept, x.shape())};
  };
  const auto validate = [](const Call& call) {
    const double share = call.real("keep_prob");
    call.require("keep_prob", share >= 0 && share <= 1, "a share from 0 to 1");
  };
  return {
      .name = name,
      .doc = text("Dropout of whole channels of `x`, which has rank ", rank,
                  " and its channels on axis 1. Also gives the bool mask of what it kept."),
      .attributes = {keep_prob()},
      .inputs = {{"x"}, {"generator"}},
      .returns_tuple = true,
      .assigns = {"generator"},
      .validate = validate,
      .body = drawing(draw),
  };
}

Value given_share(const Call& call) {
  const Value share = call.tensor("keep_prob", dtypes::floats);
  call.require("keep_prob", share.size() == 1, "one element");
  return reshape(share, {});
}

Values make_mask(const Call& call, Generator& generator) {
  const Shape shape = call.integers("shape");
  check_size({DType::i64, shape});
  const int64_t bytes = ceil_div(element_count(shape), 128) * 16;
  const Value is_kept = less(generator.uniform({8, bytes}), cast(given_share(call), DType::f32));
  const Value bit = cast(positions(call.graph(), {8, 1}), DType::i32);
  const Value packed = reduce(Op::add, binary(Op::shift_left, cast(is_kept, DType::i32), bit), {0});
  return {cast(reshape(packed, {bytes}), DType::u8)};
}

Values apply_mask(const Call& call) {
  const Value x = call.tensor("input_x", dtypes::reals);
  const Value mask = call.tensor("mask", {DType::u8});
  call.require("mask", mask.rank() == 1 && mask.size() >= ceil_div(x.size(), 8),
               text("a vector with a bit for each of the ", x.size(), " elements"));
  const Value place = positions(call.graph(), x.shape());
  const Value byte = cast(gather(mask, 0, binary(Op::shift_right, place, 3)), DType::i32);
  const Value bit = binary(Op::shift_right, byte, cast(place, DType::i32) & 7) & 1;
  return {thinned(x, cast(bit, DType::boolean), given_share(call))};
}

}  // namespace

void define_dropout(Registry& registry) {
  registry.push_back({
      .name = "Dropout",
      .doc = "Keeps each element with probability `keep_prob` and divides it by that; the others "
             "are zero. Also gives the mask, of ones and zeros in the dtype of `x`.",
      .attributes = with_seeds({keep_prob()}, "Seed0", "Seed1"),
      .inputs = {{"x"}, {"generator"}},
      .returns_tuple = true,
      .assigns = {"generator"},
      .validate = check_some_kept,
      .body = drawing(dropout),
  });
  registry.push_back({
      .name = "DropoutGrad",
      .doc = "The gradient of Dropout's input, from its result's gradient and its mask.",
      .attributes = {keep_prob()},
      .inputs = {{"dy"}, {"mask"}},
      .validate = check_some_kept,
      .body = dropout_gradient,
  });
  registry.push_back(of_channels("Dropout2D", 4));
  registry.push_back(of_channels("Dropout3D", 5));
  registry.push_back({
      .name = "DropoutGenMask",
      .doc = "A uint8 vector with a bit for each element of `shape`, set with probability "
             "`keep_prob`. Its length is a multiple of 16.",
      .attributes = with_seeds({}, "Seed0", "Seed1"),
      .inputs = {{"shape", Takes::integers}, {"keep_prob", tensor_or_number}, {"generator"}},
      .assigns = {"generator"},
      .body = drawing(make_mask),
  });
  registry.push_back({
      .name = "DropoutDoMask",
      .doc = "Dropout with a mask that DropoutGenMask made.",
      .inputs = {{"input_x"}, {"mask"}, {"keep_prob", tensor_or_number}},
      .body = apply_mask,
  });
}

}  // namespace porcini
