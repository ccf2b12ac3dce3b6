#include "runtime/tensor.h"

#include "core/error.h"
#include "core/strides.h"
#include "runtime/trace.h"

namespace porcini {

Tensor::Tensor(TensorType type, Recipe recipe)
    : Tensor(Array{nullptr, std::make_shared<Layout>(Layout{std::move(type), {}})}) {
  state_->recipe = std::move(recipe);
}

bool Tensor::is_traced() const {
  const Trace* trace = Trace::running();
  return trace != nullptr && (is_parameter() || trace->defines(*this));
}

void Tensor::require_untraced() const {
  if (is_traced()) {
    fail(ErrorKind::traced_value, "the elements of a ", type(),
         " tensor are needed, but are unknown while its graph is traced.");
  }
}

const Array& Tensor::array() const {
  require_untraced();
  if (state_->array.buffer) return state_->array;
  const Recipe make = recipe();
  if (!make) {
    fail(ErrorKind::runtime, "this ", type(),
         " tensor was made while a graph was traced, and has no elements; expected it to be "
         "returned from the graph, not kept aside.");
  }
  Trace::pause([&] {
    const Tensor made = make();
    // Another thread may have been quicker.
    if (!state_->array.buffer) rebind(made.array());
  });
  return state_->array;
}

Array Tensor::array_on(Backend& backend) const {
  Array here = array();
  if (here.buffer->device() == backend.device()) return here;
  Array there = transfer(here, backend);
  // Another thread may have written or exposed the tensor during the transfer.
  if (state_->array.buffer == here.buffer && !here.buffer->is_exposed()) rebind(there);
  return there;
}

Tensor::Version Tensor::new_version() {
  static std::atomic<Version> last = 0;
  return ++last;
}

Tensor::Version Tensor::version() const {
  return is_traced() ? Trace::running()->version_of(*this) : state_->version;
}

void Tensor::assign(const Tensor& other) const {
  state_->recipe = other.recipe();
  rebind(state_->recipe ? other.state_->array : other.array());
  state_->version = other.version();
}

Tensor Tensor::frozen() const {
  if (is_traced()) return Trace::running()->frozen(*this);
  const Array now = array();
  Tensor twin(now.buffer->is_exposed() ? copy_of(now) : now);
  twin.state_->version = version();
  return twin;
}

const Array& Tensor::exposable_array() const {
  ++state_->exposures;
  const bool is_elsewhere = array().buffer->device() != Device::cpu;
  if (!is_row_major(type().shape, array().layout->strides) ||
      !(is_elsewhere || array().buffer->is_exposed() || array().view_count() == 1)) {
    rebind(copy_of(Array(array())));
  }
  array_on(backend_of(Device::cpu));
  return array();
}

}  // namespace porcini
