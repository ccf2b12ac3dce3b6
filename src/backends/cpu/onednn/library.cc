#include "backends/cpu/onednn/library.h"

#include <atomic>

#include "backends/cpu/allocator.h"
#include "core/bounded_cache.h"
#include "core/strides.h"

namespace porcini::cpu::onednn {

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
  static std::atomic<int64_t> made = 0;
  key_ = std::to_string(++made);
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
  // To make them takes microseconds, so each thread keeps those of its latest calls.
  using Arguments = std::unordered_map<int, dnnl::memory>;
  thread_local BoundedCache<std::shared_ptr<Arguments>> latest(64);
  const auto arguments = latest.get(key_, [&] {
    auto fresh = std::make_shared<Arguments>();
    for (size_t i = 0; i < names_.size(); ++i)
      fresh->try_emplace(names_[i], layouts_[i], engine(), nullptr);
    return fresh;
  });
  const auto scratch = allocate_scratch(static_cast<int64_t>(layouts_.back().get_size()));
  for (size_t i = 0; i < names_.size(); ++i) {
    arguments->at(names_[i]).set_data_handle(i < addresses.all.size() ? addresses.all[i]
                                                                      : scratch->data());
  }
  primitive_.execute(stream, *arguments);
}

Runner planned(const std::function<Runner()>& plan) {
  return [plan, runner = on_our_threads(plan), threads = thread_count()](Addresses addresses) {
    on_our_threads([&] { threads == thread_count() ? runner(addresses) : plan()(addresses); });
  };
}

}  // namespace porcini::cpu::onednn
