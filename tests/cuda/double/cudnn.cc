// A stand-in for libcudnn's graph interface, for graphs of one operation. It computes from the
// descriptors as NVIDIA documents them, and refuses what it does not model. Its best-ranked engines
// are each unfit in some way.

#include <array>
#include <cstdio>
#include <cstring>

#include "descriptors.h"

namespace porcini::cuda {

struct cudnnContext {  // NOLINT(readability-identifier-naming)
  CUstream stream = nullptr;
};

namespace {

using fake::Descriptor;
using fake::Dims;
using fake::Engine;
using fake::require;

constexpr cudnnStatus_t bad_parameter = 2000;
thread_local std::string last_error;

template <class Work>
cudnnStatus_t status_of(const Work& work) {
  try {
    work();
    return CUDNN_STATUS_SUCCESS;
  } catch (const std::logic_error& error) {
    last_error = error.what();
    return bad_parameter;
  }
}

constexpr cudnnBackendNumericalNote_t strict_nans = 9;
/// The last is the fallback, and the only one for tensors that are not aligned to 16 bytes.
constexpr std::array<Engine, 7> engines{{{CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS},
                                         {CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION},
                                         {CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC},
                                         {strict_nans, 0, false},
                                         {strict_nans, int64_t{1} << 40},
                                         {CUDNN_NUMERICAL_NOTE_TENSOR_CORE, 1000},
                                         {strict_nans}}};

size_t bytes_of(cudnnBackendAttributeType_t type) {
  if (type == CUDNN_TYPE_BOOLEAN) return 1;
  const bool is_wide = type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_DOUBLE ||
                       type == CUDNN_TYPE_HANDLE || type == CUDNN_TYPE_VOID_PTR ||
                       type == CUDNN_TYPE_BACKEND_DESCRIPTOR;
  return is_wide ? 8 : 4;
}

std::shared_ptr<fake::Operation> read(const Descriptor& operation) {
  const bool is_attention = operation.kind == CUDNN_BACKEND_OPERATION_SDPA_FWD_DESCRIPTOR ||
                            operation.kind == CUDNN_BACKEND_OPERATION_SDPA_BWD_DESCRIPTOR;
  return is_attention ? fake::read_attention(operation) : fake::read_convolution(operation);
}

/// What a descriptor's attribute holds, if that is descriptors.
std::vector<Descriptor> parts_of(const Descriptor& whole, cudnnBackendAttributeName_t name) {
  if (name == CUDNN_ATTR_ENGINECFG_ENGINE) {
    return {
        {CUDNN_BACKEND_ENGINE_DESCRIPTOR,
         true,
         {{CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, {CUDNN_TYPE_NUMERICAL_NOTE, {whole.engine->note}}}}}};
  }
  require(name == CUDNN_ATTR_ENGINEHEUR_RESULTS, "an attribute that holds descriptors");
  const Descriptor& operation =
      whole.part(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH).part(CUDNN_ATTR_OPERATIONGRAPH_OPS);
  const bool is_fallback =
      whole.one(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE) == CUDNN_HEUR_MODE_FALLBACK;
  const bool is_aligned = std::ranges::all_of(read(operation)->tensors,
                                              [](const auto& x) { return x.alignment >= 16; });
  std::vector<Descriptor> ranked;
  for (const Engine& engine : engines) {
    if (&engine == &engines.back() ? is_fallback : !is_fallback && is_aligned) {
      ranked.push_back({CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, true, {}, &engine, &operation});
    }
  }
  return ranked;
}

void execute(const cudnnContext& handle, const Descriptor& plan, const Descriptor& arguments) {
  require(plan.is_final && arguments.is_final, "finalized descriptors");
  const Descriptor& configuration = plan.part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG);
  const Engine engine = *configuration.engine;
  require(engine.note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE || engine.note == strict_nans,
          "an engine that is exact");
  const auto operation = read(*configuration.operation);
  const Dims& ids = arguments.all(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
  const Dims& addresses = arguments.all(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR);
  for (fake::Operand& tensor : operation->tensors) {
    const int64_t address = addresses.at(std::ranges::find(ids, tensor.id) - ids.begin());
    require(address % tensor.alignment == 0, "the alignment that was promised");
    tensor.address = std::bit_cast<void*>(address);
  }
  const int64_t workspace = arguments.one(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR);
  const CUresult status = fake::enqueue(handle.stream, [=] {
    fake::reach(std::bit_cast<void*>(workspace), engine.workspace_bytes, true);
    operation->run(engine.note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE);
  });
  require(status == CUDA_SUCCESS, "a context and a stream that work");
}

Descriptor& own(cudnnBackendDescriptor_t handle) { return *static_cast<Descriptor*>(handle); }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names.
extern "C" {

size_t cudnnGetVersion() { return 92800; }

const char* cudnnGetErrorString(cudnnStatus_t /*status*/) { return "CUDNN_STATUS_BAD_PARAM"; }

void cudnnGetLastErrorString(char* message, size_t size) {
  std::snprintf(message, size, "%s", last_error.c_str());
}

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  return status_of([&] {
    size_t bytes = 0;
    require(cuMemGetInfo_v2(&bytes, &bytes) == CUDA_SUCCESS, "a current context");
    *handle = new cudnnContext();
  });
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, CUstream stream) {
  handle->stream = stream;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t kind,
                                           cudnnBackendDescriptor_t* handle) {
  *handle = new Descriptor{kind};
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t handle) {
  delete &own(handle);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t handle,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t count,
                                       const void* elements) {
  return status_of([&] {
    require(!own(handle).is_final, "a descriptor that is not finalized");
    Dims values(count);
    for (int64_t i = 0; i < count; ++i) {
      std::memcpy(&values[i], static_cast<const char*>(elements) + i * bytes_of(type),
                  bytes_of(type));
    }
    own(handle).attributes[name] = {type, values};
  });
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t handle) {
  return status_of([&] {
    Descriptor& descriptor = own(handle);
    if (descriptor.kind == CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR) {
      descriptor.one(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE);
      const Descriptor& operation = descriptor.part(CUDNN_ATTR_OPERATIONGRAPH_OPS);
      if (operation.kind != CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR) read(operation);
    } else if (descriptor.kind == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR) {
      descriptor.one(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE);
      const Engine& engine = *descriptor.part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG).engine;
      require(engine.is_supported, "an engine that supports the graph");
      descriptor.attributes[CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE] = {CUDNN_TYPE_INT64,
                                                                         {engine.workspace_bytes}};
    }
    descriptor.is_final = true;
  });
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t handle,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t room,
                                       int64_t* count, void* elements) {
  return status_of([&] {
    require(own(handle).is_final, "a finalized descriptor");
    if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
      const std::vector<Descriptor> parts = parts_of(own(handle), name);
      *count = std::ssize(parts);
      for (int64_t i = 0; i < std::min(room, *count); ++i) {
        Descriptor& given = own(static_cast<cudnnBackendDescriptor_t*>(elements)[i]);
        require(given.kind == parts[i].kind, "a descriptor of the attribute's kind");
        given = parts[i];
      }
      return;
    }
    const Dims& values = own(handle).all(name, type);
    *count = std::ssize(values);
    for (int64_t i = 0; i < std::min(room, *count); ++i) {
      std::memcpy(static_cast<char*>(elements) + i * bytes_of(type), &values[i], bytes_of(type));
    }
  });
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t plan,
                                  cudnnBackendDescriptor_t arguments) {
  return status_of([&] { execute(*handle, own(plan), own(arguments)); });
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace porcini::cuda
