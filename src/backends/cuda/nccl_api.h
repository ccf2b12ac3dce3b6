#pragma once

#include "backends/cuda/api.h"

// The part of NCCL's interface that this back end calls, in the manner of api.h.

#define PORCINI_NCCL_TYPES(X) \
  X(ncclResult_t, int)        \
  X(ncclDataType_t, int)      \
  X(ncclRedOp_t, int)         \
  X(ncclComm_t, struct ncclComm*)

#define PORCINI_NCCL_CONSTANTS(X) \
  X(ncclSuccess, 0)               \
  X(ncclSum, 0)                   \
  X(ncclProd, 1)                  \
  X(ncclMax, 2)                   \
  X(ncclMin, 3)                   \
  X(ncclUint8, 1)                 \
  X(ncclInt32, 2)                 \
  X(ncclUint32, 3)                \
  X(ncclInt64, 4)                 \
  X(ncclUint64, 5)                \
  X(ncclFloat32, 7)               \
  X(ncclFloat64, 8)

#define PORCINI_NCCL_FUNCTIONS(X)                                                                 \
  X(get_error_string, ncclGetErrorString, const char*(ncclResult_t))                              \
  X(get_id, ncclGetUniqueId, ncclResult_t(ncclUniqueId*))                                         \
  X(join, ncclCommInitRank, ncclResult_t(ncclComm_t*, int, ncclUniqueId, int))                    \
  X(leave, ncclCommDestroy, ncclResult_t(ncclComm_t))                                             \
  X(all_reduce, ncclAllReduce,                                                                    \
    ncclResult_t(const void*, void*, size_t, ncclDataType_t, ncclRedOp_t, ncclComm_t, CUstream))  \
  X(reduce_scatter, ncclReduceScatter,                                                            \
    ncclResult_t(const void*, void*, size_t, ncclDataType_t, ncclRedOp_t, ncclComm_t, CUstream))  \
  X(all_gather, ncclAllGather,                                                                    \
    ncclResult_t(const void*, void*, size_t, ncclDataType_t, ncclComm_t, CUstream))               \
  X(send, ncclSend, ncclResult_t(const void*, size_t, ncclDataType_t, int, ncclComm_t, CUstream)) \
  X(receive, ncclRecv, ncclResult_t(void*, size_t, ncclDataType_t, int, ncclComm_t, CUstream))    \
  X(start_batch, ncclGroupStart, ncclResult_t())                                                  \
  X(end_batch, ncclGroupEnd, ncclResult_t())

namespace porcini::cuda {

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): NVIDIA's names.
#define PORCINI_TYPE(name, representation) using name = representation;
PORCINI_NCCL_TYPES(PORCINI_TYPE)
#undef PORCINI_TYPE

#define PORCINI_CONSTANT(name, value) inline constexpr int name = value;
PORCINI_NCCL_CONSTANTS(PORCINI_CONSTANT)
#undef PORCINI_CONSTANT

struct ncclUniqueId {
  unsigned char bytes[128];  // NOLINT(modernize-avoid-c-arrays)
};
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)

}  // namespace porcini::cuda
