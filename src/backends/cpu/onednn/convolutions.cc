#include <array>

#include "backends/cpu/allocator.h"
#include "backends/cpu/onednn/library.h"
#include "backends/cpu/onednn/products.h"
#include "core/strides.h"
#include "primitives/products.h"

namespace porcini::cpu::onednn {
namespace {

/// The library gives the groups an axis of their own.
Shape filter_dims(const Shape& shape, int64_t groups) {
  return groups == 1 ? shape : splice(shape, 0, {groups, shape[0] / groups});
}

Operation plan(const Convolution& convolution, const Shape& image, const Layout& w,
               const Shape& output) {
  const Layout x = layout_of(image, channels_last(rank_of(image)));
  const Layout y = layout_of(output, channels_last(rank_of(output)));
  const auto& [size, stride, dilation, before, after] = convolution.sliding;
  Dims gaps = dilation;
  for (int64_t& gap : gaps) --gap;
  constexpr auto direct = dnnl::algorithm::convolution_direct;
  const dnnl::convolution_forward::primitive_desc forward(
      engine(), dnnl::prop_kind::forward_inference, direct, x, w, y, stride, gaps, before, after,
      attributes());
  if (convolution.finds == Convolution::output)
    return {forward, {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}};
  if (convolution.finds == Convolution::image) {
    return {dnnl::convolution_backward_data::primitive_desc(engine(), direct, x, w, y, stride, gaps,
                                                            before, after, forward, attributes()),
            {DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_DST, DNNL_ARG_DIFF_SRC}};
  }
  return {dnnl::convolution_backward_weights::primitive_desc(
              engine(), direct, x, w, y, stride, gaps, before, after, forward, attributes()),
          {DNNL_ARG_SRC, DNNL_ARG_DIFF_DST, DNNL_ARG_DIFF_WEIGHTS}};
}

/// The library chooses the filter's layout, so that is copied on its way in or out.
Runner with_reorder(const RoutineCall& call) {
  const Convolution& convolution = *call.as<Convolution>();
  const std::array operands{call.inputs[0], call.inputs[1], call.results[0]};
  const auto shape_of = [&](Convolution::Role role) {
    return operands[convolution.place_of(role)].type.shape;
  };
  const int place = convolution.place_of(Convolution::filter);
  const Shape shape = shape_of(Convolution::filter);
  const Shape dims = filter_dims(shape, convolution.groups);
  const Layout plain = layout_of(shape, memory_order(shape, operands[place].strides)).reshape(dims);
  const Operation convolve = plan(convolution, shape_of(Convolution::image), any_layout(dims),
                                  shape_of(Convolution::output));

  const Layout& chosen = convolve.layout(place);
  const bool finds_filter = convolution.finds == Convolution::filter;
  const Operation reorder =
      finds_filter ? Operation::reorder(chosen, plain) : Operation::reorder(plain, chosen);
  return [=, bytes = static_cast<int64_t>(chosen.get_size())](Addresses given) {
    const auto packed = allocate(bytes);
    std::array addresses{given.all[0], given.all[1], given.all[2]};
    addresses[place] = packed->data();
    if (!finds_filter) reorder({std::array{given.all[place], packed->data()}});
    convolve({addresses});
    if (finds_filter) reorder({std::array{packed->data(), given.all[place]}});
  };
}

}  // namespace

Runner convolution_runner(const RoutineCall& call) {
  return planned([call] { return with_reorder(call); });
}

Value packed_convolution(const Node& node, const Values& inputs) {
  const Convolution& convolution = *node.as<Convolution>();
  return with_packed(node, inputs[0], channels_last(inputs[0].rank()), inputs[1],
                     filter_dims(inputs[1].shape(), convolution.groups),
                     [convolution, image = inputs[0].shape()](const Layout& filter) {
                       return plan(convolution, image, filter, convolution.shape);
                     });
}

}  // namespace porcini::cpu::onednn
