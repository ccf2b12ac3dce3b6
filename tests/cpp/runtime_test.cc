// Eager calls, tracing, gradients, threads and sharding, without Python.

#include <mutex>
#include <thread>

#include "parallel/partition.h"
#include "parallel/simulation.h"
#include "runtime/tape.h"
#include "runtime/trace.h"
#include "support.h"

namespace porcini::testing {
namespace {

Tensors call(const OperatorInstance& op, const std::vector<Operand>& operands) {
  Inputs inputs;
  for (const Operand& operand : operands)
    inputs.arguments.emplace_back(inputs.add_operand(operand));
  return dispatch(op, inputs);
}

Tensor call(std::string_view name, const std::vector<Operand>& operands) {
  return call(OperatorInstance(find_operator(name), {}), operands)[0];
}

void set_item(const Tensor& x, int64_t index, double value) {
  Inputs inputs;
  inputs.arguments = {inputs.add_operand(x), Sequence{index}, inputs.add_operand(Scalar(value))};
  dispatch(OperatorInstance(find_operator("Tensor.__setitem__"), {}), inputs);
}

Tensor vector_of(const Numbers& numbers) {
  return Tensor(make_array({DType::f32, {std::ssize(numbers)}}, numbers));
}

TEST(Eager, NumbersAreRunTimeArguments) {
  const Tensor x = vector_of({1, 2});
  EXPECT_EQ(numbers_of(call("Mul", {x, Scalar(3.0)}).array()), (Numbers{3, 6}));
  EXPECT_EQ(numbers_of(call("Mul", {x, Scalar(0.5)}).array()), (Numbers{0.5, 1}));
}

TEST(Eager, AWriteIsInPlaceUnlessTheBufferIsShared) {
  const Tensor x = vector_of({1, 2});
  const std::byte* const first = x.array().data();
  set_item(x, 0, 7);
  EXPECT_EQ(x.array().data(), first);

  const Tensor view = call("Identity", {x});
  set_item(x, 1, 8);
  EXPECT_EQ(numbers_of(x.array()), (Numbers{7, 8}));
  EXPECT_EQ(numbers_of(view.array()), (Numbers{7, 2}));
}

TEST(Trace, AFunctionWritesItsParametersOnlyWhenItRuns) {
  const Tensor total = vector_of({0, 0});
  total.make_parameter();
  const auto accumulate = [&] {
    Trace trace;
    call("AssignAdd", {total, trace.add_argument(total.type())});
    EXPECT_EQ(error_of([&] { total.array(); }), ErrorKind::traced_value);
    return trace.finish({call("Neg", {total})});
  }();
  EXPECT_EQ(numbers_of(total.array()), (Numbers{0, 0}));
  (*accumulate)({vector_of({1, 2})});
  EXPECT_EQ(numbers_of((*accumulate)({vector_of({1, 2})})[0].array()), (Numbers{-2, -4}));
  EXPECT_EQ(numbers_of(total.array()), (Numbers{2, 4}));
}

TEST(Trace, GuardsCutAFunctionIntoBranchesThatAreTracedOnce) {
  const auto branches = std::make_shared<Branches>();
  int traces = 0;
  const auto double_up_to_ten = [&](double start) {
    Walk walk(branches, {vector_of({start})});
    if (!walk.replay()) {
      Trace trace({}, &walk);
      Tensor x = trace.add_argument(walk.arguments()[0].type());
      while (numbers_of(trace.read(call("Less", {x, Scalar(10.0)})).array())[0] != 0) {
        x = call("Add", {x, x});
      }
      EXPECT_EQ(trace.finish({x}, ++traces), nullptr);
    }
    return numbers_of(walk.finish().second[0].array())[0];
  };
  for (const auto& [start, end] : {std::pair(3, 12), {1, 16}, {4, 16}, {11, 11}, {1, 16}}) {
    EXPECT_EQ(double_up_to_ten(start), end);
  }
  EXPECT_EQ(traces, 3);
}

TEST(Tape, DifferentiatesItsOwnWayBack) {
  const Tensor x = vector_of({2, 3});
  const Tensor ones = vector_of({1, 1});
  Tensors slope;
  Tape outer;
  outer.record([&] {
    Tensors cube;
    Tape inner;
    inner.record([&] { cube = {call("Mul", {x, call("Square", {x})})}; });
    slope = {*inner.gradients(cube, {ones}, {x})[0]};
  });
  EXPECT_EQ(numbers_of(slope[0].array()), (Numbers{12, 27}));
  EXPECT_EQ(numbers_of(outer.gradients(slope, {ones}, {x})[0]->array()), (Numbers{12, 18}));
}

/// Threads hold one lock, as Python's do, and let go of it for long work.
class Threads : public ::testing::Test {
 protected:
  static constexpr int64_t size = 512;

