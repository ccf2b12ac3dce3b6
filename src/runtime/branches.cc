#include "runtime/branches.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "core/error.h"
#include "primitives/callback.h"
#include "primitives/collectives.h"

namespace porcini {
namespace {

constexpr size_t most_guards = 1000;
constexpr size_t never_released = std::numeric_limits<size_t>::max();

using Ids = std::vector<int>;

auto node_of(const Graph& graph, int id) {
  return std::ranges::upper_bound(graph.nodes(), id, {}, &Node::first_id) - 1;
}

Ids ids_of(const Values& values) {
  Ids ids;
  for (const Value value : values) ids.push_back(value.id());
  return ids;
}

/// Whether both graphs compute the values from `begin` to `end` alike.
bool agree(const Graph& a, const Graph& b, int begin, int end) {
  const auto from = [](const Graph& graph, int id) {
    return std::ranges::lower_bound(graph.nodes(), id, {}, &Node::first_id);
  };
  const auto are_alike = [](const Node& x, const Node& y) {
    return x.types == y.types && ids_of(x.inputs) == ids_of(y.inputs) &&
           x.primitive->describe() == y.primitive->describe();
  };
  return std::equal(from(a, begin), from(a, end), from(b, begin), from(b, end), are_alike);
}

std::string bytes_of(const Tensor& tensor) {
  const Array& array = tensor.exposable_array();
  return {reinterpret_cast<const char*>(array.data()), static_cast<size_t>(array.type().bytes())};
}

[[noreturn]] void fail_to_retrace() {
  fail(ErrorKind::traced_value,
       "a new branch was traced, and the code before it did not do what it had done before.");
}

}  // namespace

/// Some values of a graph, as a function of others. Making it costs only what lies between them.
struct Piece {
  Ids imports;
  /// Those that were asked for, and then the results of callbacks, which must not run again.
  Ids results;
  size_t wanted_count;
  std::unique_ptr<const Function> function;

  Piece(const Graph& graph, const Ids& wanted, const std::function<bool(int)>& is_given)
      : results(wanted), wanted_count(wanted.size()) {
    auto part = std::make_shared<Graph>();
    std::unordered_map<int, Value> renamed;
    std::map<int, const Node*> nodes;
    for (Ids pending = wanted; !pending.empty();) {
      const int id = pending.back();
      pending.pop_back();
      if (renamed.contains(id)) continue;
      const Node& node = *node_of(graph, id);
      if (is_given(id) || node.as<Input>() != nullptr) {
        renamed[id] = part->add_input(node.types[id - node.first_id]);
        imports.push_back(id);
      } else if (nodes.emplace(node.first_id, &node).second) {
        for (const Value input : node.inputs) pending.push_back(input.id());
      }
    }
    for (const auto& [first_id, node] : nodes) {
      Values inputs;
      for (const Value input : node->inputs) inputs.push_back(renamed.at(input.id()));
      part->origin = node->origin;
      for (const Value result : part->add(node->primitive, inputs).results()) {
        renamed.try_emplace(first_id + result.index, result);
        if (node->as<Callback>() != nullptr) results.push_back(first_id + result.index);
      }
    }
    for (const int id : results) part->outputs.push_back(renamed.at(id));
    function = std::make_unique<const Function>(std::move(part), Function::Closure{});
  }
};

/// What was traced from one guard up to the next, or to an ending.
struct Branches::Segment {
  /// Of the trace that first came here.
  std::shared_ptr<const Graph> graph;
  /// The guard's value; or the function's results, and then the new values of `written`.
  Ids results;
  /// The inputs that stand for parameters which the function writes.
  Ids written = {};
  std::optional<int> ending = {};
  /// The ids of its own values.
  int begin = 0;
  int end = 0;
  /// What the inputs among them stand for.
  std::vector<std::pair<int, Tensor>> captured = {};
  /// Those that later segments read, each with the depth of the last to do so.
  std::map<int, size_t> exports = {};
  /// It computes `results` and then `exports`, and no more.
  std::shared_ptr<const Piece> piece = {};
  /// By outcome.
  std::map<std::string, std::shared_ptr<Segment>> next = {};

