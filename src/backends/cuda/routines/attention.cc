#include "backends/cuda/routines/attention.h"

#include <algorithm>

#include "backends/cuda/routines/products.h"
#include "primitives/pointwise.h"
#include "primitives/reductions.h"
#include "primitives/statistics.h"
#include "primitives/views.h"
#include "transforms/merge_repeats.h"

namespace porcini::cuda {
namespace {

// What cuDNN's engines take on every card.
constexpr int64_t width_step = 8;
constexpr int64_t largest_width = 128;
constexpr int64_t most_batches = 65535;

/// A gradient's operator builds its numbers and views anew, so equal values need not be one.
bool is_same(Value a, Value b, int depth = 8) {
  if (a == b) return true;
  return depth > 0 && a.index == b.index && a.node->as<Input>() == nullptr &&
         signature(*a.node, {}) == signature(*b.node, {}) &&
         std::ranges::equal(a.node->inputs, b.node->inputs,
                            [&](Value x, Value y) { return is_same(x, y, depth - 1); });
}

Value uncast(Value x) {
  while (is_op(x, Op::cast) && dtypes::floats.has(x.dtype()) &&
         dtypes::floats.has(x.node->inputs[0].dtype())) {
    x = x.node->inputs[0];
  }
  return x;
}

/// A value or its transpose, which can be had without adding to the graph.
struct Matrices {
  Value base;
  bool is_transposed = false;

  static Matrices of(Value x) {
    const auto* turn = x.node->as<Transpose>();
    if (turn == nullptr || turn->order.back() != x.rank() - 2) return {x};
    const bool keeps_batch = std::is_sorted(turn->order.begin(), turn->order.end() - 1);
    return keeps_batch ? of(x.node->inputs[0]).transposed() : Matrices{x};
  }

  Matrices transposed() const { return {base, !is_transposed}; }
  int64_t rows() const { return base.shape().rbegin()[is_transposed ? 0 : 1]; }
  int64_t columns() const { return transposed().rows(); }

  /// Of rank 4.
  Value heads() const {
    const Value x = is_transposed ? transpose_matrices(base) : base;
    return x.rank() == 3 ? expand_dims(x, 1) : x;
  }

  bool operator==(const Matrices& other) const {
    return is_transposed == other.is_transposed && is_same(base, other.base);
  }
};

/// `rest`, multiplied or divided by one number.
struct Scaled {
  Value rest;
  Op op = Op::multiply;
  std::optional<Value> by = {};

  static Scaled of(Value x) {
    x = uncast(x);
    const Values& terms = x.node->inputs;
    for (const Op op : {Op::multiply, Op::divide}) {
      if (is_op(x, op) && terms[1].size() == 1) return {uncast(terms[0]), op, terms[1]};
    }
    if (is_op(x, Op::multiply) && terms[0].size() == 1) {
      return {uncast(terms[1]), Op::multiply, terms[0]};
    }
    return {x};
  }

  bool scales_as(const Scaled& other) const {
    return op == other.op && (by && other.by ? is_same(*by, *other.by) : !by && !other.by);
  }

  Value factor() const {
    const Value given = by ? cast(*by, DType::f32) : number(rest.graph(), 1, DType::f32);
    return reshape(op == Op::divide ? 1 / given : given, {1, 1, 1, 1});
  }
};

/// The softmax of some scores, and what they were made from.
struct Weights {
  Value value;
  Matrices queries;
  Matrices keys;
  Scaled scale;
  std::optional<Value> bias;

  static std::optional<Weights> of(Value x) {
    const auto* softmax = x.node->as<Softmax>();
    if (softmax == nullptr || softmax->is_log || softmax->axes != Dims{x.rank() - 1}) return {};
    const Value scores = uncast(x.node->inputs[0]);
    if (!is_op(scores, Op::add)) return of(x, scores, {});
    const Values& terms = scores.node->inputs;
    const auto found = of(x, terms[0], terms[1]);
    return found ? found : of(x, terms[1], terms[0]);
  }

