#pragma once

#include <vector>

#include "backends/cuda/structure.h"

namespace porcini::cuda {

/// One launch, and its grid.
struct Grid {
  Launch launch;
  unsigned item_blocks;
  unsigned parts;
};

/// The sizes that the generated kernel is launched with. They depend on no property of the card, so
/// a reduction adds in the same order on every one.
struct Schedule {
  /// The fixed axes and then the swept ones, counted in packs.
  std::vector<Axis> axes;
  /// For each of those axes, the stride of each transfer.
  std::vector<long> strides;
  std::vector<Grid> grids;
  /// What the launches share through `Launch::scratch`.
  int64_t scratch_bytes = 0;
};

Schedule make_schedule(const Kernel& kernel, const Structure& structure);

}  // namespace porcini::cuda
