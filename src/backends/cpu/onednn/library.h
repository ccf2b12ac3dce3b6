#pragma once

#include <dnnl.hpp>

#include "backends/cpu/routines/routines.h"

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
  std::vector<int> names_;
  std::vector<Layout> layouts_;
};

/// What `plan` gives, with the library's errors as ours. The library plans for OpenMP's number of
/// threads, which `plan` may change; a forked child has fewer, and plans again.
Runner planned(const std::function<Runner()>& plan);

/// The product `node` of `x`, whose axes are in `order` as the result's are, and of `weights` that
/// a step of its own has packed. `plan` makes the product for a layout of the weights, which as
/// they lie have the axes `dims`.
Value with_packed(const Node& node, Value x, const Dims& order, Value weights, const Shape& dims,
                  const std::function<Operation(const Layout& weights)>& plan);

}  // namespace porcini::cpu::onednn
