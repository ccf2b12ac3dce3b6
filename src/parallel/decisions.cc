#include "parallel/decisions.h"

#include <algorithm>
#include <numeric>
#include <queue>
#include <span>

#include "core/error.h"
#include "parallel/strategies.h"

namespace porcini::parallel {
namespace {

using Kind = Settings::Input::Kind;

Value source_of(Value operand) { return operand.node->inputs[0]; }

std::vector<int> one_for_one(size_t count) {
  std::vector<int> follows(count);
  std::iota(follows.begin(), follows.end(), 0);
  return follows;
}

std::string subject(const Origin& call) {
  return text(call.name, call.location.empty() ? "" : " at ", call.location);
}

/// Deals a tile out among at most `most` neighbouring copies, along the first dimensions that
/// allow it.
Sharding dealt_again(Sharding sharding, const Shape& shape, int64_t ranks, int64_t most) {
  Cut copies = copies_of(sharding, ranks);
  copies = *copies.without(copies.outermost(copies.pieces() / std::gcd(copies.pieces(), most)));
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Cut more =
        copies.outermost(std::gcd(copies.pieces(), shape[axis] / sharding[axis].pieces()));
    sharding[axis] = sharding[axis].then(more);
    copies = *copies.without(more);
  }
  return sharding;
}

}  // namespace

Decisions::Decisions(const Graph& graph, const Settings& settings)
    : graph_(graph), settings_(settings), places_(graph) {
  nobody_ = fixed_seat({}).team;
  for (const Value input : graph.inputs()) {
    places_[input].input = static_cast<int>(input_seats_.size());
    const Settings::Input& given = settings.inputs.at(input_seats_.size());
    input_seats_.push_back(given.placement ? fixed_seat(*given.placement) : Seat{});
  }
  for (CallNodes& nodes : calls_of(graph)) {
    const CallRule& call = calls_.emplace_back(std::move(nodes));
    for (const Node* node : call.nodes()) {
      for (int i = 0; i < std::ssize(node->types); ++i) {
        places_[node->result(i)].call = static_cast<int>(roles_.size());
      }
    }
    for (const Value operand : call.operands())
      places_[source_of(operand)].readers.push_back(operand);
    roles_.push_back(role_of(call));
  }
  seats_.resize(calls_.size());
  check_stages();

  const auto for_each_unseated = [&](const auto& visit) {
    for (int call = 0; call < std::ssize(calls_); ++call) {
      if (seats_[call].team == nullptr) visit(call);
    }
  };
  for_each_unseated([&](int call) {
    if (roles_[call] == Role::leader) lead(call);
    if (roles_[call] == Role::reshape) follow_an_operand(call);
  });
  spread_from_parameters();
  for_each_unseated([&](int call) {
    if (roles_[call] == Role::before_gradient) follow_an_operand(call);
    // So the gradients that reach a value are added up where that value was computed.
    if (roles_[call] == Role::gradient && follow_forward_call(call)) claim_sources(call);
  });
  for_each_unseated([&](int call) {
    if ((roles_[call] == Role::gradient && follow_forward_call(call)) || follow_an_operand(call))
      return;
    seats_[call] = {nobody_, std::vector(calls_[call].factors().size(), -1)};
  });
}

Decisions::Role Decisions::role_of(const CallRule& call) const {
  if (call.origin().is_gradient()) return Role::gradient;
  if (call.origin().strategy) return Role::leader;
  bool reads_data = false;
  for (const Value operand : call.operands()) {
    const Place& place = places_[source_of(operand)];
    if (place.call < 0) {
      reads_data |= place.input >= 0 && settings_.inputs[place.input].kind == Kind::argument;
      continue;
    }
    const Role role = roles_[place.call];
    if (role == Role::gradient || role == Role::after_gradient) return Role::after_gradient;
    reads_data |= role != Role::before_gradient;
  }
  if (!reads_data) return Role::before_gradient;
  return call.origin().name == "Reshape" ? Role::reshape : Role::leader;
}

void Decisions::check_stages() const {
  if (settings_.stages == 1) return;
  std::vector<bool> is_used(settings_.stages);
  for (const CallRule& call : calls_) {
    const std::optional<int> stage = call.origin().stage;
    if (!stage) continue;
    if (*stage < 0 || *stage >= settings_.stages) {
      fail(ErrorKind::runtime, subject(call.origin()), ": 'pipeline_stage' is ", *stage,
           "; expected from 0 to ", settings_.stages - 1, '.');
    }
    is_used[*stage] = true;
  }
  if (const auto idle = std::ranges::find(is_used, false); idle != is_used.end()) {
    fail(ErrorKind::runtime, "no cell that runs has the 'pipeline_stage' ", idle - is_used.begin(),
         "; expected one for each of the ", settings_.stages, " 'pipeline_stages'.");
  }
}

const Decisions::Team* Decisions::add_team(int decision, const Table* cuts,
                                           std::optional<int> stage) {
  return &teams_.emplace_back(Team{decision, cuts, stage});
}

