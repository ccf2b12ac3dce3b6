// Einstein's notation, as transposes, sums and matrix products.

#include <algorithm>
#include <cctype>

#include "core/lists.h"
#include "operators/families.h"
#include "primitives/linalg.h"
#include "primitives/products.h"

namespace porcini {
namespace {

/// A name for each axis: a letter, or for one of an ellipsis its place from the end, -1 and down.
using Labels = Dims;

bool has(const Labels& labels, int64_t label) { return std::ranges::count(labels, label) > 0; }

/// Those of `labels` that are `among` the others, or with `wanted` false that are not.
Labels filtered(Labels labels, const Labels& among, bool wanted = true) {
  std::erase_if(labels, [&](int64_t label) { return has(among, label) != wanted; });
  return labels;
}

struct Labelled {
  Value value;
  Labels labels;

  Dims axes(Labels wanted) const {
    for (int64_t& each : wanted) each = std::ranges::find(labels, each) - labels.begin();
    return wanted;
  }
  Shape extents(const Labels& wanted) const { return pick(value.shape(), axes(wanted)); }

  /// With the labels in that order, and any others summed away.
  Labelled keeping(const Labels& kept) const {
    const Labels summed = filtered(labels, kept, false);
    const Value total = reduce(Op::add, value, axes(summed));
    return {reshape(transpose(total, axes(joined({kept, summed}))), extents(kept)), kept};
  }
};

/// The terms of an equation, without spaces. In each, one dot stands for an ellipsis.
struct Equation {
  std::vector<std::string> inputs{""};
  std::optional<std::string> output;

