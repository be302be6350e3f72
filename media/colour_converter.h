// Brings RGB or YUV pictures to YUV of another meaning, through FFmpeg's scaler. It is set to give
// the same bits on every instruction set.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "media/description.h"

struct SwsContext;

namespace vmafd {

// It keeps the tables of the latest conversion. Not thread-safe.
class ColourConverter {
 public:
  // `picture` is planar. The result has its size and chroma, with `depth` bits. Both colours state
  // their range, and for YUV their matrix. Transfer and primaries change where both state them.
  absl::StatusOr<std::vector<uint8_t>> Convert(std::span<const uint8_t> picture,
                                               const PictureTraits& from, const Colour& to,
                                               int depth);

 private:
  std::shared_ptr<SwsContext> scaler_;
};

}  // namespace vmafd
