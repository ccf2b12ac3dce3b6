// Matrix products and convolutions, on oneDNN. No other file uses its API.

#include "primitives/products.h"

#include <omp.h>

#include <array>
#include <dnnl.hpp>

#include "backends/cpu/allocator.h"
#include "backends/cpu/routines/routines.h"
#include "backends/cpu/threads.h"
#include "core/error.h"
#include "core/strides.h"

namespace porcini::cpu {
namespace {

using Memory = dnnl::memory::desc;
constexpr auto float32 = dnnl::memory::data_type::f32;

/// Never destroyed: a primitive may outlive every static object.
const dnnl::engine& engine() {
  static const auto* const instance = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *instance;
}

/// With scratch memory from the caller, several threads may run one primitive.
dnnl::primitive_attr attributes() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

/// One of the library's primitives, with the layouts of its arguments.
class Operation {
 public:
  /// `names` are the library's, for the addresses that it will be given.
  Operation(const dnnl::primitive_desc_base& description, std::vector<int> names)
      : primitive_(description.get()), names_(std::move(names)) {
    names_.push_back(DNNL_ARG_SCRATCHPAD);
    for (const int name : names_)
      layouts_.push_back(description.query_md(dnnl::query::exec_arg_md, name));
  }

  static Operation reorder(const Memory& from, const Memory& to) {
    return {dnnl::reorder::primitive_desc(engine(), from, engine(), to, attributes()),
            {DNNL_ARG_FROM, DNNL_ARG_TO}};
  }

  const Memory& layout(size_t argument) const { return layouts_[argument]; }

  void operator()(std::span<std::byte* const> addresses) const {
    thread_local const dnnl::stream stream(engine());
    const auto scratch = allocate(static_cast<int64_t>(layouts_.back().get_size()));
    std::unordered_map<int, dnnl::memory> arguments;
    for (size_t i = 0; i < names_.size(); ++i) {
      arguments.try_emplace(names_[i], layouts_[i], engine(),
                            i < addresses.size() ? addresses[i] : scratch->data());
    }
    primitive_.execute(stream, arguments);
  }

