// One open input of a job: its reader, and the skip, crop and change of range that go with it.
#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "client/job/options.h"
#include "client/job/result.h"
#include "media/video_reader.h"

namespace vmafd {

// Open() and ReadHeader() come first, and then PairInputs() sets the last four fields. The rules
// for threads are VideoReader's.
struct Input {
  static absl::StatusOr<Input> Open(const InputOptions& options, std::stop_token stop,
                                    bool allow_network);
  // Sets `format`. Fails if the crop does not fit the input.
  absl::Status ReadHeader();

  const std::string& name() const { return reader.name(); }
  std::optional<double> frame_rate() const {
    return options.frame_rate ? options.frame_rate : reader.tags().frame_rate;
  }
  // Whether the samples that are scored have full range.
  bool full_range() const { return reader.tags().full_range != converts_range; }
  // Whether a frame must go through ReadPicture(), because it is not scored as it is stored.
  bool changes_samples() const { return options.crop || converts_range; }

  // As VideoReader::Next(), but the first call skips the leading frames.
  absl::StatusOr<std::optional<VideoReader::Frame>> Next();
  // Reads all planes of the frame, crops them and converts their range.
  absl::StatusOr<PictureBytes> ReadPicture(const VideoReader::Frame& frame);

  InputResult Describe(int64_t frames_read) const;

  InputOptions options;
  VideoReader reader;
  // The format after the crop.
  Format format;
  // How many leading frames are not sent.
  int64_t skip = 0;
  // Whether full range becomes limited, or the reverse.
  bool converts_range = false;
  // Whether each reference frame gets the frame that this input shows at that time.
  bool paired_by_time = false;
  // A frame counts as shown this many seconds early, since containers and converters round times.
  double time_slack = 0;
};

}  // namespace vmafd
