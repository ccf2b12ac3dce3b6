#include "backends/cpu/onednn/library.h"

#include "backends/cpu/allocator.h"
#include "backends/cpu/routines/native.h"
#include "backends/cpu/threads.h"
#include "core/error.h"
#include "core/strides.h"

namespace porcini::cpu::onednn {
namespace {

template <class Work>
auto on_our_threads(const Work& work) {
  const ThreadCount threads(thread_count());
  try {
    return work();
  } catch (const dnnl::error& error) {
    fail(error.status == dnnl_out_of_memory ? ErrorKind::memory : ErrorKind::runtime, "oneDNN ",
         error.what(), '.');
  }
}

}  // namespace

// Never destroyed: a primitive may outlive every static object.
const dnnl::engine& engine() {
  static const auto* const instance = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *instance;
}

// With scratch memory from the caller, several threads may run one primitive.
dnnl::primitive_attr attributes() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

Layout layout_of(const Shape& shape, const Dims& order) {
  return {shape, float32, packed_strides(shape, order)};
}

Layout any_layout(const Shape& shape) { return {shape, float32, dnnl::memory::format_tag::any}; }

Operation::Operation(const dnnl::primitive_desc_base& description, std::vector<int> names)
    : primitive_(description.get()), names_(std::move(names)) {
  names_.push_back(DNNL_ARG_SCRATCHPAD);
  for (const int name : names_)
    layouts_.push_back(description.query_md(dnnl::query::exec_arg_md, name));
}

Operation Operation::reorder(const Layout& from, const Layout& to) {
  return {dnnl::reorder::primitive_desc(engine(), from, engine(), to, attributes()),
          {DNNL_ARG_FROM, DNNL_ARG_TO}};
}

void Operation::operator()(Addresses addresses) const {
  thread_local const dnnl::stream stream(engine());
  const auto scratch = allocate(static_cast<int64_t>(layouts_.back().get_size()));
  std::unordered_map<int, dnnl::memory> arguments;
  for (size_t i = 0; i < names_.size(); ++i) {
    arguments.try_emplace(names_[i], layouts_[i], engine(),
                          i < addresses.all.size() ? addresses.all[i] : scratch->data());
  }
  primitive_.execute(stream, arguments);
}

Runner planned(const std::function<Runner()>& plan) {
  return [plan, runner = on_our_threads(plan), threads = thread_count()](Addresses addresses) {
    on_our_threads([&] { threads == thread_count() ? runner(addresses) : plan()(addresses); });
  };
}

Value with_packed(const Node& node, Value x, const Dims& order, Value weights, const Shape& dims,
                  const std::function<Operation(const Layout& weights)>& plan) {
  const Layout packed = on_our_threads([&] { return plan(any_layout(dims)).layout(1); });
  const std::string product = node.primitive->describe();
  const Value blob = native(
      {.name = text("pack for ", product, " of ", x.shape()),
       .result =
           TensorType{DType::f32, {static_cast<int64_t>(packed.get_size()) / size_of(DType::f32)}},
       .orders = {{}, {0}},
       .compile =
           [=](const RoutineCall& call) {
             const Shape& shape = call.inputs[0].type.shape;
             const Layout plain = layout_of(shape, memory_order(shape, call.inputs[0].strides));
             return planned([=] { return Operation::reorder(plain.reshape(dims), packed); });
           }},
      {weights});
  return native(
      {.name = text("packed ", product),
       .result = node.types[0],
       .orders = {order, {0}, order},
       .operations = 2 * node.result().size() * (weights.size() / node.result().shape()[1]),
       .compile =
           [=](const RoutineCall& /*call*/) { return planned([=] { return plan(packed); }); }},
      {x, blob});
}

}  // namespace porcini::cpu::onednn
