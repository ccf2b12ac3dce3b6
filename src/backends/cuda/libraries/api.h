#pragma once

#include <cstdint>

#include "backends/cuda/api.h"

// The parts of cuBLAS's and cuDNN's interfaces that this back end calls, in the manner of ../api.h.

#define PORCINI_LIBRARY_TYPES(X)           \
  X(cudaDataType, int)                     \
  X(cublasStatus_t, int)                   \
  X(cublasOperation_t, int)                \
  X(cublasMath_t, int)                     \
  X(cublasComputeType_t, int)              \
  X(cublasGemmAlgo_t, int)                 \
  X(cublasHandle_t, struct cublasContext*) \
  X(cudnnStatus_t, int)                    \
  X(cudnnDataType_t, int)                  \
  X(cudnnBackendNumericalNote_t, int)      \
  X(cudnnBackendDescriptorType_t, int)     \
  X(cudnnBackendAttributeName_t, int)      \
  X(cudnnBackendAttributeType_t, int)      \
  X(cudnnBackendDescriptor_t, void*)       \
  X(cudnnHandle_t, struct cudnnContext*)

#define PORCINI_LIBRARY_CONSTANTS(X)                                    \
  X(CUDA_R_16F, 2)                                                      \
  X(CUDA_R_16BF, 14)                                                    \
  X(CUDA_R_32F, 0)                                                      \
  X(CUDA_C_32F, 4)                                                      \
  X(CUDA_R_64F, 1)                                                      \
  X(CUDA_C_64F, 5)                                                      \
  X(CUBLAS_STATUS_SUCCESS, 0)                                           \
  X(CUBLAS_STATUS_ALLOC_FAILED, 3)                                      \
  X(CUBLAS_OP_N, 0)                                                     \
  X(CUBLAS_OP_T, 1)                                                     \
  X(CUBLAS_GEMM_DEFAULT, -1)                                            \
  X(CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, 16)               \
  X(CUBLAS_COMPUTE_32F, 68)                                             \
  X(CUBLAS_COMPUTE_32F_FAST_TF32, 77)                                   \
  X(CUBLAS_COMPUTE_64F, 70)                                             \
  X(CUDNN_STATUS_SUCCESS, 0)                                            \
  X(CUDNN_DATA_FLOAT, 0)                                                \
  X(CUDNN_DATA_DOUBLE, 1)                                               \
  X(CUDNN_DATA_HALF, 2)                                                 \
  X(CUDNN_DATA_BFLOAT16, 9)                                             \
  X(CUDNN_CROSS_CORRELATION, 1)                                         \
  X(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, 100)                              \
  X(CUDNN_ATTR_CONVOLUTION_CONV_MODE, 101)                              \
  X(CUDNN_ATTR_CONVOLUTION_DILATIONS, 102)                              \
  X(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, 103)                         \
  X(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, 104)                          \
  X(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, 105)                           \
  X(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, 106)                           \
  X(CUDNN_ATTR_ENGINEHEUR_MODE, 200)                                    \
  X(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, 201)                         \
  X(CUDNN_ATTR_ENGINEHEUR_RESULTS, 202)                                 \
  X(CUDNN_ATTR_ENGINECFG_ENGINE, 300)                                   \
  X(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, 400)                              \
  X(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, 401)                       \
  X(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, 402)                      \
  X(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, 700)                \
  X(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA, 701)                 \
  X(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, 702)            \
  X(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, 703)                    \
  X(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, 704)                    \
  X(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, 705)                    \
  X(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA, 706)               \
  X(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA, 707)                \
  X(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC, 708)           \
  X(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W, 709)                   \
  X(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX, 710)                  \
  X(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY, 711)                  \
  X(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA, 712)             \
  X(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA, 713)              \
  X(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC, 714)         \
  X(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW, 715)                \
  X(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X, 716)                 \
  X(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY, 717)                \
  X(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, 800)                              \
  X(CUDNN_ATTR_OPERATIONGRAPH_OPS, 801)                                 \
  X(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, 900)                              \
  X(CUDNN_ATTR_TENSOR_DATA_TYPE, 901)                                   \
  X(CUDNN_ATTR_TENSOR_DIMENSIONS, 902)                                  \
  X(CUDNN_ATTR_TENSOR_STRIDES, 903)                                     \
  X(CUDNN_ATTR_TENSOR_UNIQUE_ID, 906)                                   \
  X(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, 1000)                           \
  X(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, 1001)                        \
  X(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, 1003)                            \
  X(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, 1303)                             \
  X(CUDNN_TYPE_HANDLE, 0)                                               \
  X(CUDNN_TYPE_DATA_TYPE, 1)                                            \
  X(CUDNN_TYPE_INT64, 3)                                                \
  X(CUDNN_TYPE_FLOAT, 4)                                                \
  X(CUDNN_TYPE_DOUBLE, 5)                                               \
  X(CUDNN_TYPE_VOID_PTR, 6)                                             \
  X(CUDNN_TYPE_CONVOLUTION_MODE, 7)                                     \
  X(CUDNN_TYPE_HEUR_MODE, 8)                                            \
  X(CUDNN_TYPE_NUMERICAL_NOTE, 11)                                      \
  X(CUDNN_TYPE_BACKEND_DESCRIPTOR, 15)                                  \
  X(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR, 1)                            \
  X(CUDNN_BACKEND_ENGINE_DESCRIPTOR, 2)                                 \
  X(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, 3)                              \
  X(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR, 4)                             \
  X(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR, 5)                         \
  X(CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR, 10)         \
  X(CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR, 11) \
  X(CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR, 12)   \
  X(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR, 15)                        \
  X(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR, 16)                          \
  X(CUDNN_BACKEND_TENSOR_DESCRIPTOR, 17)                                \
  X(CUDNN_NUMERICAL_NOTE_TENSOR_CORE, 0)                                \
  X(CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS, 1)                        \
  X(CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION, 2)                \
  X(CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC, 4)                           \
  X(CUDNN_POINTWISE_ADD, 0)                                             \
  X(CUDNN_ATTR_POINTWISE_MODE, 0)                                       \
  X(CUDNN_ATTR_POINTWISE_MATH_PREC, 1)                                  \
  X(CUDNN_ATTR_TENSOR_IS_VIRTUAL, 907)                                  \
  X(CUDNN_TYPE_BOOLEAN, 2)                                              \
  X(CUDNN_TYPE_POINTWISE_MODE, 14)                                      \
  X(CUDNN_BACKEND_POINTWISE_DESCRIPTOR, 0)                              \
  X(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR, 13)                   \
  X(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, 750)                  \
  X(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, 751)                          \
  X(CUDNN_ATTR_OPERATION_POINTWISE_BDESC, 752)                          \
  X(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, 753)                          \
  X(CUDNN_BACKEND_OPERATION_SDPA_FWD_DESCRIPTOR, 41)                    \
  X(CUDNN_ATTR_OPERATION_SDPA_FWD_QDESC, 2800)                          \
  X(CUDNN_ATTR_OPERATION_SDPA_FWD_KDESC, 2801)                          \
  X(CUDNN_ATTR_OPERATION_SDPA_FWD_VDESC, 2802)                          \
  X(CUDNN_ATTR_OPERATION_SDPA_FWD_SCALEDESC, 2805)                      \
  X(CUDNN_ATTR_OPERATION_SDPA_FWD_ODESC, 2803)                          \
  X(CUDNN_ATTR_OPERATION_SDPA_FWD_STATSDESC, 2804)                      \
  X(CUDNN_ATTR_OPERATION_SDPA_FWD_SUBGRAPH, 2811)                       \
  X(CUDNN_ATTR_OPERATION_SDPA_FWD_SUBGRAPH_INPUT_UID, 2812)             \
  X(CUDNN_ATTR_OPERATION_SDPA_FWD_SUBGRAPH_OUTPUT_UID, 2813)            \
  X(CUDNN_BACKEND_OPERATION_SDPA_BWD_DESCRIPTOR, 43)                    \
  X(CUDNN_ATTR_OPERATION_SDPA_BWD_QDESC, 2851)                          \
  X(CUDNN_ATTR_OPERATION_SDPA_BWD_KDESC, 2852)                          \
  X(CUDNN_ATTR_OPERATION_SDPA_BWD_VDESC, 2853)                          \
  X(CUDNN_ATTR_OPERATION_SDPA_BWD_SCALEDESC, 2856)                      \
  X(CUDNN_ATTR_OPERATION_SDPA_BWD_ODESC, 2854)                          \
  X(CUDNN_ATTR_OPERATION_SDPA_BWD_STATSDESC, 2855)                      \
  X(CUDNN_ATTR_OPERATION_SDPA_BWD_SUBGRAPH, 2867)                       \
  X(CUDNN_ATTR_OPERATION_SDPA_BWD_SUBGRAPH_INPUT_UID, 2868)             \
  X(CUDNN_ATTR_OPERATION_SDPA_BWD_SUBGRAPH_OUTPUT_UID, 2869)            \
  X(CUDNN_ATTR_OPERATION_SDPA_BWD_DODDESC, 2862)                        \
  X(CUDNN_ATTR_OPERATION_SDPA_BWD_DQDESC, 2859)                         \
  X(CUDNN_ATTR_OPERATION_SDPA_BWD_DKDESC, 2860)                         \
  X(CUDNN_ATTR_OPERATION_SDPA_BWD_DVDESC, 2861)                         \
  X(CUDNN_HEUR_MODE_FALLBACK, 2)                                        \
  X(CUDNN_HEUR_MODE_A, 3)

