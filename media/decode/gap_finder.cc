#include "media/decode/gap_finder.h"

#include <cstddef>
#include <cstring>
#include <utility>

namespace vmafd {
namespace {

// Nearly black at any depth, and unlike anything that an encoder makes.
constexpr uint64_t kPattern = 0x0003000001000201;
// A gap consists of whole blocks, which have at least this side. Their edges are filtered.
constexpr int kSmallestBlock = 16;
// More than any stream holds back.
constexpr size_t kMostWatched = 64;

bool HasGap(const AVFrame& frame) {
  const ptrdiff_t sample_bytes = FormatOf(frame.format, {}).sample_bytes();
  for (ptrdiff_t y = kSmallestBlock / 2; y < frame.height; y += kSmallestBlock) {
    for (int x = kSmallestBlock / 2; x + kSmallestBlock / 2 <= frame.width; x += kSmallestBlock) {
      if (std::memcmp(frame.data[0] + y * frame.linesize[0] + x * sample_bytes, &kPattern,
                      sizeof(kPattern)) == 0)
        return true;
    }
  }
  return false;
}

}  // namespace

void GapFinder::Watch(int64_t packet, const AVFrame& frame) {
  // Planes and rows start at multiples of the pattern's length.
  for (const AVBufferRef* buffer : frame.buf) {
    uint8_t* const data = buffer != nullptr ? buffer->data : nullptr;
    const size_t bytes = buffer != nullptr ? buffer->size : 0;
    for (size_t i = 0; i + sizeof(kPattern) <= bytes; i += sizeof(kPattern))
      std::memcpy(data + i, &kPattern, sizeof(kPattern));
  }
  FfmpegPointer<AVFrame> watched(Av().av_frame_clone(&frame));
  const MutexLock lock(mutex_);
  if (watched != nullptr) frames_.emplace(packet, std::move(watched));
  if (frames_.size() > kMostWatched) frames_.erase(frames_.begin());
}

std::optional<int64_t> GapFinder::FirstWithGapUpTo(int64_t packet) {
  std::optional<int64_t> first;
  const MutexLock lock(mutex_);
  for (auto next = frames_.begin(); next != frames_.end() && next->first <= packet;
       next = frames_.erase(next)) {
    if (!first && HasGap(*next->second)) first = next->first;
  }
  return first;
}

}  // namespace vmafd
