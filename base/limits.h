// What one session may ask for. docs/daemon.md lists these for operators.
#pragma once

#include <cstddef>
#include <cstdint>

namespace vmafd {

inline constexpr int kMaxSide = 16384;
inline constexpr int64_t kMaxPixels = int64_t{8192} * 8192;
inline constexpr int kMaxRenditions = 16;
inline constexpr int kMaxModels = 32;
inline constexpr int kMaxFeatures = 32;
// Distinct sets of options, over all metrics that the models and features name.
inline constexpr int kMaxInstances = 128;
inline constexpr size_t kMaxModelBytes = size_t{2} << 20;
// gRPC's default receive limit, so that stock clients and proxies work.
inline constexpr int kMaxMessageBytes = 4 << 20;
// Far beyond any stream, and low enough that sums of frame indices cannot overflow.
inline constexpr int64_t kMaxFrameIndex = int64_t{1} << 56;

}  // namespace vmafd