#define PORCINI_CUBLAS_FUNCTIONS(X)                                                        \
  X(status_name, cublasGetStatusName, const char*(cublasStatus_t))                         \
  X(create, cublasCreate_v2, cublasStatus_t(cublasHandle_t*))                              \
  X(set_math, cublasSetMathMode, cublasStatus_t(cublasHandle_t, cublasMath_t))             \
  X(set_stream, cublasSetStream_v2, cublasStatus_t(cublasHandle_t, CUstream))              \
  X(set_workspace, cublasSetWorkspace_v2, cublasStatus_t(cublasHandle_t, void*, size_t))   \
  X(multiply, cublasGemmStridedBatchedEx_64,                                               \
    cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int64_t, int64_t, \
                   int64_t, const void*, const void*, cudaDataType, int64_t, long long,    \
                   const void*, cudaDataType, int64_t, long long, const void*, void*,      \
                   cudaDataType, int64_t, long long, int64_t, cublasComputeType_t,         \
                   cublasGemmAlgo_t))

#define PORCINI_CUDNN_FUNCTIONS(X)                                                              \
  X(status_name, cudnnGetErrorString, const char*(cudnnStatus_t))                               \
  X(version, cudnnGetVersion, size_t())                                                         \
  X(last_error, cudnnGetLastErrorString, void(char*, size_t))                                   \
  X(create, cudnnCreate, cudnnStatus_t(cudnnHandle_t*))                                         \
  X(set_stream, cudnnSetStream, cudnnStatus_t(cudnnHandle_t, CUstream))                         \
  X(create_descriptor, cudnnBackendCreateDescriptor,                                            \
    cudnnStatus_t(cudnnBackendDescriptorType_t, cudnnBackendDescriptor_t*))                     \
  X(destroy_descriptor, cudnnBackendDestroyDescriptor, cudnnStatus_t(cudnnBackendDescriptor_t)) \
  X(set, cudnnBackendSetAttribute,                                                              \
    cudnnStatus_t(cudnnBackendDescriptor_t, cudnnBackendAttributeName_t,                        \
                  cudnnBackendAttributeType_t, int64_t, const void*))                           \
  X(finalize, cudnnBackendFinalize, cudnnStatus_t(cudnnBackendDescriptor_t))                    \
  X(get, cudnnBackendGetAttribute,                                                              \
    cudnnStatus_t(cudnnBackendDescriptor_t, cudnnBackendAttributeName_t,                        \
                  cudnnBackendAttributeType_t, int64_t, int64_t*, void*))                       \
  X(execute, cudnnBackendExecute,                                                               \
    cudnnStatus_t(cudnnHandle_t, cudnnBackendDescriptor_t, cudnnBackendDescriptor_t))

namespace porcini::cuda {

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): NVIDIA's names.
#define PORCINI_TYPE(name, representation) using name = representation;
PORCINI_LIBRARY_TYPES(PORCINI_TYPE)
#undef PORCINI_TYPE

#define PORCINI_CONSTANT(name, value) inline constexpr int name = value;
PORCINI_LIBRARY_CONSTANTS(PORCINI_CONSTANT)
#undef PORCINI_CONSTANT
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)

}  // namespace porcini::cuda
