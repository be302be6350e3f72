// One input of a job, with what the flags ask to be done to it.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/input/video_reader.h"

namespace vmafd {

struct Crop {
  Size size;
  int left = 0;
  int top = 0;
};

struct InputArgument {
  std::string path;
  // What the flags say of it. Input with a header needs nothing, and must agree with what it gets.
  std::optional<Format> raw;
  std::optional<Crop> crop;
  std::optional<double> frame_rate;
  std::optional<double> kilobits_per_second;
  // How many frames later than the reference it is.
  int64_t offset = 0;
};

// A whole frame of an Input's format.
using Bytes = std::shared_ptr<const std::vector<uint8_t>>;

struct Input {
  static absl::StatusOr<Input> Open(const InputArgument& argument, std::stop_token stop,
                                    bool allow_network);
  absl::Status ReadHeader();

  const std::string& name() const { return reader.name(); }
  std::optional<double> frame_rate() const {
    return argument.frame_rate ? argument.frame_rate : reader.tags().frame_rate;
  }
  bool full_range() const { return reader.tags().full_range != swaps_range; }
  // Whether the bytes of a frame are scored as they are stored.
  bool plain() const { return !argument.crop && !swaps_range; }

  // As in VideoReader. The first call passes over the frames to skip.
  absl::StatusOr<std::optional<VideoReader::Frame>> Next();
  absl::StatusOr<Bytes> ReadWhole(const VideoReader::Frame& frame);

  InputArgument argument;
  VideoReader reader;
  // After the crop.
  Format format;
  // The frames to pass over.
  int64_t skip = 0;
  // Full range becomes limited, or the reverse.
  bool swaps_range = false;
  // For each frame of the reference it gives the one that it shows at that time.
  bool paired_by_time = false;
  // A frame counts as shown this many seconds early, since containers and converters round times.
  double time_slack = 0;
};

// Of either layout. A subsampled plane takes its own coordinates.
int SampleOf(const Format& format, std::span<const uint8_t> frame, int plane, int x, int y);

}  // namespace vmafd
