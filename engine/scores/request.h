// What a session is asked to do. proto/vmafd/v1/vmafd.proto carries the same over the wire.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/format.h"
#include "base/packet.h"

namespace vmafd {

enum class Backend : uint8_t { kAuto, kCpu, kCuda };

// "auto", "cpu" or "cuda".
const char* BackendName(Backend backend);
absl::StatusOr<Backend> ParseBackend(std::string_view name);

inline constexpr char kDefaultModel[] = "vmaf_v0.6.1";

// What follows a collection's name in the names of its statistics, in the order of the logs.
inline constexpr std::array<const char*, 4> kConfidenceSuffixes = {"_bagging", "_stddev",
                                                                   "_ci_p95_lo", "_ci_p95_hi"};

// An option as libvmaf's command line spells it.
struct Setting {
  std::string name;
  std::string value;

  bool operator==(const Setting&) const = default;
};

// A metric, or an override of one in a model.
struct FeatureRequest {
  std::string name;
  std::vector<Setting> options;

  bool operator==(const FeatureRequest&) const = default;
};

struct ModelRequest {
  // The name of the score.
  std::string name = "vmaf";
  // A model that the scoring side has, unless `json` holds a model file's text.
  std::string version = kDefaultModel;
  std::string json;
  bool disable_clip = false;
  bool enable_transform = false;
  // Those for metrics that the model does not use are ignored.
  std::vector<FeatureRequest> overrides;

  bool operator==(const ModelRequest&) const = default;
};

// Stands for one picture, such as the start of a SHA-256 of its samples.
using FrameHash = std::array<char, 16>;
inline constexpr size_t kMaxHashedFrames = 65536;

struct Request {
  Format reference;
  // Each is scored against the reference with the bits of a session of its own.
  std::vector<Format> renditions;

  std::vector<ModelRequest> models;
  std::vector<FeatureRequest> features;
  // Leaves out the outputs of the metrics that only models ask for, and the work of those that the
  // models do not read.
  bool model_scores_only = false;
  // Runs the models' metrics but not the models.
  bool no_prediction = false;

  // Every input is brought to this size, or else to the reference's.
  std::optional<Size> scale_to;
  Scaler scaler = Scaler::kBicubic;

  // The index in its clip of the first frame sent. The indices below are the clip's too.
  int64_t first_frame = 0;
  // Only frames in [report_begin, report_end) whose index is a multiple of `subsample` are
  // reported. Frames sent around them give the scores their context.
  int64_t report_begin = 0;
  std::optional<int64_t> report_end;
  int subsample = 1;

  // The session is refused on any other back end.
  Backend required_backend = Backend::kAuto;
  // Frames a second of a live stream, or 0 for a batch job. A live session is admitted only if the
  // device can keep up with it, and then goes ahead of batch jobs.
  double live_frame_rate = 0;
  // The inputs that come as packets. All others come as frames.
  std::vector<Coding> codings;
  // If set, one for each frame that the reference has in this session. A daemon then keeps its
  // pictures for later sessions, or uses those that it keeps: see Acceptance::reference_is_kept.
  std::vector<FrameHash> reference_hashes;
  // Names the session in a daemon's lists and logs, and a live one in its metrics.
  std::string name;

  bool operator==(const Request&) const = default;
};

// Whether the input is multiplied to reach `depth`, where any other would be shifted.
inline bool IsScaledTo(int depth, const Format& input) {
  return input.colour.range == ColourRange::kFull && input.depth < depth;
}

// Whether that is so for any input of the request.
bool ScalesFullRange(const Request& request);

// For a name that may become a label of the daemon's metrics.
absl::Status CheckName(std::string_view name);

// Checks the formats, counts and ranges: all that takes no knowledge of metrics.
absl::Status Validate(const Request& request);

}  // namespace vmafd
