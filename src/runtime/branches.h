#pragma once

#include <unordered_map>

#include "runtime/function.h"

// A traced function whose course depends on its data.
//
// Where the traced code reads a value, it leaves a *guard*, and the bytes that it read are the
// guard's *outcome*. Traces with the same outcomes so far have built the same nodes so far, so a
// value has one id in all of them, and together they form a tree of segments.

namespace porcini {

struct Piece;

/// The courses that a function has been seen to take.
class Branches {
 public:
  /// The user's line at the first guard.
  const std::string& location() const { return location_; }
  /// Whether each captured parameter still has the type that it was traced with.
  bool is_current() const;

 private:
  friend class Walk;
  struct Segment;

  std::shared_ptr<Segment> root_;
  std::string location_;
  std::unordered_map<const void*, std::pair<Tensor, TensorType>> parameters_;
};

/// One call's way through the branches. It changes no parameter before `finish`.
class Walk {
 public:
  Walk(std::shared_ptr<Branches> branches, Tensors arguments);

  const Tensors& arguments() const { return arguments_; }

  /// Follows the guards to an ending. False if an outcome is new, so that a trace must go on.
  bool replay();

  /// For that trace, which starts from the top again: the outcome of a guard on `value`.
  /// `captured` are the graph's inputs after the arguments.
  std::string guard(const std::shared_ptr<const Graph>& graph, const Tensors& captured, Value value,
                    const std::string& location);
  /// For that trace, once it has set the graph's outputs. `ending` is any name for this course.
  void end(const std::shared_ptr<const Graph>& graph, const Function::Closure& closure, int ending);
  bool has_met_guard() const { return !outcomes_.empty(); }

  /// Runs the last segment and writes the parameters. Returns its `ending`, and the results.
  std::pair<int, Tensors> finish();

 private:
  using Segment = Branches::Segment;

  struct Known {
    Tensor tensor;
    /// The depth of the last segment that reads it, on any branch.
    size_t last_reader;
  };

  std::shared_ptr<Segment>& next_segment();
  void enter_last_segment();
  void extend(Segment segment, const Tensors& captured);
  void link_last_segment();
  Tensors run_last_segment();
  Tensors run(const Piece& piece);

  std::shared_ptr<Branches> branches_;
  Tensors arguments_;
  std::vector<std::shared_ptr<Segment>> path_;
  std::vector<std::string> outcomes_;
  /// How many of those the trace has been given.
  size_t told_ = 0;
  /// Whether a trace has added a segment, whose readers are yet to come.
  bool is_extended_ = false;
  /// By value id.
  std::unordered_map<int, Known> known_;
};

}  // namespace porcini
