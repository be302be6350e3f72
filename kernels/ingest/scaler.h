// The scaler's weights, as docs/conversion.md defines them. Their bits are a promise.
#pragma once

#include <cstdint>
#include <vector>

#include "base/format.h"

namespace vmafd::ingest {

inline constexpr int kWeightBits = 14;

// Output i is the sum of weights[i * taps + k] times input first[i] + k, over k below `taps`. Those
// inputs all exist, and each output's weights sum to 2^kWeightBits.
struct AxisFilter {
  int taps;
  std::vector<int32_t> first;
  std::vector<int16_t> weights;
};

AxisFilter MakeAxisFilter(Scaler scaler, int from, int to);

}  // namespace vmafd::ingest
