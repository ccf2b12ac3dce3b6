// No optimisation may change a result: random graphs, run with each one switched off in turn.

#include <cmath>

#include "backends/cpu/cpu_backend.h"
#include "primitives/movement.h"
#include "primitives/products.h"
#include "primitives/reductions.h"
#include "support.h"

namespace porcini::testing {
namespace {

/// The CPU, claiming other capabilities.
class Limited final : public Backend {
 public:
  explicit Limited(Capabilities capabilities) : capabilities_(capabilities) {}

  Device device() const override { return Device::cpu; }
  Capabilities capabilities() const override { return capabilities_; }
  std::unique_ptr<CompiledKernel> compile(const Kernel& kernel) override {
    return cpu_.compile(kernel);
  }
  std::unique_ptr<CompiledKernel> compile(const RoutineCall& call) override {
    return cpu_.compile(call);
  }
  std::shared_ptr<Buffer> allocate(int64_t bytes) override { return cpu_.allocate(bytes); }
  void upload(std::byte* to, const std::byte* from, int64_t bytes) override {
    cpu_.upload(to, from, bytes);
  }
  void download(std::byte* to, const std::byte* from, int64_t bytes) override {
    cpu_.download(to, from, bytes);
  }
  void synchronize() override {}

 private:
  Backend& cpu_ = cpu::backend();
  Capabilities capabilities_;
};

/// A graph of images (N, C, H, W) whose entries stay near 1, so that one tolerance serves all.
class RandomGraph {
 public:
  explicit RandomGraph(unsigned seed) : random_(seed + 1) {
    // The largest reach Winograd's algorithm, the packed product and tiles.
    const auto shape = one_of<Shape>({{1, 1, 1, 1},
                                      {2, 3, 5, 7},
                                      {3, 8, 4, 33},
                                      {1, 16, 9, 9},
                                      {2, 64, 16, 16},
                                      {64, 8, 8, 16}});
    images_.push_back(input(shape));
    for (int i = 0; i < 10; ++i) images_.push_back(next(one_of(images_)));
    for (const Value image : images_) {
      if (below(4) != 0 && image != images_.back()) continue;
      graph.outputs.push_back(seed % 2 == 0 ? image : part_of(image));
    }
    // An update of each expiring input, as an optimizer makes.
    for (size_t i = 0; i < graph.inputs().size(); ++i) {
      if (!arguments.expiring[i]) continue;
      graph.outputs.push_back(graph.inputs()[i] * 0.5 + mean(one_of(images_), first_axes(4), {}));
    }
  }

  Graph graph;
  Arguments arguments;

 private:
  int64_t below(int64_t bound) { return static_cast<int64_t>(random_() % bound); }

  template <class T>
  T one_of(const std::vector<T>& choices) {
    return choices[below(std::ssize(choices))];
  }

  Value input(const Shape& shape) {
    const int64_t kind = below(4);
    arguments.expiring.push_back(kind == 0);
    arguments.steady.push_back(kind >= 2);
    return graph.add_input({DType::f32, shape});
  }

  static Value mean(Value x, const Dims& axes, const Shape& shape) {
    return reshape(reduce(Op::add, x, axes), shape) / element_count(pick(x.shape(), axes));
  }

  /// An earlier image that broadcasts to `x`, or a new one.
  Value partner(Value x) {
    const Value earlier = one_of(images_);
    const auto fits = [](int64_t own, int64_t other) { return own == other || own == 1; };
    if (std::ranges::equal(earlier.shape(), x.shape(), fits)) return earlier;
    Shape shape = x.shape();
    for (int64_t& extent : shape) extent = below(3) == 0 ? 1 : extent;
    return input(shape);
  }

  Value part_of(Value x) {
    const int64_t axis = below(4);
    return slice(x, Window::along(x.shape(), axis, below(x.shape()[axis]), 1));
  }

