#include "runtime/arrays.h"

#include "core/bounded_cache.h"
#include "core/strides.h"
#include "operators/argument.h"
#include "primitives/movement.h"

namespace porcini {
namespace {

void (*run_long_work)(const std::function<void()>&) = [](const std::function<void()>& work) {
  work();
};

Arrays run(const Executable& executable, const Arrays& inputs, std::span<const Scalar> numbers,
           const Occasion& occasion = {}) {
  if (!executable.is_long()) return executable.run(inputs, numbers, occasion);
  Arrays outputs;
  run_long_work([&] { outputs = executable.run(inputs, numbers, occasion); });
  return outputs;
}

}  // namespace

Array allocate_array(Backend& backend, TensorType type) {
  check_size(type);
  auto buffer = backend.allocate(type.bytes());
  Dims strides = row_major_strides(type.shape);
  return {std::move(buffer), std::make_shared<Layout>(Layout{std::move(type), std::move(strides)})};
}

Array copy_of(const Array& array) {
  static BoundedCache<std::shared_ptr<const Executable>> copiers(256);
  Backend& backend = backend_of(array.buffer->device());
  std::string key;
  append_bytes(key, &backend);
  append_layout(key, array);
  const auto copier = copiers.get(key, [&] {
    Graph graph;
    graph.outputs = {copy(graph.add_input(array.type()))};
    return std::make_shared<const Executable>(backend, graph, Arrays{array});
  });
  return run(*copier, {array}, {})[0];
}

Array transfer(const Array& array, Backend& backend) {
  const int64_t bytes = array.type().bytes();
  Array moved{backend.allocate(bytes), array.layout};
  run_long_work([&] {
    if (array.buffer->device() == Device::cpu) {
      backend.upload(moved.data(), array.data(), bytes);
    } else {
      backend_of(array.buffer->device()).download(moved.data(), array.data(), bytes);
    }
  });
  return moved;
}

void copy_into(const Array& to, const Array& from) {
  const Array rows = is_row_major(from.type().shape, from.layout->strides) ? from : copy_of(from);
  backend_of(rows.buffer->device()).download(to.data(), rows.data(), to.type().bytes());
}

Arrays execute(const Executable& executable, const Arrays& inputs, std::span<const Scalar> numbers,
               const Buffer* donated, const Occasion& occasion) {
  Arrays outputs = run(executable, inputs, numbers, occasion);
  for (Array& output : outputs) {
    if (output.buffer->is_exposed() && output.buffer.get() != donated) output = copy_of(output);
  }
  return outputs;
}

void wrap_long_work(void (*wrapper)(const std::function<void()>&)) { run_long_work = wrapper; }

void append_layout(std::string& key, const Array& array) {
  const auto& [type, strides] = *array.layout;
  append_bytes(key, strides.size() << 8 | static_cast<size_t>(type.dtype));
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    append_bytes(key, type.shape[axis]);
    append_bytes(key, strides[axis]);
  }
}

}  // namespace porcini
