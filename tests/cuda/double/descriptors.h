#pragma once

// What the stand-in for cuDNN is told.

#include <map>
#include <memory>
#include <stdexcept>
#include <string>

#include "elements.h"

namespace porcini::cuda::fake {

using Dims = std::vector<int64_t>;

inline void require(bool condition, const char* what) {
  if (!condition) throw std::invalid_argument(std::string("expected ") + what);
}

struct Engine {
  cudnnBackendNumericalNote_t note;
  int64_t workspace_bytes = 0;
  bool is_supported = true;
};
struct Descriptor {
  struct Attribute {
    cudnnBackendAttributeType_t type;
    /// Each holds one element's bits.
    Dims values;
  };

  cudnnBackendDescriptorType_t kind;
  bool is_final = false;
  std::map<cudnnBackendAttributeName_t, Attribute> attributes = {};
  /// Of an engine or its configuration.
  const Engine* engine = nullptr;
  const Descriptor* operation = nullptr;

  const Dims& all(cudnnBackendAttributeName_t name,
                  cudnnBackendAttributeType_t type = CUDNN_TYPE_INT64) const {
    require(attributes.contains(name) && attributes.at(name).type == type,
            "each required attribute, of its type");
    return attributes.at(name).values;
  }

  int64_t one(cudnnBackendAttributeName_t name,
              cudnnBackendAttributeType_t type = CUDNN_TYPE_INT64) const {
    require(all(name, type).size() == 1, "one element");
    return all(name, type)[0];
  }

  const Descriptor& part(cudnnBackendAttributeName_t name) const {
    const auto* found = std::bit_cast<Descriptor*>(one(name, CUDNN_TYPE_BACKEND_DESCRIPTOR));
    require(found->is_final, "a finalized descriptor");
    return *found;
  }
};

/// A tensor's descriptor.
struct Operand : Tensor {
  int64_t id;
  int64_t alignment;

  explicit Operand(const Descriptor& given)
      : Tensor{element_of(given.one(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE)), nullptr,
               given.all(CUDNN_ATTR_TENSOR_DIMENSIONS), given.all(CUDNN_ATTR_TENSOR_STRIDES)},
        id(given.one(CUDNN_ATTR_TENSOR_UNIQUE_ID)),
        alignment(given.one(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT)) {
    require(extents.size() == strides.size() && std::ranges::min(extents) > 0 &&
                std::ranges::min(strides) > 0,
            "positive extents and strides");
  }

  static Element element_of(int64_t type) {
    static const std::map<int64_t, Element> elements{{CUDNN_DATA_HALF, Element::f16},
                                                     {CUDNN_DATA_BFLOAT16, Element::bf16},
                                                     {CUDNN_DATA_FLOAT, Element::f32},
                                                     {CUDNN_DATA_DOUBLE, Element::f64}};
    return elements.at(type);
  }
};

/// All that an operation's descriptor says.
struct Operation {
  std::vector<Operand> tensors;

  virtual ~Operation() = default;
  virtual void run(bool on_tensor_cores) const = 0;
};

/// Each raises if the descriptor is wrong.
std::shared_ptr<Operation> read_convolution(const Descriptor& operation);
std::shared_ptr<Operation> read_attention(const Descriptor& operation);

}  // namespace porcini::cuda::fake
