// What a job is asked to do: which files to score, how to pair their frames, and where to score.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "base/format.h"
#include "client/remote_options.h"
#include "engine/scores/request.h"
#include "media/description.h"
#include "media/pipe_limits.h"

namespace vmafd {

class Client;

// Frames of the clip that is scored. Its frame 0 is the first one after the skips and offsets.
struct ClipRange {
  int64_t begin = 0;
  // One more than the last frame. Nothing for the end of the clip.
  std::optional<int64_t> end;
};

// Whether an input is deinterlaced, and whether each frame or each field then gives a picture.
enum class Deinterlace : uint8_t { kNo, kFrames, kFields };

struct InputOptions {
  // A file or a pipe, "-" for standard input, or a pattern such as %04d.png.
  std::string path;
  // The format of raw video. An input with a header needs none, and must agree if it gets one.
  std::optional<Format> raw;
  std::optional<Crop> crop;
  // Replaces the rate that the input states, and the times of its frames.
  std::optional<double> frame_rate;
  // The bitrate of the encode that an uncompressed input came from. It is only reported.
  std::optional<double> kilobits_per_second;
  // How many frames later than the reference a distorted input is. Below 0, it is early.
  int64_t offset = 0;

  // The video stream or the manifest's rung, counted from 0. Without it, the main one is chosen.
  std::optional<int> stream;
  // Score each of its video streams as a rendition. Not for the reference.
  bool every_stream = false;

  // These replace the input's own tags, as far as they are set.
  Colour colour;
  std::optional<FieldOrder> fields;
  // In degrees counter-clockwise, and a multiple of 90.
  std::optional<int> rotation;
  // The width over the height at which the part that is scored is shown.
  std::optional<double> aspect;

  // Find its black bars, and crop them off. This replaces `crop`.
  bool cuts_bars = false;
  Deinterlace deinterlace = Deinterlace::kNo;
  // Keep only so many frames a second.
  std::optional<double> thinned_rate;
  bool leave_grain_out = false;
  // Be ready for another size, format or range midway. A job of files finds that out by itself.
  bool follow_changes = false;

  bool operator==(const InputOptions&) const = default;
};

struct InputPair {
  InputOptions reference;
  InputOptions distorted;
};

// Whether it can be read only once.
bool IsPipe(const InputOptions& input);

// What scores the frames: daemons if `server` is set, and else an engine in this process.
struct ScorerOptions {
  // An address as Connect() takes it.
  std::string server;
  // Its `on_notice` is ignored, because notices go to the job's observer.
  RemoteOptions remote;
  // For the engine in this process, as in InProcessOptions.
  std::optional<int> gpu;
  int threads = 0;
  // Searched first for models that are given by version. A model found there is sent to a daemon.
  std::string model_dir;
  // Decode compressed inputs on this process's cores, and never send their packets.
  bool decode_locally = false;
  // The process is about to end without running its destructors. So never destroy the engine in it,
  // since giving back the GPU's decoders takes a second, and never wait for a session that is
  // stuck.
  bool leave_to_exit = false;
  // A scorer that has been opened with these options already, and outlives the job. It may be null.
  Client* shared = nullptr;
  // So many jobs share its decoders and this process's cores.
  int jobs_side_by_side = 1;
  // Have a daemon keep the reference for later jobs, and use what it keeps.
  bool keep_reference = false;
};

// What the result holds beyond the pooled scores. With the defaults, a job's memory does not grow
// with the length of the clip.
struct ResultOptions {
  // Keep the scores and the time of every frame.
  bool frames = false;
  // How many of each rendition's worst frames to keep.
  int worst = 0;
  // The score that ranks frames. Empty for the first model's, or else the first score.
  std::string worst_by;
  // Keep both pictures of each worst frame. Unless they can be decoded again afterwards, every
  // frame is then copied, which is slower.
  bool pictures = false;
  // The metrics whose maps to draw, after the scoring: for these frames of the clip, or else for
  // the worst ones.
  std::vector<std::string> maps;
  std::vector<int64_t> map_frames;
};

struct JobOptions {
  // The reference, then each distorted input. Input r + 1 is called rendition r.
  std::vector<InputOptions> inputs;
  // What to compute. The job fills in the formats and the range. A request without a model gets
  // the default one, unless `no_prediction` is set.
  Request request;
  // For the model at the same index, a file to read it from. Empty or missing for none.
  std::vector<std::string> model_paths;

  // The clip ends after this many frames. 0 for all.
  int64_t frame_count = 0;
  // Score only these frames, with the bits that they have in the whole clip.
  std::optional<ClipRange> range;
  // Leading frames to skip, of the reference and of each distorted input.
  int64_t reference_skip = 0;
  int64_t distorted_skip = 0;
  // Search this many frames each way for the offset of each distorted input that has none.
  int offset_reach = 0;
  // Pair each reference frame with the distorted frame shown at its time, instead of by index.
  bool pair_by_time = false;
  // Find each distorted input's alignment within this many frames, at the start and after each
  // slip.
  int realign_reach = 0;
  // Convert each distorted input to the reference's range, full or limited.
  bool match_range = false;
  // Convert it to the reference's matrix, transfer and primaries as well.
  bool match_colour = false;
  // Let FFmpeg fetch inputs by URL.
  bool allow_network = false;
  PipeLimits pipes;

  ScorerOptions scorer;
  ResultOptions keep;
};

// Those that the options allow, of the cores that this process may run on.
int CoresToUse(const ScorerOptions& options);

// Adds the default model, names the models, and refuses options that are out of range or contradict
// each other. RunJob() does this itself. A front end calls it first to tell a mistake in the
// options from a failure of the job. Calling it twice changes nothing.
absl::Status CompleteOptions(JobOptions& options, size_t fewest_inputs = 2);

}  // namespace vmafd
