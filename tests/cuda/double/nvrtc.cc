// A stand-in for libnvrtc. It compiles nothing: it wraps the program up for the driver's stand-in.

#include <algorithm>
#include <array>

#include "exports.h"
#include "image.h"

namespace porcini::cuda {

struct NvrtcProgram {
  fake::Image image;
};

namespace {

constexpr std::array targets{80, 90, 100};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names.
extern "C" {

/// No release has this number, so its output cannot be taken for a real one's in the disk cache.
nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = 13;
  *minor = 999;
  return NVRTC_SUCCESS;
}

const char* nvrtcGetErrorString(nvrtcResult /*status*/) { return "NVRTC_ERROR"; }

nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  *count = targets.size();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int* architectures) {
  std::ranges::copy(targets, architectures);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* /*name*/,
                               int count, const char* const* texts, const char* const* names) {
  *program = new NvrtcProgram{{"", source, {}}};
  for (int i = 0; i < count; ++i) (*program)->image.headers[names[i]] = texts[i];
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  delete *program;
  *program = nullptr;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  for (int i = 0; i < count; ++i) program->image.options.append(options[i]).append("\n");
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram /*program*/, size_t* size) {
  *size = 1;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram /*program*/, char* log) {
  *log = '\0';
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* size) {
  *size = program->image.pack().size();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* cubin) {
  std::ranges::copy(program->image.pack(), cubin);
  return NVRTC_SUCCESS;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace porcini::cuda
