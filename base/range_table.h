// The table by which clients and daemons alike change the levels of samples.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace vmafd {

// For each sample of a depth and range, what it becomes in another depth, range or both.
inline std::vector<uint16_t> LevelTable(int from_depth, bool from_full, int to_depth, bool to_full,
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
