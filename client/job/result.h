// What a job has found. It is plain data, which refers to no open file and no session.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "base/format.h"
#include "client/job/options.h"
#include "client/job/remark.h"
#include "engine/scores/results.h"
#include "media/description.h"

namespace vmafd {

// From this frame of its file on, an input's pictures have these traits.
struct Change {
  int64_t frame = 0;
  PictureTraits traits;
};

// What an input turned out to be, and how much of it was read.
struct InputResult {
  // With the offset that a search has found.
  InputOptions options;
  // The path, or "standard input". It has the stream's number if the options choose among several.
  std::string name;
  // As the input has it, whatever the options replace.
  VideoDescription description;
  // Of the pictures that were sent to be scored.
  Format format;
  Colour colour;
  // The size of a regular file with a name. Else 0.
  int64_t file_bytes = 0;
  // Of the frames that were sent, by the options or else by the input.
  std::optional<double> frame_rate;
  int64_t frames_skipped = 0;
  int64_t frames_read = 0;
  // Of a compressed input: who decoded it, and why that was not the GPU.
  std::string decoder;

  // What reading it has shown. Of many changes, these are the first.
  std::vector<Change> changes;
  ContainerFaults faults;
  // As "10-47, 96-143", or empty.
  std::string damaged_frames;
};

// All planes of one picture, in its input's `format`.
using PictureBytes = std::shared_ptr<const std::vector<uint8_t>>;

// A frame as its input has it.
struct SourceFrame {
  // Counted from the start of the file, whatever was skipped.
  int64_t index = 0;
  // In seconds, if the input has times or a rate.
  std::optional<double> time;
  // Null unless ResultOptions::pictures is set, and if it could not be read again.
  PictureBytes picture;
  // See PictureNote.
  bool damaged = false;
  ChangedTraits changed;
};

struct WorstFrame {
  // The index in the clip.
  int64_t frame = 0;
  // The score by which it ranks.
  double value = 0;
  SourceFrame reference;
  SourceFrame distorted;
};

// Where a metric finds its error, to be looked at.
struct MapPicture {
  std::string name;
  Size size;
  double mean = 0;
  double maximum = 0;
  // Row by row: 255 times the root of a pixel's share of the maximum, so that small errors show
  // too.
  std::vector<uint8_t> levels;
};

struct MappedFrame {
  // The index in the clip.
  int64_t frame = 0;
  SourceFrame reference;
  SourceFrame distorted;
  std::vector<MapPicture> maps;
};

// The outcome for one distorted input. Columns are indices into its RenditionTerms::columns.
struct RenditionResult {
  // Both are empty unless ResultOptions::frames is set. A time is the reference frame's, or NaN.
  std::vector<FrameScores> frames;
  std::vector<double> times;
  RenditionSummary summary;
  Remarks remarks;
  // The scores that the user asked for by name: the models', then the features'. Without a model's
  // score, all of them.
  std::vector<size_t> main_columns;
  // The score that ranks frames, and the frames that rank lowest, with the worst first.
  size_t ranking_column = 0;
  std::vector<WorstFrame> worst;
  // In the order of ResultOptions::map_frames, or else of `worst`.
  std::vector<MappedFrame> mapped;
  // False if a stop, a failure or an input that is cut short ended the scores early.
  bool complete = true;
  // DataLoss if that was one of its own two inputs, while the job went on to its end.
  absl::Status cut_short;
};

// What a job would find before it scores.
struct ProbeResult {
  std::vector<InputResult> inputs;
  // For each distorted input, or for the only input.
  std::vector<Remarks> remarks;
};

struct JobResult {
  // The request as it was sent, and the file of each model or "".
  Request request;
  std::vector<std::string> model_paths;
  // Where it was scored, and the names of each rendition's scores.
  Acceptance acceptance;
  // The reference, then each distorted input.
  std::vector<InputResult> inputs;
  std::vector<RenditionResult> renditions;
  // The time spent scoring, without opening the inputs and the session.
  double seconds = 0;
  // DataLoss if an input is cut short or has gone bad. Else whatever other failure has come midway,
  // such as the loss of the daemon, or the observer's. The scores of the frames before it stand.
  absl::Status status;
};

}  // namespace vmafd
