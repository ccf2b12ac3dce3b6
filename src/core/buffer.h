#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

#include "core/shape.h"

namespace porcini {

enum class Device { cpu, cuda };

/// A block of one device's memory. Each allocator's subclass gives it back when destroyed.
class Buffer {
 public:
  Buffer(Device device, void* data) : device_(device), data_(static_cast<std::byte*>(data)) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  virtual ~Buffer() = default;

  Device device() const { return device_; }
  std::byte* data() const { return data_; }

  /// Whether another library, such as NumPy, can read and write this memory.
  virtual bool is_exposed() const { return loans > 0; }

  /// How many of the references to this buffer are held for other libraries.
  std::atomic<int> loans = 0;

 private:
  Device device_;
  std::byte* data_;
};

struct Layout {
  TensorType type;
  Dims strides;
};

/// Elements in memory. They are always packed: `type().bytes()` bytes from `data()`, with the axes
/// in any order. The layout is shared, so that making an array copies no shape.
struct Array {
  std::shared_ptr<Buffer> buffer;
  std::shared_ptr<const Layout> layout;
  int64_t byte_offset = 0;

  const TensorType& type() const { return layout->type; }
  std::byte* data() const { return buffer->data() + byte_offset; }

  /// How many arrays view this buffer, this one included.
  int64_t view_count() const { return buffer.use_count() - buffer->loans; }
};

}  // namespace porcini
