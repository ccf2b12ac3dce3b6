// Recurrent layers. Each is one loop, so its graph does not grow with the sequence.

#include <algorithm>
#include <utility>

#include "operators/families.h"
#include "primitives/products.h"
#include "transforms/loop.h"

namespace porcini {
namespace {

Value sigmoid(Value x) { return compose("Sigmoid", {}, {x})[0]; }
Value tanh(Value x) { return pointwise(Op::tanh, {x}); }

/// The gate that `letter` names, where they lie along the last axis in `order`.
Value gate(Value all, std::string_view order, char letter) {
  const int64_t size = all.shape().back() / std::ssize(order);
  return slice(all, Window::along(all.shape(), all.rank() - 1,
                                  size * static_cast<int64_t>(order.find(letter)), size));
}

/// One step, from what the input and the hidden state each add to the gates.
struct Cell {
  enum Kind { lstm, gru, with_tanh, with_relu };

  Kind kind;
  std::string_view gates;
  double forget_bias = 0;
  /// Its outputs go on after the hidden state, to all that MindSpore's Dynamic* operators give.
  bool shows_gates = false;

  Turn operator()(Value input, Value hidden, const Values& state) const {
    const Value both = input + hidden;
    if (kind == lstm) {
      const Value i = sigmoid(gate(both, gates, 'i'));
      const Value f = sigmoid(gate(both, gates, 'f') + forget_bias);
      const Value g = tanh(gate(both, gates, 'g'));
      const Value o = sigmoid(gate(both, gates, 'o'));
      const Value c = f * state[1] + i * g;
      const Value squashed = tanh(c);
      return {{o * squashed, c}, {c, i, g, f, o, squashed}};
    }
    if (kind == gru) {
      const Value r = sigmoid(gate(both, gates, 'r'));
      const Value z = sigmoid(gate(both, gates, 'z'));
      const Value n = tanh(gate(input, gates, 'h') + r * gate(hidden, gates, 'h'));
      return {{n + z * (state[0] - n)}, {z, r, n, gate(hidden, gates, 'h')}};
    }
    return {{kind == with_tanh ? tanh(both) : maximum(0, both)}};
  }
};

struct Weights {
  /// (input size, gates) and (hidden size, gates).
  Value input;
  Value hidden;
  std::optional<Value> input_bias = {};
  std::optional<Value> hidden_bias = {};
};

void check_shapes(const Cell& cell, Value x, const Values& state, const Weights& weights,
                  std::optional<Value> lengths) {
  const auto expect = [](const char* what, const std::optional<Value>& given, const Shape& shape) {
    if (given && given->shape() != shape)
      fail(ErrorKind::value, what, " has shape ", given->shape(), "; expected ", shape, '.');
  };
  if (x.rank() != 3 || x.shape()[0] == 0 || weights.hidden.rank() != 2) {
    fail(ErrorKind::value, "the input has shape ", x.shape(), " and the hidden weight ",
         weights.hidden.shape(),
         "; expected (steps, batch, size), with a step at least, and a matrix.");
  }
  const size_t count = cell.kind == Cell::lstm ? 2 : 1;
  if (state.size() != count)
    fail(ErrorKind::value, "got ", state.size(), " states; expected ", count, '.');
  const int64_t size = weights.hidden.shape()[0];
  const int64_t width = size * std::ssize(cell.gates);
  for (const Value each : state) expect("a state", each, {x.shape()[1], size});
  expect("the input weight, as (input size, gates),", weights.input, {x.shape()[2], width});
  expect("the hidden weight, as (hidden size, gates),", weights.hidden, {size, width});
  expect("a bias", weights.input_bias, {width});
  expect("a bias", weights.hidden_bias, {width});
  expect("'seq_length'", lengths, {x.shape()[1]});
}

/// The last states and each step's outputs. Past its length, a sequence keeps its states, and its
/// outputs are zeros.
Turn unfold(const Cell& cell, Value x, Values state, const Weights& weights,
            std::optional<Value> lengths = {}, bool is_reversed = false) {
  check_shapes(cell, x, state, weights, lengths);
  const DType dtype = widened(x.dtype());
  const auto bias = [&](std::optional<Value> given) {
    return given ? cast(*given, dtype) : number(x.graph(), 0, dtype);
  };
  for (Value& each : state) each = cast(each, dtype);
  Values sequences{matmul(widen(x), cast(weights.input, dtype)) + bias(weights.input_bias)};
  if (lengths) {
    sequences.push_back(less(positions(x.graph(), {x.shape()[0], 1, 1}),
                             expand_dims(cast(*lengths, DType::i64), 1)));
  }
  const auto step = [&](const Values& before, const Values& entries, const Values& hidden) {
    Turn turn = cell(entries[0], matmul(before[0], hidden[0]) + hidden[1], before);
    if (!cell.shows_gates) turn.outputs.clear();
    turn.outputs.insert(turn.outputs.begin(), turn.carries[0]);
    if (!lengths) return turn;
    for (Value& output : turn.outputs) output = select(entries[1], output, 0);
    for (size_t i = 0; i < before.size(); ++i)
      turn.carries[i] = select(entries[1], turn.carries[i], before[i]);
    return turn;
  };
  Turn all = loop(state, sequences, {cast(weights.hidden, dtype), bias(weights.hidden_bias)},
                  is_reversed, step);
  for (Values* values : {&all.carries, &all.outputs}) {
    for (Value& value : *values) value = cast(value, x.dtype());
  }
  return all;
}

std::optional<Value> optional_tensor(const Call& call, std::string_view name,
                                     DTypeSet allowed = dtypes::floats) {
  return call.is_none(name) ? std::nullopt : std::optional(call.tensor(name, allowed));
}

Values layer(const Call& call) {
  const std::string_view mode = call.choice("mode", {"LSTM", "GRU", "RNN_TANH", "RNN_RELU"});
  const Cell cell = mode == "LSTM" ? Cell{Cell::lstm, "ifgo"}
                    : mode == "GRU"
                        ? Cell{Cell::gru, "rzh"}
                        : Cell{mode == "RNN_TANH" ? Cell::with_tanh : Cell::with_relu, "h"};
  const auto matrix = [&](std::string_view name) {
    call.expect_shape(name, {"gates", "size"});
    return transpose_matrices(call.tensor(name, dtypes::floats));
  };
  const Weights weights{matrix("w_ih"), matrix("w_hh"), optional_tensor(call, "b_ih"),
                        optional_tensor(call, "b_hh")};
  Turn all =
      unfold(cell, call.tensor("x", dtypes::floats), call.tensors("hx"), weights,
             optional_tensor(call, "seq_length", dtypes::integers), call.get<bool>("reverse"));
  all.carries.insert(all.carries.begin(), all.outputs[0]);
  return all.carries;
}

/// Cuts one flat tensor into the weights of each layer and direction.
std::vector<Weights> unpack(const Call& call, int64_t directions) {
  const Value w = call.tensor("w", dtypes::floats);
  const int64_t size = call.get<int64_t>("hidden_size");
  int64_t used = 0;
  const auto next = [&](const Shape& shape) {
    const int64_t count = element_count(shape);
    call.require("w", (used += count) <= w.size(), "more weights");
    return reshape(slice(reshape(w, {w.size()}), Window::of({{used - count}, {count}})), shape);
  };
  std::vector<Weights> all;
  for (int64_t i = 0; i < call.get<int64_t>("num_layers") * directions; ++i) {
    const Value input =
        next({4 * size, i < directions ? call.get<int64_t>("input_size") : directions * size});
    all.push_back({transpose_matrices(input), transpose_matrices(next({4 * size, size}))});
  }
  const bool has_two_biases = w.size() - used >= 8 * size * std::ssize(all);
  for (Weights& each : all) {
    if (call.get<bool>("has_bias")) each.input_bias = next({4 * size});
    if (call.get<bool>("has_bias") && has_two_biases) each.hidden_bias = next({4 * size});
  }
  return all;
}

Values stacked_lstm(const Call& call) {
  const int64_t directions = call.get<bool>("bidirectional") ? 2 : 1;
  const std::vector<Weights> weights = unpack(call, directions);
  for (const char* name : {"h", "c"})
    call.expect_shape(name, {std::ssize(weights), "batch", "hidden_size"});
  Values h = unstack(call.tensor("h", dtypes::floats), 0);
  Values c = unstack(call.tensor("c", dtypes::floats), 0);
  Value x = call.tensor("input", dtypes::floats);
  Values outputs;
  for (int64_t i = 0; i < std::ssize(weights); ++i) {
    const Turn all =
        unfold({Cell::lstm, "ifgo"}, x, {h[i], c[i]}, weights[i], {}, i % directions == 1);
    h[i] = all.carries[0];
    c[i] = all.carries[1];
    outputs.push_back(all.outputs[0]);
    if (std::ssize(outputs) == directions) x = concatenate(std::exchange(outputs, {}), 2);
  }
  const Value nothing = full(call.graph(), {x.dtype(), {1, 1}}, 0);
  return {x, stack(h, 0), stack(c, 0), nothing, nothing};
}

void check_stacked(const Call& call) {
  for (const char* name : {"input_size", "hidden_size", "num_layers"}) {
    call.require(name, call.get<int64_t>(name) > 0 && call.get<int64_t>(name) < 1 << 28,
                 "from 1 to 2^28");
  }
  if (call.real("dropout") != 0 && call.get<int64_t>("num_layers") > 1) {
    fail(ErrorKind::not_implemented,
         "'dropout' between layers is not implemented; expected 0, or nn.LSTM.");
  }
}

/// A first state may have a leading axis of extent 1.
Value first_state(const Call& call, std::string_view name) {
  const Value state = call.tensor(name, dtypes::floats);
  return state.rank() == 3 && state.shape()[0] == 1 ? squeeze(state, {0}) : state;
}

Values with_every_gate(const Call& call, const Cell& cell, const Values& state,
                       const Weights& weights) {
  Values outputs = unfold(cell, call.tensor("x", dtypes::floats), state, weights,
                          optional_tensor(call, "seq_length", dtypes::integers))
                       .outputs;
  outputs.insert(outputs.begin(), outputs[0]);
  return outputs;
}

Values dynamic_lstm(const Call& call) {
  call.expect_shape("w", {"input_size + hidden_size", "4 * hidden_size"});
  const Value w = call.tensor("w", dtypes::floats);
  const int64_t size = w.shape()[1] / 4;
  const int64_t split = w.shape()[0] - size;
  call.require("w", split >= 0, "(input_size + hidden_size, 4 * hidden_size)");
  return with_every_gate(
      call, {Cell::lstm, "igfo", call.real("forget_bias"), true},
      {first_state(call, "init_h"), first_state(call, "init_c")},
      {slice(w, Window::along(w.shape(), 0, 0, split)),
       slice(w, Window::along(w.shape(), 0, split, size)), call.tensor("b", dtypes::floats)});
}

Values dynamic_gru(const Call& call) {
  return with_every_gate(
      call, {Cell::gru, call.choice("gate_order", {"rzh", "zrh"}), 0, true},
      {first_state(call, "init_h")},
      {call.tensor("weight_input", dtypes::floats), call.tensor("weight_hidden", dtypes::floats),
       optional_tensor(call, "bias_input"), optional_tensor(call, "bias_hidden")});
}

/// Of the attributes of these, all but the `free` ones must keep their defaults, as in MindSpore.
Operator dynamic(Operator op, const std::vector<std::string_view>& free) {
  op.returns_tuple = true;
  op.validate = [attributes = op.attributes, free](const Call& call) {
    for (const Parameter& each : attributes) {
      if (std::ranges::count(free, each.name) > 0) continue;
      call.require(each.name, text(call[each.name]) == text(*each.fallback), text(*each.fallback));
    }
  };
  return op;
}

}  // namespace

void define_recurrent(Registry& registry) {
  constexpr Takes optional = Takes::tensor | Takes::none;
  registry.push_back({
      .name = "nn.RNN",
      .doc = "One direction of one layer of nn.LSTM, nn.GRU or nn.RNN: its outputs, and then its "
             "last states.",
      .attributes = {{"mode", Takes::string}, {"reverse", Takes::boolean, false}},
      .inputs = {{"x"},
                 {"hx", Takes::tensors},
                 {"w_ih"},
                 {"w_hh"},
                 {"b_ih", optional},
                 {"b_hh", optional},
                 {"seq_length", optional}},
      .returns_tuple = true,
      .body = layer,
  });
  registry.push_back({
      .name = "LSTM",
      .doc = "Stacked LSTM layers over (steps, batch, input_size). `w` holds the input and hidden "
             "matrix of each layer and direction, with gates in the order i, f, g, o, and then one "
             "bias or two for each. Returns the outputs, the last h and c, and two placeholders.",
      .attributes = {{"input_size", Takes::integer},
                     {"hidden_size", Takes::integer},
                     {"num_layers", Takes::integer},
                     {"has_bias", Takes::boolean},
                     {"bidirectional", Takes::boolean},
                     {"dropout", Takes::real | Takes::integer}},
      .inputs = {{"input"}, {"h"}, {"c"}, {"w"}},
      .returns_tuple = true,
      .validate = check_stacked,
      .body = stacked_lstm,
  });

  const auto word = [](std::string_view name, const char* value) {
    return Parameter{name, Takes::string, std::string(value)};
  };
  const Parameter direction = word("direction", "UNIDIRECTIONAL");
  const Parameter depth{"cell_depth", Takes::integer, 1};
  const Parameter keep{"keep_prob", Takes::real, 1.0};
  const Parameter clip{"cell_clip", Takes::real, -1.0};
  const Parameter projection{"num_proj", Takes::integer, 0};
  const Parameter time_major{"time_major", Takes::boolean, true};
  const Parameter is_training{"is_training", Takes::boolean, true};
  registry.push_back(dynamic(
      {
          .name = "DynamicRNN",
          .doc = "An LSTM over (steps, batch, input_size), with gates in the order i, j, f, o. "
                 "Returns each step's y, h, c, i, j, f, o and tanh(c).",
          .attributes = {word("cell_type", "LSTM"),
                         direction,
                         depth,
                         {"use_peephole", Takes::boolean, false},
                         keep,
                         clip,
                         projection,
                         time_major,
                         word("activation", "tanh"),
                         {"forget_bias", Takes::real, 0.0},
                         is_training},
          .inputs = {{"x"}, {"w"}, {"b"}, {"seq_length", optional}, {"init_h"}, {"init_c"}},
          .body = dynamic_lstm,
      },
      {"forget_bias", "is_training"}));
  registry.push_back(dynamic(
      {
          .name = "DynamicGRUV2",
          .doc = "A GRU over (steps, batch, input_size). Returns each step's y, h, update gate, "
                 "reset gate, candidate, and the hidden state's share of that.",
          .attributes = {direction,
                         depth,
                         keep,
                         clip,
                         projection,
                         time_major,
                         word("activation", "tanh"),
                         word("gate_order", "rzh"),
                         {"reset_after", Takes::boolean, true},
                         is_training},
          .inputs = {{"x"},
                     {"weight_input"},
                     {"weight_hidden"},
                     {"bias_input", optional},
                     {"bias_hidden", optional},
                     {"seq_length", optional},
                     {"init_h"}},
          .body = dynamic_gru,
      },
      {"gate_order", "is_training"}));
}

}  // namespace porcini
