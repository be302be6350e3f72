#include "engine/scores/request.h"

#include <algorithm>
#include <array>

#include "base/frame_ledger.h"
#include "base/limits.h"
#include "base/status.h"
#include "base/text.h"

namespace vmafd {
namespace {

constexpr size_t kMaxSettings = 64;
constexpr double kMaxFrameRate = 100000;

absl::Status CheckSettings(const std::vector<FeatureRequest>& features) {
  size_t count = 0;
  for (const FeatureRequest& feature : features) count = std::max(count, feature.options.size());
  if (std::max(count, features.size()) <= kMaxSettings) return absl::OkStatus();
  return Invalid("a feature takes at most ", kMaxSettings,
                 " options, and a model as many overrides");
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
  return absl::OkStatus();
}

}  // namespace vmafd
