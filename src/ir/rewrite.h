#pragma once

#include <functional>

#include "ir/graph.h"

namespace porcini {

/// Gives the results of `node` in the new graph, from its `inputs` there.
using Rewrite = std::function<Values(Graph& graph, const Node& node, const Values& inputs)>;

/// The rewrite that changes nothing.
Values replicate(Graph& graph, const Node& node, const Values& inputs);

/// Adds the nodes of `body` to the graph of `inputs`, which stand for its own. Returns its outputs.
Values inlined(const Graph& body, const Values& inputs);

/// A graph with inputs of these types, of which the first stand for its own, built node by node. It
/// leaves out what no output depends on, and each new node has the origin of the one that it stands
/// for.
std::unique_ptr<Graph> rewritten(const Graph& graph, const Types& inputs, const Rewrite& rewrite);

/// The same, with the inputs as they were.
std::unique_ptr<Graph> rewritten(const Graph& graph, const Rewrite& rewrite);

}  // namespace porcini