  void cut_piece() {
    Ids wanted = results;
    for (const auto& [id, last_reader] : exports) wanted.push_back(id);
    piece = std::make_shared<const Piece>(*graph, wanted, [&](int id) { return id < begin; });
  }
};

bool Branches::is_current() const {
  return std::ranges::all_of(parameters_, [](const auto& entry) {
    return entry.second.first.type() == entry.second.second;
  });
}

Walk::Walk(std::shared_ptr<Branches> branches, Tensors arguments)
    : branches_(std::move(branches)), arguments_(std::move(arguments)) {
  for (int id = 0; id < std::ssize(arguments_); ++id) {
    known_.emplace(id, Known{arguments_[id], never_released});
  }
}

std::shared_ptr<Branches::Segment>& Walk::next_segment() {
  return path_.empty() ? branches_->root_ : path_.back()->next[outcomes_.back()];
}

void Walk::enter_last_segment() {
  const Segment& segment = *path_.back();
  for (const auto& [id, tensor] : segment.captured) {
    known_.emplace(id, Known{tensor, never_released});
  }
  if (!segment.ending) outcomes_.push_back(bytes_of(run_last_segment()[0]));
}

bool Walk::replay() {
  while (const std::shared_ptr<Segment> segment = next_segment()) {
    path_.push_back(segment);
    enter_last_segment();
    if (segment->ending) return true;
  }
  return false;
}

std::string Walk::guard(const std::shared_ptr<const Graph>& graph, const Tensors& captured,
                        Value value, const std::string& location) {
  if (told_ < path_.size()) {
    const Segment& seen = *path_[told_];
    if (seen.end != graph->value_count() || seen.results[0] != value.id() ||
        !agree(*seen.graph, *graph, seen.begin, seen.end)) {
      fail_to_retrace();
    }
  } else if (told_ == most_guards) {
    fail(ErrorKind::traced_value, "one call read more than ", most_guards, " traced values.");
  } else {
    if (path_.empty()) branches_->location_ = location;
    extend({.graph = graph, .results = {value.id()}}, captured);
  }
  return outcomes_.at(told_++);
}

void Walk::end(const std::shared_ptr<const Graph>& graph, const Function::Closure& closure,
               int ending) {
  if (told_ < path_.size()) fail_to_retrace();
  std::unordered_map<const void*, int> input_ids;
  for (size_t i = 0; i < closure.captured.size(); ++i) {
    input_ids[closure.captured[i].identity()] = graph->inputs()[arguments_.size() + i].id();
  }
  Segment last{.graph = graph, .results = ids_of(graph->outputs), .ending = ending};
  for (const Tensor& each : closure.written) last.written.push_back(input_ids.at(each.identity()));
  extend(std::move(last), closure.captured);
}

void Walk::extend(Segment segment, const Tensors& captured) {
  segment.begin = path_.empty() ? 0 : path_.back()->end;
  segment.end = segment.graph->value_count();
  for (size_t i = captured.size(); i-- > 0;) {
    const int id = segment.graph->inputs()[arguments_.size() + i].id();
    if (id < segment.begin) break;
    const Tensor& tensor = segment.captured.emplace_back(id, captured[i]).second;
    if (tensor.is_parameter()) {
      branches_->parameters_.try_emplace(tensor.identity(), tensor, tensor.type());
    }
  }
  // Other ranks may have seen other branches. So each collective runs in its own segment, once.
  for (auto node = segment.graph->nodes().rbegin();
       node != segment.graph->nodes().rend() && node->first_id >= segment.begin; ++node) {
    if (as_collective(*node) != nullptr) segment.exports[node->first_id] = never_released;
  }
  path_.push_back(next_segment() = std::make_shared<Segment>(std::move(segment)));
  is_extended_ = true;
  link_last_segment();
  enter_last_segment();
}

/// Has earlier segments export what it reads, and so on up for what they then read.
void Walk::link_last_segment() {
  for (std::set<size_t> stale{path_.size() - 1}; !stale.empty();) {
    const size_t depth = stale.extract(std::prev(stale.end())).value();
    Segment& reader = *path_[depth];
    reader.cut_piece();
    for (const int id : reader.piece->imports) {
      if (node_of(*reader.graph, id)->as<Input>() != nullptr) continue;
      const auto owner = std::ranges::upper_bound(path_, id, {}, &Segment::end);
      const auto [entry, is_new] = (*owner)->exports.try_emplace(id, depth);
      entry->second = std::max(entry->second, depth);
      if (is_new) stale.insert(owner - path_.begin());
    }
  }
}

Tensors Walk::run(const Piece& piece) {
  const auto lacks = [&](int id) { return !known_.contains(id); };
  Ids lacking;
  std::ranges::copy_if(piece.imports, std::back_inserter(lacking), lacks);
  // Segments that have run did not keep what only a new branch reads.
  if (!lacking.empty()) {
    const Tensors found = run(Piece(*path_.back()->graph, lacking, std::not_fn(lacks)));
    for (size_t i = 0; i < lacking.size(); ++i) {
      known_.emplace(lacking[i], Known{found[i], never_released});
    }
  }
  Tensors arguments;
  for (const int id : piece.imports) arguments.push_back(known_.at(id).tensor);
  Tensors results = (*piece.function)(arguments);
  for (size_t i = piece.wanted_count; i < results.size(); ++i) {
    known_.emplace(piece.results[i], Known{results[i], never_released});
  }
  return results;
}

Tensors Walk::run_last_segment() {
  const Segment& segment = *path_.back();
  // Another thread may cut a new piece while this one runs.
  const std::shared_ptr<const Piece> piece = segment.piece;
  Tensors results = run(*piece);
  for (size_t i = segment.results.size(); i < piece->wanted_count; ++i) {
    const int id = piece->results[i];
    known_.emplace(id, Known{results[i], segment.exports.at(id)});
  }
  for (const int id : piece->imports) {
    if (!is_extended_ && known_.at(id).last_reader < path_.size()) known_.erase(id);
  }
  results.erase(results.begin() + std::ssize(segment.results), results.end());
  return results;
}

std::pair<int, Tensors> Walk::finish() {
  if (path_.empty() || !path_.back()->ending) fail(ErrorKind::runtime, "the call has not ended.");
  Tensors results = run_last_segment();
  const Ids& written = path_.back()->written;
  const auto first_store = results.end() - std::ssize(written);
  auto store = first_store;
  for (const int id : written) known_.at(id).tensor.assign(*store++);
  results.erase(first_store, results.end());
  return {*path_.back()->ending, std::move(results)};
}

}  // namespace porcini
