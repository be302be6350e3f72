// Makes whole pictures of an interlaced input's fields. docs/conversion.md defines the bits.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "media/video_reader.h"

namespace vmafd {

// It stands between a reader and its user, and reads one frame ahead. Not thread-safe.
class Deinterlacer {
 public:
  // With `every_field`, each field gives a picture, which doubles their numbers. Otherwise each
  // frame's first field does. `frame_seconds` is how long a frame lasts, or 0.
  Deinterlacer(bool top_first, bool every_field, double frame_seconds)
      : top_first_(top_first),
        pictures_a_frame_(every_field ? 2 : 1),
        frame_seconds_(frame_seconds) {}

  // As VideoReader::Next(), but nothing need be read before the next call.
  absl::StatusOr<std::optional<VideoReader::Frame>> Next(VideoReader& reader);
  // The picture that Next() has found, in the planar layout.
  std::vector<uint8_t> Picture() const;

 private:
  struct Stored {
    VideoReader::Frame frame;
    Format format;
    std::vector<uint8_t> samples;
  };
  using MaybeStored = absl::StatusOr<std::optional<Stored>>;

  static MaybeStored ReadFrame(VideoReader& reader);
  // At the input's ends, and where its format changes, the frame stands in for its neighbour.
  const Stored& NeighbourOrCurrent(const std::optional<Stored>& neighbour) const;

  const bool top_first_;
  const int pictures_a_frame_;
  const double frame_seconds_;
  int64_t next_picture_ = 0;
  std::optional<Stored> previous_;
  std::optional<Stored> current_;
  std::optional<Stored> following_;
  // Why there is no following frame. It counts only once the current one has had its turn.
  absl::Status end_;
};

}  // namespace vmafd
