#pragma once

#include "exchange/model.h"

// A model as a safetensors file, with its steps in the metadata. docs/export.md gives the format.

namespace porcini {

Archive to_archive(const Model& model);

/// Raises unless it holds a model in which every step fits.
Model from_archive(const Archive& archive);

Model read_model(const std::filesystem::path& path);

}  // namespace porcini