  explicit Equation(const Call& call) {
    std::string rest = call.get<std::string>("equation");
    std::erase(rest, ' ');
    for (size_t i = 0; i < rest.size(); ++i) {
      std::string& term = output ? *output : inputs.back();
      if (rest.compare(i, 2, "->") == 0) {
        if (output)
          fail(ErrorKind::type, "'equation' is ", call["equation"], "; expected one arrow.");
        output.emplace();
        ++i;
      } else if (rest[i] == ',' && !output) {
        inputs.emplace_back();
      } else if (rest.compare(i, 3, "...") == 0 && term.find('.') == std::string::npos) {
        term += '.';
        i += 2;
      } else {
        call.require("equation", std::isalpha(static_cast<unsigned char>(rest[i])) != 0,
                     "terms of letters and at most one '...', as in 'ij,j...->i...'");
        term += rest[i];
      }
    }
  }
};

Labels labels_of(const std::string& term, int64_t ellipsis_rank) {
  Labels labels;
  for (const char letter : term) {
    if (letter != '.') labels.push_back(letter);
    for (int64_t i = -ellipsis_rank; letter == '.' && i < 0; ++i) labels.push_back(i);
  }
  return labels;
}

/// Takes a diagonal for each label that is there twice.
Labelled without_repeats(Value x, Labels labels) {
  for (int64_t second = 0; second < rank_of(labels); ++second) {
    const int64_t label = labels[second];
    const int64_t first = std::ranges::find(labels, label) - labels.begin();
    if (first == second) continue;
    if (x.shape()[first] != x.shape()[second]) {
      fail(ErrorKind::value, "'", static_cast<char>(label), "' names axes of ", x.shape()[first],
           " and ", x.shape()[second], " entries; expected one extent.");
    }
    labels = joined({splice(splice(labels, second, {}), first, {}), {label}});
    return without_repeats(diagonal(x, first, second), labels);
  }
  return {x, labels};
}

/// The product, summed over the labels that are not `needed`.
Labelled contract(Labelled a, Labelled b, const Labels& needed) {
  a = a.keeping(filtered(a.labels, joined({needed, b.labels})));
  b = b.keeping(filtered(b.labels, joined({needed, a.labels})));
  const Labels shared = filtered(a.labels, b.labels);
  const std::optional<Shape> common = broadcast_shapes(a.extents(shared), b.extents(shared));
  if (!common) {
    fail(ErrorKind::value, "axes of the same names have extents ", a.extents(shared), " and ",
         b.extents(shared), "; expected extents that broadcast together.");
  }
  const Labels batch = filtered(shared, needed);
  const Labels summed = filtered(shared, needed, false);
  const Labels rows = filtered(a.labels, shared, false);
  const Labels columns = filtered(b.labels, shared, false);
  const auto as_matrices = [&](Labelled& x, const Labels& first, const Labels& second) {
    Shape shape = x.value.shape();
    for (size_t i = 0; i < shared.size(); ++i) shape[x.axes(shared)[i]] = (*common)[i];
    x.value = broadcast_to(x.value, shape);
    return reshape(x.keeping(joined({batch, first, second})).value,
                   joined({x.extents(batch),
                           {element_count(x.extents(first)), element_count(x.extents(second))}}));
  };
  const Value left = as_matrices(a, rows, summed);
  const Value right = as_matrices(b, summed, columns);
  const Labels labels = joined({batch, rows});
  const Value product = summed.empty() ? left * right : matmul(left, right);
  return {reshape(product, joined({a.extents(labels), b.extents(columns)})),
          joined({labels, columns})};
}

/// Without an arrow: the ellipsis, and then the letters that are there once, in order.
std::string implied_output(const Equation& equation) {
  std::string all;
  for (const std::string& term : equation.inputs) all += term;
  std::string output = ".";
  for (char letter = 'A'; letter <= 'z'; ++letter) {
    if (std::ranges::count(all, letter) == 1) output += letter;
  }
  return output;
}

/// The operands are multiplied from left to right.
Value einsum(const Call& call, const Values& operands) {
  const Equation equation(call);
  call.require("equation", equation.inputs.size() == operands.size(),
               text("a term for each of the ", operands.size(), " inputs"));
  std::vector<Labelled> terms;
  Labels all;
  int64_t widest = 0;
  for (size_t i = 0; i < operands.size(); ++i) {
    const int64_t spare = operands[i].rank() - rank_of(labels_of(equation.inputs[i], 0));
    const Labels labels = labels_of(equation.inputs[i], spare);
    call.require("equation", rank_of(labels) == operands[i].rank(),
                 text("a letter for each axis of input ", i, ", of shape ", operands[i].shape()));
    terms.push_back(without_repeats(widen(operands[i]), labels));
    all = joined({all, labels});
    widest = std::max(widest, spare);
  }
  const Labels output = labels_of(equation.output.value_or(implied_output(equation)), widest);
  for (const int64_t label : output) {
    call.require("equation", has(all, label) && std::ranges::count(output, label) == 1,
                 "a result of distinct letters that the inputs have");
  }
  Labelled product = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) {
    Labels needed = output;
    for (size_t later = i + 1; later < terms.size(); ++later)
      needed = joined({needed, terms[later].labels});
    product = contract(product, terms[i], needed);
  }
  return cast(product.keeping(output).value, operands[0].dtype());
}

Values einsum_gradients(const Call& call) {
  const bool is_wrapped = call["dout"].as<Sequence>() != nullptr;
  const Values dout = is_wrapped ? call.tensors("dout") : Values{call.tensor("dout")};
  call.require("dout", dout.size() == 1, "one Tensor");
  const auto forward = [&](const Values& x) -> Values { return {einsum(call, x)}; };
  return gradient_through(forward, call.tensors("x"), dout);
}

void check_equation(const Call& call) { const Equation parsed(call); }

}  // namespace

void define_einsum(Registry& registry) {
  registry.push_back({
      .name = "Einsum",
      .doc = "Sums of products of the tensors in `x`, in Einstein's notation: 'ij,jk->ik' is the "
             "matrix product.",
      .attributes = {{"equation", Takes::string}},
      .inputs = {{"x", Takes::tensors}},
      .validate = check_equation,
      .body = [](const Call& call) -> Values { return {einsum(call, call.tensors("x"))}; },
  });
  registry.push_back({
      .name = "EinsumGrad",
      .doc = "The gradients of Einsum's inputs `x`, given that of its result.",
      .attributes = {{"equation", Takes::string}},
      .inputs = {{"x", Takes::tensors}, {"dout", Takes::tensor | Takes::tensors}},
      .returns_tuple = true,
      .validate = check_equation,
      .body = einsum_gradients,
  });
}

}  // namespace porcini
