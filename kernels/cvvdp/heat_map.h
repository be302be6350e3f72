// ColorVideoVDP's heat map: 0 where nothing shows, and 0.1 for each JOD that is lost.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernels/cvvdp/cvvdp_kernels.h"

namespace vmafd::cvvdp {

// Each channel's differences in the base band, row by row.
using BaseDifferences = std::array<std::vector<double>, kChannels>;

// `sums` are the rendition's.
void DrawHeatMap(const Arguments& arguments, const float* sums, const BaseDifferences& base,
                 bool is_still, std::span<float> pixels);

}  // namespace vmafd::cvvdp