  static std::optional<Weights> of(Value x, Value scores, std::optional<Value> bias) {
    const Scaled scale = Scaled::of(scores);
    const Node& product = *scale.rest.node;
    if (product.as<StridedMatMul>() == nullptr || scale.rest.shape() != x.shape()) return {};
    const Weights found{x, Matrices::of(product.inputs[0]),
                        Matrices::of(product.inputs[1]).transposed(), scale, bias};
    return found.suits_cudnn() ? std::optional(found) : std::nullopt;
  }

  bool suits_cudnn() const {
    const Shape& shape = value.shape();
    return (value.rank() == 3 || value.rank() == 4) && dtypes::halves.has(keys.base.dtype()) &&
           keys.columns() % width_step == 0 && keys.columns() <= largest_width &&
           keys.rows() % width_step == 0 && queries.rows() > 1 &&
           *std::max_element(shape.begin(), shape.end() - 2) <= most_batches;
  }

  /// An `Attention`'s first inputs.
  Values inputs(Value values) const {
    Values all{queries.heads(), keys.heads(), values, scale.factor()};
    if (!bias) return all;
    // Legalizing has widened a bias of half precision.
    const bool was_half = is_op(*bias, Op::cast) && bias->node->inputs[0].dtype() == values.dtype();
    const Value term = was_half ? bias->node->inputs[0] : cast(*bias, DType::f32);
    Shape shape = term.shape();
    shape.insert(shape.begin(), value.rank() - term.rank(), 1);
    std::copy(value.shape().end() - 2, value.shape().end(), shape.end() - 2);
    all.push_back(Matrices{broadcast_to(term, shape)}.heads());
    return all;
  }
};

/// `weights * (dy - sum(dy * weights))`, as `softmax_gradient` writes it.
std::optional<std::pair<Value, Value>> weights_and_dy(Value x) {
  if (!is_op(x, Op::multiply) || !is_op(x.node->inputs[1], Op::subtract)) return {};
  const Value weights = uncast(x.node->inputs[0]);
  const Values& difference = x.node->inputs[1].node->inputs;
  const Value dy = uncast(difference[0]);
  const auto* sum = difference[1].node->as<Reduce>();
  if (sum == nullptr || sum->op != Op::add || sum->axes != Dims{x.rank() - 1}) return {};
  const Value terms = difference[1].node->inputs[0];
  const bool matches = is_op(terms, Op::multiply) && uncast(terms.node->inputs[0]) == dy &&
                       uncast(terms.node->inputs[1]) == weights && dy.shape() == x.shape() &&
                       weights.shape() == x.shape();
  return matches ? std::optional(std::pair(weights, dy)) : std::nullopt;
}

/// A matrix product that an `Attention` gives.
struct Match {
  Weights weights;
  Attention::Role finds;
  std::optional<Matrices> values;
  std::optional<Matrices> d_output;
  /// Which factor is as large as the scores. If the second, the product is that result's transpose.
  size_t factor = 0;

  static std::optional<Match> of(const Node& node, const Values& inputs) {
    if (node.as<StridedMatMul>() == nullptr) return {};
    const Matrices a = Matrices::of(inputs[0]);
    const Matrices b = Matrices::of(inputs[1]);
    if (auto found = of(a, b)) return found;
    auto found = of(b.transposed(), a.transposed());
    if (found) found->factor = 1;
    return found;
  }

