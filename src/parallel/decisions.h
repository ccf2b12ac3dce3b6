#pragma once

#include <deque>
#include <map>

#include "parallel/call_rule.h"
#include "parallel/settings.h"

namespace porcini::parallel {

/// What there is to decide about a graph, and how every value's placement follows from that.
///
/// Only an operator that works on the data, or that has a strategy, *leads*: it has a decision of
/// its own. Its gradient, its parameters, what prepares those and what updates them all follow it.
class Decisions {
 public:
  /// A list of cuts under each option of a decision. Equal tables mostly have one address.
  using Table = std::vector<std::vector<Cut>>;

  /// Cuts that some calls and inputs share.
  struct Team {
    int decision;
    const Table* cuts;
    std::optional<int> stage;
  };

  /// How the factors of a call, or the dimensions of a value, follow a team.
  struct Seat {
    const Team* team = nullptr;
    /// For each, a position among the team's cuts, or -1.
    std::vector<int> follows = {};
  };

  /// Raises for a strategy or a stage that is illegal.
  Decisions(const Graph& graph, const Settings& settings);
  Decisions(const Decisions&) = delete;

  /// How many options each decision has.
  const std::vector<int>& option_counts() const { return option_counts_; }
  const std::vector<CallRule>& calls() const { return calls_; }
  /// The call's position, or -1 for an input or a number.
  int call_of(Value value) const { return places_[value].call; }
  bool leads(int call) const { return roles_[call] == Role::leader; }
  const Seat& seat_of(int call) const { return seats_[call]; }

  /// Inside the call that computes it.
  Seat seat_of(Value value) const;
  /// As other calls find it. An `out_strategy` may make that another.
  Seat seat_after(Value value) const;

  /// The value's sharding under each option of the seat's decision.
  const Table& shardings(Value value, const Seat& seat) const;
  Placement placement(Value value, const Seat& seat, const std::vector<int>& options) const;

  /// The number of copies that its first reader has of a parameter.
  int64_t copies_in_use(int input, const std::vector<int>& options) const;

 private:
  enum class Role { leader, reshape, gradient, before_gradient, after_gradient };

  struct Place {
    int call = -1;
    int input = -1;
    /// The `Enter` nodes that read it.
    Values readers = {};
  };

  Role role_of(const CallRule& call) const;
  Dims extents_of(Value value) const;
  const Team* add_team(int decision, const Table* cuts, std::optional<int> stage);
  const Team* add_decision(const Table* cuts, std::optional<int> stage);
  Seat fixed_seat(const Placement& placement);
  const Table* options_of(const CallRule& call);
  std::optional<int> stage_of(const CallRule& call) const;
  void check_stages() const;

  void lead(int call);
  void follow(int call, Value own, const Seat& model);
  bool follow_forward_call(int call);
  bool follow_an_operand(int call);
  void seat_parameter(int input, Value reader);
  void claim_sources(int call);
  void spread_from_parameters();

  const Graph& graph_;
  const Settings& settings_;
  std::vector<CallRule> calls_;
  std::vector<Role> roles_;
  ValueMap<Place> places_;

  std::vector<int> option_counts_;
  std::deque<Team> teams_;
  /// Of what every rank has whole.
  const Team* nobody_ = nullptr;
  std::vector<Seat> seats_;
  std::vector<Seat> input_seats_;
  std::map<int, Value> first_readers_;
  /// By value id.
  std::map<int, Seat> departures_;

  std::deque<Table> fixed_tables_;
  std::map<Dims, Table> searched_tables_;
  std::map<std::tuple<const Table*, Shape, int64_t>, Table> optimizer_tables_;
  mutable std::map<std::tuple<const Table*, std::vector<int>, Dims>, Table> sharding_tables_;
};

}  // namespace porcini::parallel
