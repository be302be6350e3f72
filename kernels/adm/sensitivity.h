// The contrast sensitivity functions that weigh ADM's bands.
#pragma once

#include <array>

#include "absl/status/statusor.h"
#include "kernels/adm/adm_kernels.h"
#include "kernels/common/options.h"

namespace vmafd::adm {

struct Viewing {
  // 0 is Watson's function, 1 is Barten's, and 2 and 3 are tabulated blends of them.
  int mode;
  // In display heights.
  double distance;
  int display_height;
  // Mode 1 only: factors on the horizontal and vertical weight, and on the diagonal one.
  std::array<double, 2> factors;
};

Viewing ViewingOf(const Options& options);

// For each scale: the weight of the horizontal and vertical bands, then the diagonal's.
using Weights = std::array<std::array<float, 2>, kScales>;

// Fails if the mode has no weights for this distance and height.
absl::StatusOr<Weights> SensitivityWeights(const Viewing& viewing);

// Those of float ADM, whose mode 2 is Mannos and Sakrison's function, and whose later modes are 0.
Weights FloatWeights(const Viewing& viewing);

// The weights in fixed point. Fails if one is too large for that.
absl::StatusOr<Variant> MakeVariant(const Viewing& viewing, const Weights& weights,
                                    double gain_limit);

}  // namespace vmafd::adm