  static std::optional<Match> of(Matrices large, Matrices other) {
    const auto fits = [](const Weights& weights, Matrices x) {
      return x.base.dtype() == weights.keys.base.dtype() && x.columns() == weights.keys.columns();
    };
    if (const auto weights = Weights::of(uncast(large.base))) {
      if (!fits(*weights, other)) return {};
      return large.is_transposed ? Match{*weights, Attention::d_values, {}, other}
                                 : Match{*weights, Attention::output, other, {}};
    }
    const Scaled d_scores = Scaled::of(large.base);
    const auto parts = weights_and_dy(d_scores.rest);
    const auto weights = parts ? Weights::of(parts->first) : std::nullopt;
    if (!parts || !weights || parts->second.node->as<StridedMatMul>() == nullptr) return {};
    const Values& factors = parts->second.node->inputs;
    const Matrices d_output = Matrices::of(factors[0]);
    if (!d_scores.scales_as(weights->scale) || !fits(*weights, d_output) ||
        other != (large.is_transposed ? weights->queries : weights->keys)) {
      return {};
    }
    return Match{*weights, large.is_transposed ? Attention::d_keys : Attention::d_queries,
                 Matrices::of(factors[1]).transposed(), d_output};
  }
};

/// If anything else needs the weights, such as dropout or a bias's gradient, they are computed
/// after all, and the plain products cost less.
bool has_only_fused_uses(Value weights) {
  const Graph& graph = weights.graph();
  ValueMap<uint8_t> is_needed(graph);
  for (const Value output : graph.outputs) is_needed[output] = 1;
  for (auto at = graph.nodes().rbegin(); &*at != weights.node; ++at) {
    const Node& node = *at;
    if (std::ranges::none_of(node.results(), [&](Value y) { return is_needed[y] != 0; })) continue;
    const auto match = Match::of(node, node.inputs);
    if (match && match->weights.value == weights) {
      is_needed[node.inputs[1 - match->factor]] = 1;
    } else {
      for (const Value x : node.inputs) is_needed[x] = 1;
    }
  }
  return is_needed[weights] == 0;
}

/// The values' gradient does not read them, but its call gives the other gradients too. So they are
/// taken from the forward call, or from the product that finds the weights' gradient.
std::optional<Value> find_values(const Weights& weights, const Matrices& d_output) {
  const Value queries = weights.queries.heads();
  const Value keys = weights.keys.heads();
  for (auto at = keys.graph().nodes().rbegin(); &*at != weights.value.node; ++at) {
    const Node& node = *at;
    if (node.as<Attention>() != nullptr && is_same(node.inputs[Attention::queries], queries) &&
        is_same(node.inputs[Attention::keys], keys)) {
      return node.inputs[Attention::values];
    }
    if (node.as<StridedMatMul>() != nullptr && node.result().shape() == weights.value.shape() &&
        Matrices::of(node.inputs[0]) == d_output) {
      return Matrices::of(node.inputs[1]).transposed().heads();
    }
  }
  return std::nullopt;
}

}  // namespace

Types Attention::infer(const Values& inputs) const {
  const TensorType& type = inputs[queries].type();
  if (is_gradient) return {type, inputs[keys].type(), inputs[values].type()};
  return {type, {DType::f32, {type.shape.begin(), type.shape.end() - 1}}};
}

std::optional<Dims> Attention::input_order(size_t input, const Shape& shape,
                                           const Dims& strides) const {
  const int64_t rank = rank_of(shape);
  return unless_packed(role_of(input) == bias ? first_axes(rank) : result_order(rank), shape,
                       strides);
}

Dims Attention::result_order(int64_t rank) const {
  return rank == 4 ? Dims{0, 2, 1, 3} : first_axes(rank);
}

int64_t Attention::operations(const Types& inputs) const {
  const int64_t products = is_gradient ? 5 : 2;
  return products * 2 * element_count(inputs[queries].shape) * inputs[keys].shape[2];
}

// The old graph tells what else needs the weights, and the new one has the operands.
std::optional<Value> fuse_attention(const Node& node, const Values& inputs,
                                    bool /*is_last_steady*/) {
  const auto old = Match::of(node, node.inputs);
  if (!old || !has_only_fused_uses(old->weights.value)) return std::nullopt;
  const auto match = Match::of(node, inputs);
  if (!match) return std::nullopt;

  const std::optional<Value> values =
      match->values ? match->values->heads() : find_values(match->weights, match->d_output.value());
  if (!values) return std::nullopt;

  Graph& graph = inputs[0].graph();
  const bool has_bias = match->weights.bias.has_value();
  Values operands = match->weights.inputs(*values);
  const Node& forward = graph.add<Attention>(operands, has_bias, false);
  Value found = forward.result();
  if (match->d_output) {
    operands.insert(operands.end(), {found, forward.result(1), match->d_output->heads()});
    found =
        graph.add<Attention>(operands, has_bias, true).result(match->finds - Attention::d_queries);
  }
  return reshape(match->factor == 0 ? found : transpose_matrices(found), node.result().shape());
}

}  // namespace porcini::cuda
