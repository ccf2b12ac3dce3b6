#include "runtime/rollback.h"

#include <unordered_map>
#include <utility>

#include "core/scoped.h"

namespace porcini {
namespace {

/// By identity, each parameter and what it held.
using Journal = std::unordered_map<const void*, std::pair<Tensor, Tensor>>;
thread_local Journal* open_journal = nullptr;

}  // namespace

void with_rollback(const std::function<void()>& work) {
  Journal journal;
  const Scoped opened(open_journal, &journal);
  try {
    work();
  } catch (...) {
    for (const auto& [identity, entry] : journal) entry.first.assign(entry.second);
    throw;
  }
}

void note_write(const Tensor& tensor) {
  if (open_journal != nullptr && tensor.is_parameter() &&
      !open_journal->contains(tensor.identity())) {
    open_journal->try_emplace(tensor.identity(), tensor, tensor.frozen());
  }
}

}  // namespace porcini