const Decisions::Team* Decisions::add_decision(const Table* cuts, std::optional<int> stage) {
  option_counts_.push_back(static_cast<int>(cuts->size()));
  return add_team(static_cast<int>(option_counts_.size()) - 1, cuts, stage);
}

Decisions::Seat Decisions::fixed_seat(const Placement& placement) {
  return {add_decision(&fixed_tables_.emplace_back(1, placement.sharding), placement.stage),
          one_for_one(placement.sharding.size())};
}

const Decisions::Table* Decisions::options_of(const CallRule& call) {
  const int64_t ranks = settings_.ranks;
  if (settings_.searches && !call.origin().strategy) {
    const auto [entry, is_new] = searched_tables_.try_emplace(searched_pieces(call, ranks));
    if (!is_new) return &entry->second;
    for (const Dims& way : ways_within(entry->first, ranks, settings_.fully_uses_ranks)) {
      entry->second.push_back(cuts_for(way, ranks));
    }
    return &entry->second;
  }
  const std::optional<Strategy>& given = call.origin().strategy;
  const bool is_by_batch = !given || given->empty();
  const Dims pieces = is_by_batch ? batch_pieces(call, ranks) : given_pieces(call, ranks);
  const int64_t tiles = element_count(pieces);
  if (settings_.searches && settings_.fully_uses_ranks && !is_by_batch && tiles != 1 &&
      tiles != ranks) {
    fail(ErrorKind::runtime, "it makes ", tiles, " tiles; expected 1 or ", ranks,
         " in auto_parallel mode, unless fully_use_devices is False.");
  }
  return &fixed_tables_.emplace_back(1, cuts_for(pieces, ranks));
}

/// One with no stage of its own runs in the last that it reads from.
std::optional<int> Decisions::stage_of(const CallRule& call) const {
  if (settings_.stages == 1) return std::nullopt;
  if (call.origin().stage) return call.origin().stage;
  std::optional<int> stage;
  for (const Value operand : call.operands()) {
    stage = std::max(stage, seat_after(source_of(operand)).team->stage);
  }
  return stage;
}

void Decisions::lead(int call) {
  const CallRule& rule = calls_[call];
  const Origin& origin = rule.origin();
  const auto take_seat = [&] {
    seats_[call] = {add_decision(options_of(rule), stage_of(rule)),
                    one_for_one(rule.factors().size())};
    if (origin.out_strategy && origin.out_strategy->size() > rule.results().size()) {
      fail(ErrorKind::runtime, "'out_strategy' is ", *origin.out_strategy,
           "; expected a tuple for each result.");
    }
    for (size_t i = 0; origin.out_strategy && i < origin.out_strategy->size(); ++i) {
      const Value result = rule.results()[i];
      const Sharding& computed = shardings(result, seat_of(result))[0];
      departures_[result.id()] =
          fixed_seat({given_result(rule, i, computed, settings_.ranks), seats_[call].team->stage});
    }
  };
  if (origin.strategy) {
    blaming(text(subject(origin), ", with the strategy ", *origin.strategy), take_seat);
  } else {
    take_seat();
  }
  claim_sources(call);
}

/// Has the factors of the call's value `own` follow as `model` does, where they are free to.
void Decisions::follow(int call, Value own, const Seat& model) {
  const CallRule& rule = calls_[call];
  Seat& seat = seats_[call];
  seat.team = model.team;
  seat.follows.resize(rule.factors().size(), -1);
  for (int64_t axis = 0; axis < own.rank(); ++axis) {
    const int factor = rule.factor_of(own, axis);
    if (seat.follows[factor] < 0 && rule.factors()[factor].obstacle.empty() &&
        std::ranges::count(seat.follows, model.follows[axis]) == 0) {
      seat.follows[factor] = model.follows[axis];
    }
  }
}

// A gradient's last operands are those of the forward call, and then its results.
bool Decisions::follow_forward_call(int call) {
  const Values& operands = calls_[call].operands();
  const int forward = call_of(source_of(operands.back()));
  if (forward < 0 || seats_[forward].team == nullptr) return false;
  Values models = calls_[forward].operands();
  models.insert(models.end(), calls_[forward].results().begin(), calls_[forward].results().end());
  const auto own = std::span(operands).last(std::min(models.size(), operands.size()));
  if (!std::ranges::equal(own, models, {}, &Value::shape, &Value::shape)) return false;
  for (size_t i = 0; i < own.size(); ++i) follow(call, own[i], seat_of(models[i]));
  return true;
}

bool Decisions::follow_an_operand(int call) {
  std::optional<Value> largest;
  for (const Value operand : calls_[call].operands()) {
    if (seat_after(source_of(operand)).team == nobody_) continue;
    if (!largest || operand.size() > largest->size()) largest = operand;
  }
  if (largest) follow(call, *largest, seat_after(source_of(*largest)));
  return largest.has_value();
}

void Decisions::seat_parameter(int input, Value reader) {
  const Seat seat = seat_of(reader);
  const Table* cuts = &shardings(reader, seat);
  if (const int64_t most = settings_.inputs[input].optimizer_shards; most > 1) {
    Table& table = optimizer_tables_[{cuts, reader.shape(), most}];
    while (table.size() < cuts->size()) {
      table.push_back(dealt_again((*cuts)[table.size()], reader.shape(), settings_.ranks, most));
    }
    cuts = &table;
  }
  input_seats_[input] = {add_team(seat.team->decision, cuts, seat.team->stage),
                         one_for_one(reader.rank())};
}

