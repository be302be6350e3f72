#include "engine/scores/request.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/frame_ledger.h"
#include "base/limits.h"
#include "base/status.h"
#include "base/text.h"

namespace vmafd {
namespace {

constexpr size_t kMaxSettings = 64;
constexpr size_t kLongestValue = 256;
constexpr double kMaxFrameRate = 100000;

absl::Status CheckSettings(const std::vector<FeatureRequest>& features) {
  size_t count = 0;
  for (const FeatureRequest& feature : features) {
    count = std::max(count, feature.options.size());
    for (const auto& [name, value] : feature.options) {
      if (value.size() > kLongestValue)
        return Invalid("the option ", Quoted(name), " is longer than the limit of ", kLongestValue,
                       " bytes");
    }
  }
  if (std::max(count, features.size()) <= kMaxSettings) return absl::OkStatus();
  return Invalid("a feature takes at most ", kMaxSettings,
                 " options, and a model as many overrides");
}

absl::Status CheckCoding(const Coding& coding, const Format& format) {
  if (format.layout != Layout::kPlanar) return Invalid("the format of packets must be planar");
  const Format decoded = coding.DecodedFormat(format);
  VMAFD_RETURN_IF_ERROR(Validate(decoded));
  const int left = coding.crop_left;
  const int top = coding.crop_top;
  if (left < 0 || top < 0 || left > decoded.size.width - format.size.width ||
      top > decoded.size.height - format.size.height)
    return Invalid("the crop reaches beyond the picture, which is ", ToString(decoded.size));
  if (format.chroma != Chroma::kMono &&
      ((left & format.shift_x(1)) | (top & format.shift_y(1))) != 0)
    return Invalid("the crop must start at an even place, since the chroma is subsampled");
  if (std::min(coding.skip_count, coding.frame_limit) < 0)
    return Invalid("skip_count and frame_limit must not be negative");
  return absl::OkStatus();
}

absl::Status CheckCodings(const Request& request) {
  std::vector<bool> seen(1 + request.renditions.size());
  for (const Coding& coding : request.codings) {
    const int input = coding.input;
    if (input < 0 || input >= std::ssize(seen))
      return Invalid("there is a coding for input ", input, ", but no such input");
    if (seen[input]) return Invalid(InputName(input), " has two codings");
    seen[input] = true;
    VMAFD_RETURN_IF_ERROR(Within(
        InputName(input),
        CheckCoding(coding, input == 0 ? request.reference : request.renditions[input - 1])));
  }
  return absl::OkStatus();
}

}  // namespace

const char* BackendName(Backend backend) {
  return std::array{"auto", "cpu", "cuda"}[static_cast<int>(backend)];
}

absl::StatusOr<Backend> ParseBackend(std::string_view name) {
  for (const Backend backend : {Backend::kAuto, Backend::kCpu, Backend::kCuda}) {
    if (name == BackendName(backend)) return backend;
  }
  return Invalid("the back end must be auto, cuda or cpu, not ", Quoted(name));
}

bool ScalesFullRange(const Request& request) {
  return std::ranges::any_of(request.renditions, [&](const Format& rendition) {
    return IsScaledTo(request.reference.depth, rendition) ||
           IsScaledTo(rendition.depth, request.reference);
  });
}

absl::Status CheckName(std::string_view name) {
  constexpr size_t kLongest = 64;
  constexpr std::string_view kSigns = " ._-:/+@";
  const auto is_allowed = [&](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains(kSigns, c);
  };
  if (!name.empty() && name.size() <= kLongest && absl::ascii_isalnum(name[0]) &&
      std::ranges::all_of(name, is_allowed))
    return absl::OkStatus();
  return Invalid("a name starts with a letter or a digit, and has up to ", kLongest,
                 " of those and of \"", kSigns, "\", all in ASCII, unlike ", Quoted(name));
}

absl::Status Validate(const Request& request) {
  if (request.renditions.empty() || request.renditions.size() > kMaxRenditions) {
    return Invalid("a session takes 1 to ", kMaxRenditions, " distorted inputs, not ",
                   request.renditions.size());
  }
  VMAFD_RETURN_IF_ERROR(Within(InputName(0), Validate(request.reference)));
  for (int r = 0; r < std::ssize(request.renditions); ++r) {
    VMAFD_RETURN_IF_ERROR(Within(InputName(r + 1), Validate(request.renditions[r])));
  }
  if (request.scale_to) {
    VMAFD_RETURN_IF_ERROR(Within("the size to scale to", Validate(Format{*request.scale_to})));
  }
  if (request.models.size() > kMaxModels || request.features.size() > kMaxFeatures) {
    return Invalid("a session takes at most ", kMaxModels, " models and ", kMaxFeatures,
                   " features");
  }
  VMAFD_RETURN_IF_ERROR(CheckSettings(request.features));
  for (const ModelRequest& model : request.models)
    VMAFD_RETURN_IF_ERROR(CheckSettings(model.overrides));
  if (!(request.live_frame_rate >= 0 && request.live_frame_rate <= kMaxFrameRate)) {
    return Invalid("the live frame rate must be from 0 to ", kMaxFrameRate);
  }
  if (request.models.empty() && request.features.empty()) {
    return Invalid("nothing to score: ask for a model or a feature");
  }
  if (request.model_scores_only && request.no_prediction) {
    return Invalid("model_scores_only and no_prediction exclude each other");
  }
  for (const int64_t index :
       {request.first_frame, request.report_begin, request.report_end.value_or(0)}) {
    if (index < 0 || index > kMaxFrameIndex) {
      return Invalid("the frame index ", index, " is out of range");
    }
  }
  if (request.report_end && *request.report_end <= request.report_begin) {
    return Invalid("the range to report is empty");
  }
  if (request.subsample < 1) return Invalid("subsample must be at least 1");
  if (request.reference_hashes.size() > kMaxHashedFrames)
    return Invalid("a session takes the hashes of at most ", kMaxHashedFrames, " frames");
  if (!request.name.empty()) VMAFD_RETURN_IF_ERROR(CheckName(request.name));
  return CheckCodings(request);
}

}  // namespace vmafd
