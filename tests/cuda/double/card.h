#pragma once

#include <unistd.h>

#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <string>

#include "exports.h"
#include "memory.h"

// The state behind the driver's stand-in. Work is done as it is given, but the card keeps account
// of what is sure to come after what, and fails whatever counts on more than that.

namespace porcini::cuda {

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names.
struct CUctx_st {};
struct CUmemPoolHandle_st {};
struct CUgraph_st {
  std::vector<std::function<void()>> works;
  bool is_valid = true;
};
struct CUstream_st {
  fake::Stamp last;
  fake::Clock clock = {};
  std::optional<CUgraph_st> capture = {};
};
// NOLINTEND(readability-identifier-naming)

namespace fake {

// Statuses that the back end has no name for. driver.cc explains them.
inline constexpr CUresult invalid_value = 1;
inline constexpr CUresult not_started = 3;
inline constexpr CUresult no_device = 100;
inline constexpr CUresult invalid_image = 200;
inline constexpr CUresult no_context = 201;
inline constexpr CUresult out_of_bounds = 700;
inline constexpr CUresult misaligned = 716;
inline constexpr CUresult divergence = 719;
inline constexpr CUresult not_capturable = 900;
inline constexpr CUresult capture_spoiled = 901;
inline constexpr CUresult race = 999;

/// The host's side of a copy, until the host has waited for it.
struct HostCopy {
  Stamp stamp;
  void* host;
  std::string bytes;
  /// If so, the bytes arrive only then. If not, they must still be there then.
  bool is_download;
};

struct Card {
  std::recursive_mutex mutex;
  pid_t owner = 0;
  /// The numbers of the cards that the process sees, and the one that it uses.
  std::vector<int> visible;
  std::optional<CUdevice> retained;
  /// A fault in queued work, which every later call returns.
  CUresult sticky = CUDA_SUCCESS;
  Memory memory;
  CUctx_st context;
  CUmemPoolHandle_st pool;
  std::list<CUstream_st> streams;
  Clock host;
  std::list<HostCopy> copies;
  /// Whether a stream's work is being done.
  bool is_working = false;

  void fault(CUresult status) { sticky = sticky == CUDA_SUCCESS ? status : sticky; }
};

Card& card();

inline thread_local CUcontext current_context = nullptr;

inline CUresult require(bool condition) { return condition ? CUDA_SUCCESS : invalid_value; }

/// Runs `call`, for one that needs a current context.
CUresult in_context(const std::function<CUresult()>& call);

/// And for one that needs a stream, and that no graph may hold.
CUresult outside_graphs(CUstream stream, const std::function<CUresult()>& call);

}  // namespace fake
}  // namespace porcini::cuda
