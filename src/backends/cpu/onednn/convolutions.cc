#include <array>

#include "backends/cpu/allocator.h"
#include "backends/cpu/onednn/library.h"
#include "backends/cpu/onednn/products.h"
#include "backends/cpu/routines/native.h"
#include "core/strides.h"
#include "core/text.h"
#include "primitives/products.h"

namespace porcini::cpu::onednn {
namespace {

/// The library gives the groups an axis of their own.
Shape filter_dims(const Shape& shape, int64_t groups) {
  return groups == 1 ? shape : splice(shape, 0, {groups, shape[0] / groups});
}

/// Of a filter as it lies.
Layout plain_layout(const RoutineCall::Operand& filter, const Shape& dims) {
  const Shape& shape = filter.type.shape;
  return layout_of(shape, memory_order(shape, filter.strides)).reshape(dims);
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
  const Shape dims = filter_dims(shape_of(Convolution::filter), convolution.groups);
  const Layout plain = plain_layout(operands[place], dims);
  const Operation convolve = plan(convolution, shape_of(Convolution::image), any_layout(dims),
                                  shape_of(Convolution::output));

  const Layout& chosen = convolve.layout(place);
  const bool finds_filter = convolution.finds == Convolution::filter;
  const Operation reorder =
      finds_filter ? Operation::reorder(chosen, plain) : Operation::reorder(plain, chosen);
  return [=, bytes = static_cast<int64_t>(chosen.get_size())](Addresses given) {
    const auto packed = allocate_scratch(bytes);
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
  const Shape& image = inputs[0].shape();
  const Shape dims = filter_dims(inputs[1].shape(), convolution.groups);
  const auto plan_for = [convolution, image](const Layout& filter) {
    return plan(convolution, image, filter, convolution.shape);
  };
  const Layout packed = on_our_threads([&] { return plan_for(any_layout(dims)).layout(1); });
  const int64_t size = static_cast<int64_t>(packed.get_size()) / size_of(DType::f32);
  const auto pack = [=](const RoutineCall& call) {
    return planned([=, plain = plain_layout(call.inputs[0], dims)] {
      return Operation::reorder(plain, packed);
    });
  };
  const Value filter = native({.name = text("pack for ", convolution.describe(), " of ", image),
                               .result = TensorType{DType::f32, {size}},
                               .orders = {{}, {0}},
                               .compile = pack},
                              {inputs[1]});
  const Dims order = channels_last(rank_of(image));
  const auto convolve = [=](const RoutineCall& /*call*/) {
    return planned([=] { return plan_for(packed); });
  };
  return native({.name = "packed " + convolution.describe(),
                 .result = node.types[0],
                 .orders = {order, {0}, order},
                 .operations = convolution.operations({inputs[0].type(), inputs[1].type()}),
                 .compile = convolve},
                {inputs[0], filter});
}

}  // namespace porcini::cpu::onednn