  void SetUp() override {
    weight.make_parameter();
    wrap_long_work([](const std::function<void()>& work) {
      interpreter.unlock();
      work();
      interpreter.lock();
    });
    interpreter.lock();
  }
  void TearDown() override {
    interpreter.unlock();
    wrap_long_work([](const std::function<void()>& work) { work(); });
  }

  /// Calls `work` with 1 to 16, on four threads.
  static void share_out(const std::function<void(int64_t turn)>& work) {
    std::vector<std::thread> threads(4);
    for (int64_t i = 0; i < 4; ++i) {
      threads[i] = std::thread([&, i] {
        const std::lock_guard held(interpreter);
        for (int64_t turn = i + 1; turn <= 16; turn += 4) work(turn);
      });
    }
    interpreter.unlock();
    for (std::thread& thread : threads) thread.join();
    interpreter.lock();
  }

  static Tensor square_of(double value) {
    return Tensor(make_array({DType::f32, {size, size}}, Numbers(size * size, value)));
  }
  static bool holds_only(const Tensor& x, double value) {
    return numbers_of(x.array()) == Numbers(size * size, value);
  }
  Tensor layer(const Tensor& x) const {
    return call(OperatorInstance(find_operator("MatMul"), {false, true}),
                {x, call("Square", {weight})})[0];
  }

  static inline std::mutex interpreter;
  Tensor weight = square_of(2);
};

TEST_F(Threads, DifferentiateThroughOneParameter) {
  share_out([&](int64_t turn) {
    const auto value = static_cast<double>(turn);
    Tensors y;
    Tape tape;
    tape.record([&] { y = {layer(square_of(value))}; });
    EXPECT_TRUE(holds_only(y[0], 4 * size * value));
    EXPECT_TRUE(holds_only(*tape.gradients(y, {square_of(1)}, {weight})[0], 4 * size * value));
  });
}

TEST_F(Threads, RunOneGraphWhileItsWeightIsReplaced) {
  const auto function = [&] {
    Trace trace;
    return trace.finish({layer(trace.add_argument(weight.type()))});
  }();
  share_out([&](int64_t turn) {
    const auto value = static_cast<double>(turn);
    weight.assign(square_of(value));
    EXPECT_TRUE(holds_only((*function)({square_of(1)})[0], size * value * value));
  });
}

class Sharding : public ::testing::Test {
 protected:
  /// The best anchor for each box.
  std::shared_ptr<Function> matcher(const Strategy& overlaps, const Strategy& best) const {
    OperatorInstance iou(find_operator("IOU"), {"iou"});
    OperatorInstance arg_max(find_operator("ArgMaxWithValue"), {1, false});
    iou.strategy = overlaps;
    arg_max.strategy = best;
    Trace trace;
    const Tensor a = trace.add_argument(boxes[0].type());
    const Tensor b = trace.add_argument(boxes[1].type());
    return trace.finish(call(arg_max, {call(iou, {a, b})[0]}));
  }

  Tensors boxes{Tensor(make_array({DType::f32, {32, 4}}, random_numbers(128, 9))),
                Tensor(make_array({DType::f32, {64, 4}}, random_numbers(256, 9, 1)))};
  static parallel::Settings::Input by_rows(const Tensor& argument) {
    return {.kind = parallel::Settings::Input::Kind::argument,
            .placement = parallel::Placement{parallel::arriving_in({8}, argument.type().shape)}};
  }
  parallel::Settings eight{.ranks = 8, .inputs = {by_rows(boxes[0]), by_rows(boxes[1])}};
};

TEST_F(Sharding, TheRanksTogetherGiveTheOneDeviceResult) {
  for (const Dims& cuts : {Dims{1, 8}, Dims{2, 4}, Dims{4, 1}, Dims{1, 1}}) {
    const auto function = matcher({{cuts[0], 1}, {cuts[1], 1}}, {cuts});
    const Function all_ranks(parallel::simulation(make_plan(function->graph(), eight)), {});
    for (int i = 0; i < 2; ++i) {
      EXPECT_EQ(bytes_of(all_ranks(boxes)[i].array()), bytes_of((*function)(boxes)[i].array()));
    }
  }
}

TEST_F(Sharding, ARanksProgramHoldsOnlyItsTiles) {
  const auto function = matcher({{2, 1}, {4, 1}}, {{4, 2}});
  const auto program = partition(make_plan(function->graph(), eight), 5);
  EXPECT_EQ(program->inputs()[0].shape(), (Shape{4, 4}));
  EXPECT_EQ(program->outputs[0].shape(), (Shape{16}));
}

TEST_F(Sharding, ABoxCannotBeCut) {
  const auto function = matcher({{2, 2}, {2, 1}}, {{1, 1}});
  EXPECT_EQ(error_of([&] { make_plan(function->graph(), eight); }), ErrorKind::runtime);
}

}  // namespace
}  // namespace porcini::testing
