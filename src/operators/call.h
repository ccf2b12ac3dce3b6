#pragma once

#include <span>

#include "operators/operator.h"

namespace porcini {

/// One call, as an operator's body sees it: attributes and inputs by name. Their Python types are
/// already checked. What else is wrong with them raises here, in the same words for all operators.
class Call {
 public:
  Call(const OperatorInstance& instance, Graph& graph, std::span<const Argument> inputs,
       std::span<const Value> operands)
      : instance_(instance), graph_(graph), inputs_(inputs), operands_(operands) {}

  Graph& graph() const { return graph_; }
  const Argument& operator[](std::string_view name) const;
  /// For a body that serves several operators.
  bool has_attribute(std::string_view name) const;
  Value operand(const Argument& argument) const;

  template <class T>
  const T& get(std::string_view name) const {
    return std::get<T>((*this)[name]);
  }
  /// An int counts as a sequence of one.
  Dims integers(std::string_view name) const;
  std::vector<std::pair<int64_t, int64_t>> pairs(std::string_view name) const;
  /// An int counts as a float, and one number as a sequence of one.
  double real(std::string_view name) const;
  std::vector<double> reals(std::string_view name) const;
  /// The one of `words` that the str is, in any letter case.
  std::string_view choice(std::string_view name, const std::vector<std::string_view>& words) const;
  bool is_none(std::string_view name) const {
    return (*this)[name].as<std::monostate>() != nullptr;
  }

  /// Raises a value error that shows the argument, or a tensor's shape, unless `holds`.
  void require(std::string_view name, bool holds, std::string_view expected) const;

  Value tensor(std::string_view name, DTypeSet allowed = dtypes::all) const;
  /// At least one, all of one dtype.
  Values tensors(std::string_view name) const;

  /// The inputs `names`, tensors or numbers, cast to the dtype that they promote to.
  Values promoted(std::initializer_list<std::string_view> names) const;

  /// An axis of a tensor of that rank, counted from the front.
  int64_t axis(std::string_view name, int64_t rank) const;
  /// Distinct ones, in the order given. One that is given twice raises, unless it is to be dropped.
  enum class Repeats { raise, drop };
  Dims axes(std::string_view name, int64_t rank, Repeats repeats = Repeats::raise) const;

  /// Raises unless the tensor `name` has the shape `pattern`, where a letter is any extent.
  void expect_shape(std::string_view name,
                    const std::vector<std::variant<int64_t, const char*>>& pattern) const;

 private:
  const OperatorInstance& instance_;
  Graph& graph_;
  std::span<const Argument> inputs_;
  std::span<const Value> operands_;
};

}  // namespace porcini
