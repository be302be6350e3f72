#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace vmafd {

// For each sample of the depth, what it becomes when limited range is made full, or the reverse.
inline std::vector<uint16_t> RangeTable(int depth, bool chroma, bool to_full) {
  const int top = (1 << depth) - 1;
  const int unit = 1 << (depth - 8);
  const double gain = (chroma ? 224.0 : 219.0) * unit / top;
  const int limited_zero = (chroma ? 128 : 16) * unit;
  const int full_zero = chroma ? limited_zero : 0;
  std::vector<uint16_t> table(top + 1);
  for (int i = 0; i <= top; ++i) {
    const double exact =
        to_full ? (i - limited_zero) / gain + full_zero : (i - full_zero) * gain + limited_zero;
    table[i] = std::clamp<int>(std::lround(exact), 0, top);
  }
  return table;
}

}  // namespace vmafd
