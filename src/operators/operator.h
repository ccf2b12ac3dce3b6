#pragma once

#include <functional>
#include <string_view>

#include "ir/graph.h"
#include "operators/argument.h"

namespace porcini {

/// What a parameter takes: any union of these.
enum class Takes : uint16_t {
  tensor = 1 << 0,
  /// A Python number, passed to kernels at run time.
  number = 1 << 1,
  /// A tuple or list of tensors.
  tensors = 1 << 2,
  boolean = 1 << 3,
  integer = 1 << 4,
  /// A tuple or list of ints.
  integers = 1 << 5,
  string = 1 << 6,
  dtype = 1 << 7,
  none = 1 << 8,
  /// The entries of a subscript.
  subscript = 1 << 9,
  /// A Python float that may shape the graph, and a tuple or list of floats or ints.
  real = 1 << 10,
  reals = 1 << 11,
  /// A tuple or list of pairs of ints.
  pairs = 1 << 12,
};

constexpr Takes operator|(Takes a, Takes b) {
  return static_cast<Takes>(static_cast<int>(a) | static_cast<int>(b));
}
constexpr bool includes(Takes set, Takes member) {
  return (static_cast<int>(set) & static_cast<int>(member)) != 0;
}

inline constexpr Takes tensor_or_number = Takes::tensor | Takes::number;

struct Parameter {
  std::string_view name;
  Takes takes = Takes::tensor;
  std::optional<Argument> fallback = {};

  /// Raises a type error unless it takes `argument`.
  void check(const Argument& argument) const;
  /// Its type, as a Python annotation.
  std::string annotation() const;
};

class Call;

/// One of MindSpore's operators. This is all that is ever said about it: its Python class, its
/// kernels and its legal strategies are derived from here.
struct Operator {
  std::string_view name;
  std::string doc;
  /// Older names that still work, with a warning.
  std::vector<std::string_view> deprecated_names = {};
  /// Given when the operator is made.
  std::vector<Parameter> attributes = {};
  /// Given at each call.
  std::vector<Parameter> inputs;
  bool returns_tuple = false;
  /// The tensor inputs that a call writes. The body gives their new values after its results.
  std::vector<std::string_view> assigns = {};
  /// A bool attribute without which it writes none, and the body gives no new values.
  std::string_view assigns_if = {};
  /// It writes its first input's own memory, so that NumPy arrays which share that see the change.
  bool assigns_in_place = false;
  /// Checks the attributes, beyond their types.
  std::function<void(const Call&)> validate = {};
  /// Builds the results from primitives. It sees types and never data.
  std::function<Values(const Call&)> body;
  /// The file that defines it. The registry fills this in.
  std::string_view family = {};
};

/// An operator with its attributes.
class OperatorInstance {
 public:
  /// Raises if an attribute is wrong.
  OperatorInstance(const Operator& definition, Sequence attributes);

  const Operator& definition() const { return *definition_; }
  const std::string& name() const { return name_; }
  const Sequence& attributes() const { return attributes_; }
  /// Equal for two instances just when they compute the same.
  const std::string& key() const { return key_; }

  /// The positions of the inputs that a call writes.
  const std::vector<size_t>& assigned() const { return assigned_; }

  /// Adds one call to `graph`, and returns its results and then the new values of the inputs that
  /// it writes. `inputs` refer to `operands`.
  Values apply(Graph& graph, const Sequence& inputs, const Values& operands) const;

  /// A name for each operand in `inputs`, such as `x` or `input_x[2]`.
  std::vector<std::string> operand_names(const Sequence& inputs) const;

  /// Which operands of a call want a gradient, and which of its results have one.
  struct Activity {
    std::vector<bool> operands;
    std::vector<bool> results;
  };

  /// The operator that differentiates a call of this one with `inputs`. Its one input is a
  /// sequence: the active results' gradients, the call's operands, and all its results. It gives
  /// the gradients of the active operands.
  OperatorInstance gradient(const Sequence& inputs, const Activity& activity) const;

  /// These go to the `Origin` of each call.
  std::optional<Strategy> strategy;
  std::optional<Strategy> out_strategy;
  std::vector<std::pair<int, int>> twins;

 private:
  const Operator* definition_;
  Sequence attributes_;
  std::string key_;
  std::string name_;
  std::vector<size_t> assigned_;
  /// Of a gradient, which has this in place of its definition's body.
  std::function<Values(const Values& operands)> derived_body_;
};

const std::vector<Operator>& all_operators();
/// Raises a key error if there is none.
const Operator& find_operator(std::string_view name);

}  // namespace porcini
