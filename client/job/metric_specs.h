// libvmaf's syntax for choosing models and features, and its presets. Each function adds to a
// request, and leaves it to the engine to check that the names and options exist.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "client/job/options.h"
#include "engine/scores/request.h"

namespace vmafd {

// `spec` is as "version=vmaf_v0.6.1:name=hd:disable_clip" or "path=FILE". A model without `name=`
// has an empty name until NameModels().
absl::Status AddModel(JobOptions& options, const std::string& spec);
// `spec` is as "psnr" or "psnr=enable_mse=true:min_sse=2".
absl::Status AddFeature(Request& request, const std::string& spec);
// The models and features of the common test conditions: the Alliance for Open Media's, and
// Netflix's. `version` is as "v1.0".
absl::Status AddAomPreset(JobOptions& options, const std::string& version);
absl::Status AddNetflixPreset(JobOptions& options, const std::string& version);

// The first model without a name becomes "vmaf", unless that name is taken. Others are named after
// their version or their file. `paths` has each model's file, or "". Fails if two names are equal.
absl::Status NameModels(std::vector<ModelRequest>& models, std::span<const std::string> paths);

// The last value that the option is set to, or empty.
std::string ValueOf(const FeatureRequest& feature, std::string_view option);

}  // namespace vmafd
