#include "backends/cuda/libraries/operations.h"

#include <array>

#include "backends/cuda/device/arguments.h"
#include "backends/cuda/routines/attention.h"
#include "backends/cuda/routines/products.h"
#include "core/strides.h"

namespace porcini::cuda {
namespace {

/// What cuDNN calls the operation that finds one role, and its attributes.
struct Names {
  cudnnBackendDescriptorType_t operation;
  cudnnBackendAttributeName_t alpha;
  cudnnBackendAttributeName_t beta;
  cudnnBackendAttributeName_t convolution;
  /// By role.
  std::array<cudnnBackendAttributeName_t, 3> tensors;
};

#define PORCINI_NAMES(operation, prefix, image, filter, output)   \
  Names {                                                         \
    CUDNN_BACKEND_OPERATION_CONVOLUTION_##operation##_DESCRIPTOR, \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_ALPHA,        \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_BETA,         \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_CONV_DESC, {  \
      CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_##image,        \
          CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_##filter,   \
          CUDNN_ATTR_OPERATION_CONVOLUTION_##prefix##_##output    \
    }                                                             \
  }
constexpr std::array names_by_role{PORCINI_NAMES(BACKWARD_DATA, BWD_DATA, DX, W, DY),
                                   PORCINI_NAMES(BACKWARD_FILTER, BWD_FILTER, X, DW, DY),
                                   PORCINI_NAMES(FORWARD, FORWARD, X, W, Y)};
#undef PORCINI_NAMES

cudnnDataType_t data_type(DType dtype) {
  switch (dtype) {
    case DType::f16: return CUDNN_DATA_HALF;
    case DType::bf16: return CUDNN_DATA_BFLOAT16;
    case DType::f32: return CUDNN_DATA_FLOAT;
    default: return CUDNN_DATA_DOUBLE;
  }
}

Descriptor start_tensor(const Cudnn& cudnn, const TensorType& type, const Dims& order, int64_t id,
                        int64_t alignment) {
  return Descriptor(cudnn, CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, id)
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, data_type(type.dtype))
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, alignment)
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, type.shape)
      .set(CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, packed_strides(type.shape, order));
}

Descriptor graph_of(const Cudnn& cudnn, cudnnHandle_t handle, const Descriptor& operation) {
  return Descriptor(cudnn, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
      .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, handle)
      .set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation)
      .finalize();
}

/// cuDNN tells the groups from the tensors' channels.
Descriptor describe_sliding(const Cudnn& cudnn, const Sliding& sliding, DType dtype) {
  return Descriptor(cudnn, CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
      .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, data_type(widened(dtype)))
      .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, CUDNN_CROSS_CORRELATION)
      .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64, sliding.rank())
      .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, CUDNN_TYPE_INT64, sliding.before)
      .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, CUDNN_TYPE_INT64, sliding.after)
      .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, CUDNN_TYPE_INT64, sliding.dilation)
      .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, CUDNN_TYPE_INT64, sliding.stride)
      .finalize();
}

Descriptor describe_convolution(const Cudnn& cudnn, const RoutineCall& call, int64_t alignment) {
  const Convolution& convolution = call.as<ChannelsLastConvolution>()->plain;
  const Names& names = names_by_role[convolution.finds];
  const DType dtype = call.results[0].type.dtype;
  Descriptor operation(cudnn, names.operation);
  operation.set(names.convolution, describe_sliding(cudnn, convolution.sliding, dtype));
  for (const auto role : {Convolution::image, Convolution::filter, Convolution::output}) {
    const int place = convolution.place_of(role);
    const TensorType& type =
        (role == convolution.finds ? call.results[0] : call.inputs[place]).type;
    const Dims order = channels_last(rank_of(type.shape));
    operation.set(names.tensors[role],
                  start_tensor(cudnn, type, order, place + 1, alignment).finalize());
  }
  if (dtype == DType::f64) {
    operation.set(names.alpha, CUDNN_TYPE_DOUBLE, 1.0).set(names.beta, CUDNN_TYPE_DOUBLE, 0.0);
  } else {
    operation.set(names.alpha, CUDNN_TYPE_FLOAT, 1.0F).set(names.beta, CUDNN_TYPE_FLOAT, 0.0F);
  }
  return operation.finalize();
}

