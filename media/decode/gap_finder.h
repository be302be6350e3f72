// Finds the parts of an HEVC picture that were never decoded. FFmpeg's decoder stops without a word
// where a damaged slice seems to end, and leaves the rest as the buffer's last picture had it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "base/mutex.h"
#include "media/decode/ffmpeg.h"

namespace vmafd {

// Thread-safe.
class GapFinder {
 public:
  // Fills a new frame with a pattern, which is also what its gaps will show, and watches it.
  void Watch(int64_t packet, const AVFrame& frame);
  // The first packet whose picture still has the pattern somewhere. It looks at those up to
  // `packet`, which must have been decoded, and forgets them.
  std::optional<int64_t> FirstWithGapUpTo(int64_t packet);

 private:
  Mutex mutex_;
  std::multimap<int64_t, FfmpegPointer<AVFrame>> frames_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace vmafd
