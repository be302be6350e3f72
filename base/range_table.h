// The tables by which clients and daemons alike change the levels of samples.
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

// For each sample of a depth and range, what it becomes in another depth, and in either range.
inline std::vector<uint16_t> DepthTable(int from_depth, bool from_full, int to_depth, bool to_full,
                                        bool chroma) {
  // Where black or no colour lies, and how many codes the whole signal spans.
  const auto zero = [chroma](int depth, bool full) {
    return (chroma ? 128 : (full ? 0 : 16)) << (depth - 8);
  };
  const auto span = [chroma](int depth, bool full) {
    return full ? (1 << depth) - 1 : (chroma ? 224 : 219) << (depth - 8);
  };
  std::vector<uint16_t> table(size_t{1} << from_depth);
  for (int i = 0; i < std::ssize(table); ++i) {
    const double exact = static_cast<double>(i - zero(from_depth, from_full)) *
                             span(to_depth, to_full) / span(from_depth, from_full) +
                         zero(to_depth, to_full);
    table[i] = std::clamp<int>(std::lround(exact), 0, (1 << to_depth) - 1);
  }
  return table;
}

}  // namespace vmafd