/// What cuDNN calls attention or its gradient, and their attributes.
struct AttentionNames {
  cudnnBackendDescriptorType_t operation;
  /// The graph that changes the scores, and the ids of its input and its output.
  cudnnBackendAttributeName_t change;
  cudnnBackendAttributeName_t scores;
  cudnnBackendAttributeName_t changed_scores;
  /// By role. The bias belongs to that graph.
  std::array<cudnnBackendAttributeName_t, Attention::d_values + 1> tensors;
};

#define F(name) CUDNN_ATTR_OPERATION_SDPA_FWD_##name
#define B(name) CUDNN_ATTR_OPERATION_SDPA_BWD_##name
constexpr AttentionNames forward_names{
    CUDNN_BACKEND_OPERATION_SDPA_FWD_DESCRIPTOR,
    F(SUBGRAPH),
    F(SUBGRAPH_INPUT_UID),
    F(SUBGRAPH_OUTPUT_UID),
    {F(QDESC), F(KDESC), F(VDESC), F(SCALEDESC), 0, F(ODESC), F(STATSDESC)}};
constexpr AttentionNames backward_names{
    CUDNN_BACKEND_OPERATION_SDPA_BWD_DESCRIPTOR,
    B(SUBGRAPH),
    B(SUBGRAPH_INPUT_UID),
    B(SUBGRAPH_OUTPUT_UID),
    {B(QDESC), B(KDESC), B(VDESC), B(SCALEDESC), 0, B(ODESC), B(STATSDESC), B(DODDESC), B(DQDESC),
     B(DKDESC), B(DVDESC)}};
#undef F
#undef B

/// Of tensors that lie nowhere, and so are past all the buffers.
constexpr int64_t scores_id = 100;
constexpr int64_t changed_scores_id = 101;

Descriptor describe_bias(const Cudnn& cudnn, const RoutineCall& call, const Descriptor& bias) {
  Shape shape = call.inputs[Attention::queries].type.shape;
  shape.back() = call.inputs[Attention::keys].type.shape[2];
  const auto scores = [&](int64_t id) {
    return start_tensor(cudnn, {DType::f32, shape}, first_axes(4), id, vector_bytes)
        .set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, uint8_t{1})
        .finalize();
  };
  const Descriptor add =
      Descriptor(cudnn, CUDNN_BACKEND_POINTWISE_DESCRIPTOR)
          .set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, CUDNN_POINTWISE_ADD)
          .set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
          .finalize();
  return Descriptor(cudnn, CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR)
      .set(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, add)
      .set(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, scores(scores_id))
      .set(CUDNN_ATTR_OPERATION_POINTWISE_BDESC, bias)
      .set(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, scores(changed_scores_id))
      .finalize();
}

Descriptor describe_attention(const Cudnn& cudnn, cudnnHandle_t handle, const RoutineCall& call,
                              int64_t alignment) {
  const Attention& attention = *call.as<Attention>();
  const AttentionNames& names = attention.is_gradient ? backward_names : forward_names;
  Descriptor operation(cudnn, names.operation);
  int64_t place = 0;
  for (const auto* operands : {&call.inputs, &call.results}) {
    for (const RoutineCall::Operand& operand : *operands) {
      const Attention::Role role = attention.role_of(place);
      TensorType type = operand.type;
      type.shape.resize(4, 1);
      const bool is_row_major = role == Attention::bias || role == Attention::logarithms;
      const Dims order = is_row_major ? first_axes(4) : attention.result_order(4);
      const Descriptor tensor = start_tensor(cudnn, type, order, ++place, alignment).finalize();
      if (role != Attention::bias) {
        operation.set(names.tensors[role], tensor);
        continue;
      }
      operation.set(names.change, graph_of(cudnn, handle, describe_bias(cudnn, call, tensor)))
          .set(names.scores, CUDNN_TYPE_INT64, scores_id)
          .set(names.changed_scores, CUDNN_TYPE_INT64, changed_scores_id);
    }
  }
  return operation.finalize();
}

}  // namespace

Descriptor describe_graph(const Cudnn& cudnn, cudnnHandle_t handle, const RoutineCall& call,
                          int64_t alignment) {
  return graph_of(cudnn, handle,
                  call.as<Attention>() != nullptr
                      ? describe_attention(cudnn, handle, call, alignment)
                      : describe_convolution(cudnn, call, alignment));
}

}  // namespace porcini::cuda
