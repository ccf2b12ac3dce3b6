#pragma once

// What a kernel that was compiled for the host gets from the double. Kernels include it, so it uses
// no standard header.

namespace porcini::cuda::fake {

struct Dim3 {
  unsigned x;
  unsigned y;
  unsigned z;
};

struct Hardware {
  /// Of the thread that is running.
  Dim3 thread;
  Dim3 block;
  Dim3 grid;

  /// The host memory behind an access of `bytes` bytes at a device address.
  void* (*memory)(const void* address, unsigned long bytes, bool writes);
  void (*barrier)();
  unsigned (*shuffle)(unsigned word, int distance);
};

/// What such a kernel's library exports, as `host_kernel`.
struct HostKernel {
  void (*run_thread)(const Hardware* hardware, void** parameters);
  const unsigned long* parameter_sizes;
  unsigned long parameter_count;
  unsigned max_threads;
};

}  // namespace porcini::cuda::fake
