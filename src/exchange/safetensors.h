#pragma once

#include <filesystem>
#include <map>

#include "runtime/tensor.h"

// The safetensors format: a header's length in 8 bytes, that header in JSON, and then the tensors'
// row-major elements with no gaps.

namespace porcini {

template <class T>
using Named = std::vector<std::pair<std::string, T>>;
using Metadata = std::map<std::string, std::string>;

struct Archive {
  Named<Tensor> tensors;
  Metadata metadata;
};

/// The wanted tensors, or else all, on the host and in the file's order. Raises a value error for a
/// file that is not whole.
Archive read_safetensors(const std::filesystem::path& path,
                         const std::function<bool(const std::string&)>& is_wanted = {});

/// All that comes before the elements of such tensors, which follow in this order.
std::string safetensors_header(const Named<TensorType>& types, const Metadata& metadata);

}  // namespace porcini
