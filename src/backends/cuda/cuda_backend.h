#pragma once

#include <string>
#include <vector>

#include "runtime/communicator.h"

namespace porcini::cuda {

/// What this machine offers.
struct Survey {
  /// Each usable GPU, as "NVIDIA H100 (sm_90, 80 GiB)". Empty if the back end cannot run.
  std::vector<std::string> devices;
  /// Versions, empty where the library did not load.
  std::string driver;
  std::string nvrtc;
  /// Why `devices` is empty, and what to install.
  std::string problem;
};

/// Folders to search for NVIDIA's libraries, after the system's. Call it before `survey`.
void add_library_folder(const std::string& folder);

/// Looks once, and never raises. It is quick where there is no driver.
const Survey& survey();

/// The back end of `survey().devices[ordinal]`.
Backend& backend(int ordinal);

/// What a GPU has been asked to do since the process started.
struct Activity {
  /// Of our own kernels, whether to run them or to capture them.
  int64_t launches;
  /// Of CUDA graphs.
  int64_t replays;
  /// The times that a thread waited for it.
  int64_t waits;
};

Activity activity(int ordinal);

/// Why cuBLAS or cuDNN does not load, where there is a GPU.
std::vector<std::string> library_problems();

/// Why NCCL does not load. Empty if it does.
std::string nccl_problem();

/// Called by all the ranks of a group, it gives each the bytes of the first.
using ShareBytes = std::function<std::vector<uint8_t>(const std::vector<int64_t>& group,
                                                      const std::vector<uint8_t>& bytes)>;

/// NCCL between `size` ranks, which all call this together, each for a GPU of its own.
std::unique_ptr<Communicator> communicator(int ordinal, int64_t rank, int64_t size,
                                           ShareBytes share);

}  // namespace porcini::cuda