  Value convolved(Value x) {
    const int64_t channels = x.shape()[1];
    const auto size = one_of<int64_t>({1, 3});
    const auto stride = one_of<int64_t>({1, 1, 2});
    const int64_t groups = below(4) == 0 ? channels : 1;
    const Sliding sliding{
        {size, size}, {stride, stride}, {1, 1}, {size / 2, size / 2}, {size / 2, size / 2}};
    const Value filter = input({channels, channels / groups, size, size});
    const double scale = 1 / std::sqrt(filter.size() / channels);
    const Value y = convolve(x, filter, sliding, groups) * scale;
    if (below(3) == 0) {
      const Value slope = convolve(Convolution::filter, filter.shape(), {x, y}, sliding, groups);
      graph.outputs.push_back(slope / (y.size() / channels));
    }
    if (below(3) != 0) return y;
    return convolve(Convolution::image, x.shape(), {filter, y}, sliding, groups) * scale;
  }

  Value multiplied(Value x) {
    const int64_t width = x.shape()[3] * (below(2) == 0 ? x.shape()[2] : 1);
    const Value product = matmul(reshape(x, {x.size() / width, width}), input({width, width}));
    return reshape(product, x.shape()) / std::sqrt(width);
  }

  Value next(Value x) {
    const int64_t axis = below(4);
    switch (below(9)) {
      case 0: return pointwise(Op::sin, {x});
      case 1: return x * partner(x);
      case 2: return maximum(x, partner(x)) - 0.25;
      case 3: return transpose(x, {0, 1, 3, 2});
      case 4: return x - mean(x, {axis}, splice(x.shape(), axis, {1}));
      case 5: return reduce(Op::maximum, x, {axis}) + reduce(Op::minimum, x, {(axis + 1) % 4});
      case 6: return multiplied(x);
      default: return convolved(x);
    }
  }

  std::minstd_rand random_;
  Values images_;
};

/// The results of two runs, between which the inputs that are not steady change.
std::vector<Numbers> results_of(const RandomGraph& random, Capabilities capabilities,
                                const Arguments& arguments) {
  const auto inputs_of = [&](unsigned run) {
    Arrays inputs;
    for (const Value input : random.graph.inputs()) {
      const unsigned seed = 2 * input.id() + (random.arguments.steady[inputs.size()] ? 0 : run);
      Numbers numbers = random_numbers(input.size(), 201, seed);
      for (double& each : numbers) each = each / 100 - 1;
      inputs.push_back(make_array(input.type(), numbers));
    }
    return inputs;
  };
  Limited backend(capabilities);
  const Executable executable(backend, random.graph, inputs_of(0), arguments);
  std::vector<Numbers> results;
  for (const unsigned run : {0, 1}) {
    for (const Array& output : executable.run(inputs_of(run), {}, {"same", arguments.expiring})) {
      results.push_back(numbers_of(output));
    }
  }
  return results;
}

TEST(Capabilities, NoneChangesTheResultsOfRandomGraphs) {
  const Capabilities all = cpu::backend().capabilities();
  const auto without = [&](auto Capabilities::*member) {
    Capabilities fewer = all;
    fewer.*member = {};
    return fewer;
  };
  for (unsigned seed = 0; seed < 40; ++seed) {
    const RandomGraph random(seed);
    SCOPED_TRACE(text("seed ", seed));
    const std::vector<Numbers> plain = results_of(random, {}, {});
    const auto check = [&](const char* name, Capabilities some, const Arguments& arguments) {
      const auto is_near = [](double a, double b) {
        return std::abs(a - b) <= 2e-4 * (1 + std::abs(b));
      };
      const std::vector<Numbers> found = results_of(random, some, arguments);
      for (size_t i = 0; i < plain.size(); ++i) {
        EXPECT_TRUE(std::ranges::equal(found[i], plain[i], is_near)) << name << ", result " << i;
      }
    };
    Arguments unsteady = random.arguments;
    unsteady.steady.assign(unsteady.steady.size(), false);
    check("all", all, random.arguments);
    check("no steady inputs", all, unsteady);
    check("not in place", without(&Capabilities::in_place), random.arguments);
    check("no arena", without(&Capabilities::arena), random.arguments);
    check("no tiles", without(&Capabilities::tiles), random.arguments);
    check("nothing recomputed", without(&Capabilities::recomputes), random.arguments);
    check("nothing narrowed", without(&Capabilities::narrows), random.arguments);
    check("no library", without(&Capabilities::library), random.arguments);
    check("not specialized", without(&Capabilities::specialize), random.arguments);
    check("nothing absorbed", without(&Capabilities::absorb), random.arguments);
    check("no mixed reductions", without(&Capabilities::mixed_reductions), random.arguments);
  }
}

}  // namespace
}  // namespace porcini::testing
