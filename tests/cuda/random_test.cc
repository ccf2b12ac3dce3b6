// Random kernel programs give the same bytes on the card as on the CPU. They compute with integers,
// whose sums do not depend on their order.

#include <algorithm>
#include <random>

#include "backends/cpu/cpu_backend.h"
#include "core/strides.h"
#include "core/text.h"
#include "on_card.h"
#include "programs.h"
#include "transforms/program.h"

namespace porcini::cuda {
namespace {

using Bytes = std::vector<std::byte>;

/// A kernel, and what its slots hold at first.
class Case {
 public:
  explicit Case(int seed)
      : random_(seed), dtype_(one_of({DType::u8, DType::i16, DType::i32, DType::i64})) {
    choose_domain();
    int value = -1;
    for (int inputs = one_of({1, 2}); inputs > 0; --inputs) {
      for (const Access& from : input_accesses()) {
        const int next = kernel_.add(load(dtype_, from));
        value =
            value < 0 ? next : kernel_.add({Opcode::apply, dtype_, Op::subtract, {value, next}});
      }
    }
    const bool reduces = chance(0.6);
    if (!reduces || chance(0.3)) add_stores(value);
    if (reduces) add_reductions(value);
    coalesce(kernel_);
  }

  const Kernel& kernel() const { return kernel_; }

  /// What the slots hold after a run.
  std::vector<Bytes> run_on(Backend& device) const {
    std::vector<std::shared_ptr<Buffer>> buffers;
    std::vector<std::byte*> addresses;
    for (const Slot& slot : slots_) {
      buffers.push_back(device.allocate(slot.shift + std::ssize(slot.bytes)));
      addresses.push_back(buffers.back()->data() + slot.shift);
      device.upload(addresses.back(), slot.bytes.data(), std::ssize(slot.bytes));
    }
    device.compile(kernel_)->run(addresses.data(), nullptr);
    std::vector<Bytes> results;
    for (size_t i = 0; i < slots_.size(); ++i) {
      Bytes& result = results.emplace_back(slots_[i].bytes.size());
      device.download(result.data(), addresses[i], std::ssize(result));
    }
    return results;
  }

 private:
  struct Slot {
    Bytes bytes;
    /// From the start of its buffer.
    int64_t shift;
  };

  bool chance(double odds) { return std::bernoulli_distribution(odds)(random_); }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  void choose_domain() {
    do {
      kernel_.domain.resize(one_of({1, 2, 2, 3, 4}));
      for (int64_t& extent : kernel_.domain) {
        extent = one_of({2, 3, 4, 6, 16, 33, 48, 256, 1000, 4099, 20000});
      }
    } while (static_cast<uint64_t>(element_count(kernel_.domain)) > 100000);
  }

  /// Each byte has few values, so that arg-reductions meet ties.
  int add_slot(DType dtype, int64_t elements) {
    Bytes bytes(elements * size_of(dtype));
    std::ranges::generate(bytes, [&] { return static_cast<std::byte>(one_of({0, 0, 1, 200})); });
    slots_.push_back({std::move(bytes), chance(0.1) ? size_of(dtype) : 0});
    return static_cast<int>(slots_.size()) - 1;
  }

  /// Accesses to the interleaved columns of a new slot, which may have gaps and any order of axes.
  std::vector<Access> columns_of(Shape shape, int columns) {
    Dims order = first_axes(rank_of(shape));
    if (chance(0.15)) std::ranges::shuffle(order, random_);
    const Shape used = shape;
    const int64_t margin = chance(0.2) ? one_of({1, 2, 16}) : 0;
    shape[order.back()] += margin;
    Access access{add_slot(dtype_, element_count(shape) * columns), margin * columns,
                  packed_strides(shape, order)};
    for (int64_t axis = 0; axis < rank_of(shape); ++axis) {
      int64_t& stride = access.strides[axis];
      stride = used[axis] == 1 ? 0 : stride * columns;
      if (chance(0.05)) {
        access.offset += stride * (used[axis] - 1);
        stride = -stride;
      }
    }
    std::vector<Access> accesses(columns, access);
    for (int column = 0; column < columns; ++column) accesses[column].offset += column;
    return accesses;
  }

  std::vector<Access> input_accesses() {
    Shape shape = kernel_.domain;
    for (int64_t& extent : shape) extent = chance(0.15) ? 1 : extent;
    return columns_of(shape, one_of({1, 1, 1, 1, 2, 3, 4}));
  }

  void add_stores(int value) {
    for (const Access& to : columns_of(kernel_.domain, one_of({1, 1, 1, 2, 4}))) {
      value = kernel_.add({Opcode::apply, dtype_, Op::add, {value, 0}});  // Each column differs.
      kernel_.add(store(dtype_, value, to));
    }
  }

  void add_reductions(int value) {
    Shape shape = kernel_.domain;
    shape[random_() % shape.size()] = 1;
    for (int64_t& extent : shape) extent = chance(0.25) ? 1 : extent;
    Dims strides = row_major_strides(shape);
    for (int64_t axis = 0; axis < rank_of(shape); ++axis) strides[axis] *= shape[axis] == 1 ? 0 : 1;
    const auto result = [&](DType dtype) {
      return Access{add_slot(dtype, element_count(shape)), 0, strides};
    };
    const Op op = one_of({Op::add, Op::add, Op::multiply, Op::maximum, Op::minimum});
    kernel_.add({Opcode::reduce, dtype_, op, {value}, {result(dtype_)}});
    if (std::ranges::count(shape, 1) > 1) return;
    kernel_.add({Opcode::arg_reduce,
                 dtype_,
                 one_of({Op::maximum, Op::minimum}),
                 {value},
                 {result(dtype_), result(DType::i32)}});
  }

  std::mt19937 random_;
  DType dtype_;
  Kernel kernel_;
  std::vector<Slot> slots_;
};

class CudaRandom : public OnCard, public testing::WithParamInterface<int> {};

TEST_P(CudaRandom, AgreesWithTheCpu) {
  const Case example(GetParam());
  EXPECT_TRUE(example.run_on(backend(0)) == example.run_on(cpu::backend()))
      << text(example.kernel());
}

INSTANTIATE_TEST_SUITE_P(Seeds, CudaRandom, testing::Range(0, 64));

}  // namespace
}  // namespace porcini::cuda