 private:
  dnnl::primitive primitive_;
  std::vector<int> names_;
  std::vector<Memory> layouts_;
};

/// The strides of axes of extent 1 are arbitrary, and the library wants them as if they counted.
Memory packed_layout(const Shape& shape, const Dims& order) {
  return {shape, float32, packed_strides(shape, order)};
}

dnnl::primitive_desc describe(const Convolution& convolution,
                              const std::array<Memory, 3>& layouts) {
  const auto& [x, w, y] = layouts;
  const auto& [size, stride, dilation, before, after] = convolution.sliding;
  Dims gaps = dilation;
  for (int64_t& gap : gaps) --gap;
  constexpr auto direct = dnnl::algorithm::convolution_direct;
  const dnnl::convolution_forward::primitive_desc forward(
      engine(), dnnl::prop_kind::forward_inference, direct, x, w, y, stride, gaps, before, after,
      attributes());
  if (convolution.finds == Convolution::output) return forward;
  if (convolution.finds == Convolution::image) {
    return dnnl::convolution_backward_data::primitive_desc(engine(), direct, x, w, y, stride, gaps,
                                                           before, after, forward, attributes());
  }
  return dnnl::convolution_backward_weights::primitive_desc(engine(), direct, x, w, y, stride, gaps,
                                                            before, after, forward, attributes());
}

/// The library chooses the filter's layout, so that is copied on its way in or out.
Runner convolution_runner(const RoutineCall& call) {
  const Convolution& convolution = *call.as<Convolution>();
  const std::array operands{call.inputs[0], call.inputs[1], call.results[0]};
  const auto image_layout = [&](Convolution::Role role) {
    const Shape& shape = operands[convolution.place_of(role)].type.shape;
    return packed_layout(shape, channels_last(rank_of(shape)));
  };
  const int place = convolution.place_of(Convolution::filter);
  const Shape& shape = operands[place].type.shape;
  Memory plain = packed_layout(shape, memory_order(shape, operands[place].strides));
  if (const int64_t groups = convolution.groups; groups > 1) {
    plain = plain.reshape(splice(shape, 0, {groups, shape[0] / groups}));
  }
  static const std::array<std::vector<int>, 3> names{{
      {DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_DST, DNNL_ARG_DIFF_SRC},
      {DNNL_ARG_SRC, DNNL_ARG_DIFF_DST, DNNL_ARG_DIFF_WEIGHTS},
      {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST},
  }};
  const Memory any(plain.get_dims(), float32, dnnl::memory::format_tag::any);
  const Operation convolve(describe(convolution, {image_layout(Convolution::image), any,
                                                  image_layout(Convolution::output)}),
                           names[convolution.finds]);

  const Memory& chosen = convolve.layout(place);
  const bool finds_filter = convolution.finds == Convolution::filter;
  const Operation reorder =
      finds_filter ? Operation::reorder(chosen, plain) : Operation::reorder(plain, chosen);
  return [=, bytes = static_cast<int64_t>(chosen.get_size())](Addresses given) {
    const auto packed = allocate(bytes);
    std::array addresses{given.all[0], given.all[1], given.all[2]};
    addresses[place] = packed->data();
    if (!finds_filter) reorder(std::array{given.all[place], packed->data()});
    convolve(addresses);
    if (finds_filter) reorder(std::array{packed->data(), given.all[place]});
  };
}

/// One matrix of an operand.
Memory matrix_layout(const RoutineCall::Operand& operand) {
  const Shape shape(operand.type.shape.end() - 2, operand.type.shape.end());
  const int64_t down = operand.strides[operand.strides.size() - 2];
  const int64_t across = operand.strides.back();
  if (shape[1] == 1 || across == 1) return {shape, float32, {shape[0] == 1 ? shape[1] : down, 1}};
  return {shape, float32, {1, across}};
}

/// Many matrices are shared out among the threads, and a few use all the threads each.
Runner matmul_runner(const RoutineCall& call) {
  const std::array operands{call.inputs[0], call.inputs[1], call.results[0]};
  const Shape batch(operands[2].type.shape.begin(), operands[2].type.shape.end() - 2);
  const int64_t count = element_count(batch);
  const int64_t work = element_count(operands[2].type.shape) * operands[0].type.shape.back();
  constexpr int64_t work_per_thread = 1 << 18;
  const bool is_shared_out = count >= int64_t{4} * thread_count() || count % thread_count() == 0 ||
                             work < 2 * work_per_thread;
  if (is_shared_out) omp_set_num_threads(1);
  const Operation multiply(
      dnnl::matmul::primitive_desc(engine(), matrix_layout(operands[0]), matrix_layout(operands[1]),
                                   matrix_layout(operands[2]), attributes()),
      {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST});
  return [=](Addresses given) {
    parallel_for(count, is_shared_out ? work / work_per_thread : 1,
                 [&](int64_t begin, int64_t end) {
                   for (int64_t index = begin; index < end; ++index) {
                     std::array addresses{given.all[0], given.all[1], given.all[2]};
                     int64_t rest = index;
                     for (size_t axis = batch.size(); axis-- > 0; rest /= batch[axis]) {
                       for (size_t i = 0; i < addresses.size(); ++i) {
                         addresses[i] +=
                             rest % batch[axis] * operands[i].strides[axis] * size_of(DType::f32);
                       }
                     }
                     multiply(addresses);
                   }
                 });
  };
}

/// The library plans for OpenMP's number of threads, which this sets and puts back.
template <class Work>
auto on_our_threads(const Work& work) {
  struct Restore {
    int count = thread_count();
    ~Restore() { omp_set_num_threads(count); }
  };
  const Restore restore;
  omp_set_num_threads(restore.count);
  try {
    return work();
  } catch (const dnnl::error& error) {
    fail(error.status == dnnl_out_of_memory ? ErrorKind::memory : ErrorKind::runtime, "oneDNN ",
         error.what(), '.');
  }
}

}  // namespace

Runner products_runner(const RoutineCall& call) {
  if (call.as<MatMul>() == nullptr && call.as<Convolution>() == nullptr) return {};
  const auto make = call.as<MatMul>() != nullptr ? matmul_runner : convolution_runner;
  const Runner planned = on_our_threads([&] { return make(call); });
  return [=, threads = thread_count()](Addresses addresses) {
    // A forked child has fewer threads than were planned for.
    on_our_threads([&] { threads == thread_count() ? planned(addresses) : make(call)(addresses); });
  };
}

}  // namespace porcini::cpu
