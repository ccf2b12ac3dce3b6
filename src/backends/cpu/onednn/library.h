#pragma once

#include <dnnl.hpp>

#include "backends/cpu/routines/routines.h"
#include "backends/cpu/threads.h"
#include "core/error.h"

// What the files that use oneDNN share. None outside this folder sees its API.

namespace porcini::cpu::onednn {

using Layout = dnnl::memory::desc;
inline constexpr auto float32 = dnnl::memory::data_type::f32;

const dnnl::engine& engine();
dnnl::primitive_attr attributes();

/// Packed, with the axes nested in `order`.
Layout layout_of(const Shape& shape, const Dims& order);
/// Whichever a primitive likes best.
Layout any_layout(const Shape& shape);

/// One of the library's primitives. Several threads may run it at once.
class Operation {
 public:
  /// `names` are the library's, for the addresses that it will be given.
  Operation(const dnnl::primitive_desc_base& description, std::vector<int> names);
  static Operation reorder(const Layout& from, const Layout& to);

  const Layout& layout(size_t argument) const { return layouts_[argument]; }
  void operator()(Addresses addresses) const;

 private:
  dnnl::primitive primitive_;
  /// No other has it, but its copies.
  std::string key_;
  std::vector<int> names_;
  std::vector<Layout> layouts_;
};

/// What `work` gives, with the library's errors as ours.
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

/// What `plan` gives, on our threads. The library plans for OpenMP's number of threads, which
/// `plan` may change; a forked child has fewer, and plans again.
Runner planned(const std::function<Runner()>& plan);

}  // namespace porcini::cpu::onednn
