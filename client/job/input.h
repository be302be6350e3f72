// One open input of a job: its reader, which of its frames are sent, and what is done to them.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "client/job/deinterlacer.h"
#include "client/job/options.h"
#include "client/job/preparation.h"
#include "client/job/result.h"
#include "client/job/thinning.h"
#include "media/video_reader.h"

namespace vmafd {

// What all readers of one input have in common. ReadHeader() sets `description`, PairInputs() the
// fields after it, and ChooseRoutes() the last group.
//
// A frame "of the file" is one that the reader gives, or the deinterlacer if there is one. The
// frames that are "sent" are those left by the skips and the thinning, and count from 0.
struct InputPlan {
  InputOptions options;
  // The reader's, with the user's tags in place of the input's own.
  VideoDescription description;

  Preparation preparation;
  // Of the pictures that are sent.
  Format format;
  // Whether a picture of a changed format can be brought to `format` with no more loss than the
  // engine would cause.
  bool takes_changes = false;
  // Set by a reader that meets a change which it cannot take. Null unless the job can then start
  // anew.
  std::shared_ptr<std::atomic<bool>> has_met_change;

  // The thinning starts at this frame of the file, and `skip` leading frames of it are not sent.
  int64_t thinning_start = 0;
  Thinning thinning;
  int64_t skip = 0;
  // Whether each reference frame gets the frame that this input shows at that time.
  bool paired_by_time = false;
  // A frame counts as shown this many seconds early, since containers and converters round times.
  double time_slack = 0;
  // See JobOptions. If it is set, it is for all inputs.
  int realign_reach = 0;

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

// Open() and ReadHeader() come first. The rules for threads are VideoReader's, with
// reads_in_any_order() in place of seekable().
class Input : public InputPlan {
 public:
  static absl::StatusOr<Input> Open(const InputOptions& options, std::stop_token stop,
                                    bool allow_network, std::shared_ptr<PipeGroup> pipes);
  // Fails if the options do not fit the input.
  absl::Status ReadHeader();
  // Sets `preparation` and `format`. Fails if the crop does not fit.
  absl::Status Prepare(const Preparation& steps);

  const std::string& name() const { return reader.name(); }
  // Of the frames that are sent.
  std::optional<double> frame_rate() const;
  // Whether the samples that are scored have full range, and whether they had the other.
  bool full_range() const { return IsFullRange(preparation.colour); }
  bool converts_range() const { return IsFullRange(description.first.colour) != full_range(); }
  // Whether its pictures are made deeper before the engine compares their format with another's.
  bool raises_depth() const { return preparation.depth > reader.format().depth; }
  // What the scored samples of a picture mean.
  Colour ColourOf(const ChangedTraits& changed) const;

  // Whether the frame need not go through ReadPicture().
  bool IsScoredAsStored(const VideoReader::Frame& frame) const;
  // What keeps a decoder elsewhere from giving the pictures that are scored, or empty.
  std::string WhyPreparedHere() const;
  // Whether pictures with those traits, which a decoder elsewhere gives, can be scored.
  bool PacketsMayChangeTo(const PictureTraits& changed) const;
  // The failure for a change that it cannot take. It is Aborted if the job can start anew.
  absl::Status MeetChange(const PictureTraits& changed) const;
  bool reads_in_any_order() const;

  // The input again, with a reader of its own, for a session that starts that many frames later.
  // Its reader must be able to reopen. Any thread may call this.
  absl::StatusOr<Input> Reopen(int64_t later, std::stop_token stop) const;
  // Before the first read: goes as near to a frame of the file as it can without decoding.
  void GoNear(int64_t file_frame);

  // The file's index of a frame that is sent. It does not hold if a TimePairer picks the frames.
  int64_t FileFrame(int64_t frame) const;
  // The reverse: how many frames are sent before that one of the file. Below 0 if it is skipped.
  int64_t SentBefore(int64_t file_frame) const;
  // How many frames the file has, and how many it has to send, if that is known without reading.
  std::optional<int64_t> KnownFileLength() const;
  std::optional<int64_t> KnownLength() const;
  std::optional<int64_t> EstimatedLength() const;
  // With an index: the first and the last packet that so many of the frames that are sent need.
  std::pair<int64_t, int64_t> PacketsOf(int64_t frames) const;
  // In seconds, for a frame of the file whose packet, if it has one, has that time.
  std::optional<double> TimeOf(int64_t file_frame, std::optional<int64_t> packet_time) const;

  // As VideoReader::Next(): the next frame that is sent, or the first one from a file's frame on.
  absl::StatusOr<std::optional<VideoReader::Frame>> Next();
  absl::StatusOr<std::optional<VideoReader::Frame>> NextFrom(int64_t file_frame);
  // One of these follows each frame. The first reads all planes, and prepares them.
  absl::StatusOr<PictureBytes> ReadPicture(const VideoReader::Frame& frame);
  absl::Status Pass(const VideoReader::Frame& frame);

  InputResult Describe() const;

  VideoReader reader;

 private:
  PictureTraits TraitsOf(const ChangedTraits& changed) const;
  int pictures_a_frame() const { return options.deinterlace == Deinterlace::kFields ? 2 : 1; }
  std::optional<double> file_frame_rate() const;

  std::unique_ptr<Deinterlacer> deinterlacer_;
  ColourConverter colour_converter_;
  int64_t frames_sent_ = 0;
};

// The error for an input that has nothing to send.
absl::Status HasNoFrames(const Input& input);

}  // namespace vmafd
