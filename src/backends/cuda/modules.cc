#include "backends/cuda/modules.h"

#include <algorithm>
#include <thread>
#include <utility>

namespace porcini::cuda {
namespace {

/// Each takes some hundreds of megabytes while it compiles.
constexpr size_t most_threads = 16;

/// Calls `work`, which must not raise, for each index below `count`.
void on_all_cores(size_t count, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  const auto take_turns = [&] {
    for (size_t index = next++; index < count; index = next++) work(index);
  };
  const size_t cores = std::thread::hardware_concurrency();
  std::vector<std::jthread> others;
  while (others.size() + 1 < std::min({count, cores, most_threads}))
    others.emplace_back(take_turns);
  take_turns();
}

}  // namespace

Module::~Module() {
  const Context& context = modules_.context();
  // A launch of it may be pending.
  if (module_ && context.try_enter()) context.driver().stream_synchronize(context.stream());
}

void Module::load(const std::string& cubin) const {
  const Driver& driver = modules_.context().driver();
  CUmodule module = nullptr;
  driver.call(driver.module_load, &module, cubin.data());
  module_ = modules_.context().own(module, driver.module_unload);
  CUfunction function = nullptr;
  driver.call(driver.module_function, &function, module, entry_name);
  function_ = function;
}

void Module::launch(unsigned x, unsigned y, unsigned threads, void** parameters) const {
  const Context& context = modules_.context();
  const Driver& driver = context.enter();
  if (function_ == nullptr) modules_.load_waiting(*this);
  ++context.counts().launches;
  driver.call(driver.launch, function_.load(), x, y, 1U, threads, 1U, 1U, /*shared bytes*/ 0U,
              context.stream(), parameters, nullptr);
}

std::shared_ptr<const Module> Modules::get(const std::string& source) {
  context_.enter();  // A forked child must raise before it waits for a lock.
  return cache_.get(source, [&] {
    const std::lock_guard lock(mutex_);
    return waiting_.emplace_back(std::make_shared<const Module>(*this, source));
  });
}

void Modules::load_waiting(const Module& wanted) {
  const std::lock_guard lock(mutex_);
  const auto batch = std::exchange(waiting_, {});
  std::vector<std::string> cubins(batch.size());
  on_all_cores(batch.size(), [&](size_t index) {
    try {
      cubins[index] = compiler_.compile(batch[index]->source_, target_);
    } catch (const std::exception&) {
      // It is compiled again, and raises, when it is the one that is wanted.
    }
  });
  for (size_t index = 0; index < batch.size(); ++index) {
    if (!cubins[index].empty()) batch[index]->load(cubins[index]);
  }
  if (wanted.function_ == nullptr) wanted.load(compiler_.compile(wanted.source_, target_));
}

}  // namespace porcini::cuda