/// Seats the parameters that a call reads, and the unseated calls that lead up to it.
void Decisions::claim_sources(int call) {
  for (Values readers = calls_[call].operands(); !readers.empty();) {
    const Value reader = readers.back();
    readers.pop_back();
    const Value source = source_of(reader);
    const Place& place = places_[source];
    if (place.input >= 0 && settings_.inputs[place.input].kind == Kind::parameter) {
      first_readers_.try_emplace(place.input, reader);
      if (input_seats_[place.input].team == nullptr) seat_parameter(place.input, reader);
    } else if (place.call >= 0 && seats_[place.call].team == nullptr &&
               roles_[place.call] != Role::gradient && source.size() > 1) {
      follow(place.call, source, seat_of(reader));
      const Values& more = calls_[place.call].operands();
      readers.insert(readers.end(), more.begin(), more.end());
    }
  }
}

/// Seats the optimizer and its state: all that is unseated, and that tensors join to a parameter.
void Decisions::spread_from_parameters() {
  std::queue<std::pair<Value, Seat>> front;
  for (const auto& [input, reader] : first_readers_) {
    front.emplace(graph_.inputs()[input], input_seats_[input]);
  }
  const auto reach = [&](Value own, const Seat& model) {
    const int call = call_of(own);
    if (seats_[call].team != nullptr || roles_[call] == Role::gradient) return;
    follow(call, own, model);
    for (const Value each : calls_[call].operands()) front.emplace(source_of(each), seat_of(each));
    for (const Value each : calls_[call].results()) front.emplace(each, seat_of(each));
  };
  for (; !front.empty(); front.pop()) {
    const auto& [value, seat] = front.front();
    const Place& place = places_[value];
    if (value.size() <= 1) continue;
    if (place.input < 0) {
      reach(value, seat);
    } else if (settings_.inputs[place.input].kind != Kind::parameter) {
      continue;
    } else if (input_seats_[place.input].team == nullptr) {
      input_seats_[place.input] = seat;
    }
    for (const Value reader : place.readers) reach(reader, seat);
  }
}

Decisions::Seat Decisions::seat_of(Value value) const {
  const Place& place = places_[value];
  if (place.input >= 0 && input_seats_[place.input].team != nullptr) {
    return input_seats_[place.input];
  }
  Seat seat{nobody_, std::vector(value.rank(), -1)};
  if (place.call < 0 || seats_[place.call].team == nullptr) return seat;
  seat.team = seats_[place.call].team;
  for (int64_t axis = 0; axis < value.rank(); ++axis) {
    const int factor = calls_[place.call].factor_of(value, axis);
    if (factor >= 0) seat.follows[axis] = seats_[place.call].follows[factor];
  }
  return seat;
}

Decisions::Seat Decisions::seat_after(Value value) const {
  const auto found = departures_.find(value.id());
  return found == departures_.end() ? seat_of(value) : found->second;
}

/// What the pieces of each dimension must divide.
Dims Decisions::extents_of(Value value) const {
  Dims extents = value.shape();
  const int call = call_of(value);
  for (int64_t axis = 0; call >= 0 && axis < value.rank(); ++axis) {
    const int factor = calls_[call].factor_of(value, axis);
    if (factor >= 0) extents[axis] = calls_[call].factors()[factor].extent;
  }
  return extents;
}

// A follower that cannot take all of a cut takes what it can.
const Decisions::Table& Decisions::shardings(Value value, const Seat& seat) const {
  const bool is_own = call_of(value) >= 0 && seats_[call_of(value)].team == seat.team;
  Dims most = is_own ? extents_of(value) : value.shape();
  for (int64_t& count : most) count = std::gcd(count, settings_.ranks);
  const auto [entry, is_new] = sharding_tables_.try_emplace({seat.team->cuts, seat.follows, most});
  if (!is_new) return entry->second;
  for (const std::vector<Cut>& cuts : *seat.team->cuts) {
    Sharding& sharding = entry->second.emplace_back(most.size());
    for (size_t axis = 0; axis < most.size(); ++axis) {
      if (seat.follows[axis] >= 0) sharding[axis] = cuts[seat.follows[axis]].outermost(most[axis]);
    }
  }
  return entry->second;
}

Placement Decisions::placement(Value value, const Seat& seat,
                               const std::vector<int>& options) const {
  if (value.rank() == 0) return {{}, seat.team->stage};
  return {shardings(value, seat)[options[seat.team->decision]], seat.team->stage};
}

int64_t Decisions::copies_in_use(int input, const std::vector<int>& options) const {
  const auto found = first_readers_.find(input);
  const Value value = found == first_readers_.end() ? graph_.inputs()[input] : found->second;
  return copies_of(placement(value, seat_of(value), options).sharding, settings_.ranks).pieces();
}

}  // namespace porcini::parallel
