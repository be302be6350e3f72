// One open input of a job: its reader, and the skip, crop and change of range that go with it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/job/options.h"
#include "client/job/result.h"
#include "media/video_reader.h"

namespace vmafd {

// Open() and ReadHeader() come first, and then PairInputs() and ChooseRoutes() set the fields
// after `format`. The rules for threads are VideoReader's.
struct Input {
  static absl::StatusOr<Input> Open(const InputOptions& options, std::stop_token stop,
                                    bool allow_network, std::shared_ptr<PipeGroup> pipes);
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

  // The input again, with a reader of its own, for a session that starts that many frames later.
  // Its reader must be able to reopen. Any thread may call this.
  absl::StatusOr<Input> Reopen(int64_t later, std::stop_token stop) const;
  // Before the first read: goes as near to the first frame that is sent as it can without decoding.
  void GoToStart();

  // The file's index of a frame that is sent. It does not hold if a TimePairer picks the frames.
  int64_t FileFrame(int64_t frame) const {
    return shown_frames != nullptr ? (*shown_frames)[first_shown + frame] : skip + frame;
  }
  // How many frames it has to send, if that is known without reading them.
  std::optional<int64_t> KnownLength() const;
  // In seconds, for a frame of the file whose packet, if it has one, has that time.
  std::optional<double> TimeOf(int64_t file_frame, std::optional<int64_t> packet_time) const;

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

  // Null unless it is compressed, and its packets' labels are trusted.
  std::shared_ptr<const PacketIndex> index;
  bool sends_packets = false;
  // See InputResult.
  std::string decoder;
  // For packets that are paired by time: the file's frame for each of the reference's, and the
  // place of the first that is sent.
  std::shared_ptr<const std::vector<int64_t>> shown_frames;
  int64_t first_shown = 0;
};

// The error for an input that has nothing to send.
absl::Status HasNoFrames(const Input& input);

}  // namespace vmafd
