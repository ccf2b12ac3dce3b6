#pragma once

#include <deque>
#include <iosfwd>
#include <memory>
#include <optional>
#include <typeinfo>

#include "ir/primitive.h"

namespace porcini {

class Graph;

/// For each input of an operator and each of its dimensions, the number of equal pieces.
using Strategy = std::vector<Dims>;

/// The operator call that a node came from.
struct Origin {
  std::string name;
  /// The user's `file:line`.
  std::string location = {};
  /// What the user asked for with `shard()`.
  std::optional<Strategy> strategy = {};
  std::optional<Strategy> out_strategy = {};
  /// The `pipeline_stage` of the innermost cell that has one.
  std::optional<int> stage = {};
  /// Only a gradient's call has these: the positions, among its operands and then its results, of
  /// each gradient and of what that is the gradient of.
  std::vector<std::pair<int, int>> twins = {};
  /// The ids of the call's results, in the graph that was traced.
  std::vector<int> results = {};

  bool is_gradient() const { return !twins.empty(); }
};

/// One result of a node.
struct Value {
  const Node* node = nullptr;
  int index = 0;

  const TensorType& type() const;
  DType dtype() const { return type().dtype; }
  const Shape& shape() const { return type().shape; }
  int64_t rank() const { return rank_of(shape()); }
  int64_t size() const { return element_count(shape()); }
  Graph& graph() const;
  /// Unique in its graph, and below `Graph::value_count()`.
  int id() const;

  bool operator==(const Value&) const = default;
};

struct Node {
  Graph* graph;
  std::shared_ptr<const Primitive> primitive;
  Values inputs;
  Types types;
  std::shared_ptr<const Origin> origin;
  int first_id;

  Value result(int index = 0) const { return {this, index}; }
  Values results() const;

  /// The primitive, if it is a `P`.
  template <class P>
  const P* as() const {
    const Primitive& mine = *primitive;
    return typeid(mine) == typeid(P) ? static_cast<const P*>(&mine) : nullptr;
  }
};

inline const TensorType& Value::type() const { return node->types[index]; }
inline Graph& Value::graph() const { return *node->graph; }
inline int Value::id() const { return node->first_id + index; }

/// A function of tensors, without side effects. A node comes after those that it reads.
class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  Value add_input(TensorType type);
  const Node& add(std::shared_ptr<const Primitive> primitive, Values inputs);

  template <class P, class... Attributes>
  const Node& add(Values inputs, Attributes... attributes) {
    return add(std::make_shared<const P>(std::move(attributes)...), std::move(inputs));
  }

  const std::deque<Node>& nodes() const { return nodes_; }
  const Values& inputs() const { return inputs_; }
  int value_count() const { return value_count_; }

  Values outputs;
  /// Given to the nodes that are added from now on.
  std::shared_ptr<const Origin> origin;

 private:
  std::deque<Node> nodes_;
  Values inputs_;
  int value_count_ = 0;
};

/// One `T` for each value of a graph.
template <class T>
class ValueMap {
 public:
  explicit ValueMap(const Graph& graph) : items_(graph.value_count()) {}

  T& operator[](Value value) { return items_[value.id()]; }
  const T& operator[](Value value) const { return items_[value.id()]; }

  std::vector<T> operator[](const Values& values) const {
    std::vector<T> found;
    found.reserve(values.size());
    for (const Value value : values) found.push_back((*this)[value]);
    return found;
  }

  /// Sets the entries of all the results of `node`.
  void set(const Node& node, const std::vector<T>& items) {
    std::copy(items.begin(), items.end(), items_.begin() + node.first_id);
  }

 private:
  std::vector<T> items_;
};

/// An argument of the graph.
class Input final : public Primitive {
 public:
  explicit Input(TensorType type) : type_(std::move(type)) {}
  std::string describe() const override { return "input"; }
  Types infer(const Values& /*inputs*/) const override { return {type_}; }
  FactorRule factors(const Node& /*node*/) const override { return {}; }

 private:
  TensorType type_;
};

/// How many times each value is read, as a node's input or as an output. Nodes that no output
/// depends on read nothing.
ValueMap<int> count_uses(const Graph& graph);
bool is_used(const Node& node, const ValueMap<int>& uses);

std::ostream& operator<<(std::ostream& out, const Graph& graph);

}  // namespace porcini
