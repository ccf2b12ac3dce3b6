// The real cuDNN, without a card. It checks descriptors, ranks engines and makes plans from a
// card's description, which this gives it in place of a handle. Nothing runs: instead, each
// execution prints whether its engine uses tensor cores.
//
// REAL_CUDNN is the library's path, and REAL_CUDNN_CARD the description.

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>

#include "exports.h"

namespace porcini::cuda {
namespace {

// From cudnn_graph.h.
constexpr int card_descriptor = 38;
constexpr int card_as_json = 2702;
constexpr int heuristics_card = 204;
constexpr int plan_card = 407;
constexpr int characters = 24;

void* real_symbol(const char* name) {
  static void* const library = dlopen(std::getenv("REAL_CUDNN"), RTLD_NOW | RTLD_DEEPBIND);
  return dlsym(library, name);
}
#define REAL(symbol) reinterpret_cast<decltype(&symbol)>(real_symbol(#symbol))

cudnnBackendDescriptor_t card = nullptr;
/// The notes that were read last, and those of each plan's engine, as bits.
int last_notes = 0;
std::map<cudnnBackendDescriptor_t, int> notes_by_plan;

cudnnStatus_t set_card(cudnnBackendDescriptor_t handle, int name) {
  return REAL(cudnnBackendSetAttribute)(handle, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &card);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names.
extern "C" {

size_t cudnnGetVersion() { return REAL(cudnnGetVersion)(); }

const char* cudnnGetErrorString(cudnnStatus_t status) { return REAL(cudnnGetErrorString)(status); }

void cudnnGetLastErrorString(char* message, size_t size) {
  REAL(cudnnGetLastErrorString)(message, size);
}

cudnnStatus_t cudnnCreate(cudnnHandle_t* /*handle*/) {
  const char* json = std::getenv("REAL_CUDNN_CARD");
  REAL(cudnnBackendCreateDescriptor)(card_descriptor, &card);
  REAL(cudnnBackendSetAttribute)
  (card, card_as_json, characters, static_cast<int64_t>(std::strlen(json) + 1), json);
  return REAL(cudnnBackendFinalize)(card);
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t /*handle*/, CUstream /*stream*/) {
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t kind,
                                           cudnnBackendDescriptor_t* handle) {
  const cudnnStatus_t status = REAL(cudnnBackendCreateDescriptor)(kind, handle);
  return kind == CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR ? set_card(*handle, heuristics_card) : status;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t handle) {
  return REAL(cudnnBackendDestroyDescriptor)(handle);
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t handle,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t count,
                                       const void* elements) {
  if (name == CUDNN_ATTR_OPERATIONGRAPH_HANDLE) return CUDNN_STATUS_SUCCESS;
  if (name == CUDNN_ATTR_EXECUTION_PLAN_HANDLE) {
    notes_by_plan[handle] = last_notes;
    return set_card(handle, plan_card);
  }
  return REAL(cudnnBackendSetAttribute)(handle, name, type, count, elements);
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t handle) {
  return REAL(cudnnBackendFinalize)(handle);
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t handle,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t room,
                                       int64_t* count, void* elements) {
  const cudnnStatus_t status =
      REAL(cudnnBackendGetAttribute)(handle, name, type, room, count, elements);
  if (name == CUDNN_ATTR_ENGINE_NUMERICAL_NOTE) {
    last_notes = 0;
    for (int64_t i = 0; i < *count && i < room; ++i)
      last_notes |= 1 << static_cast<int*>(elements)[i];
  }
  return status;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t /*handle*/, cudnnBackendDescriptor_t plan,
                                  cudnnBackendDescriptor_t /*arguments*/) {
  const bool on_tensor_cores =
      (notes_by_plan.at(plan) >> CUDNN_NUMERICAL_NOTE_TENSOR_CORE & 1) != 0;
  std::puts(on_tensor_cores ? "tensor cores" : "plain");
  std::fflush(stdout);
  return CUDNN_STATUS_SUCCESS;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace porcini::cuda
