// libvmaf's flags that name models and features.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "client/cli/command_line.h"

namespace vmafd {

// A model without `name=` has an empty name until NameModels.
absl::Status AddModel(CommandLine& command, const std::string& text);
absl::Status AddFeature(CommandLine& command, const std::string& text);
// The common test conditions of the Alliance for Open Media, and Netflix's.
absl::Status AddAomPreset(CommandLine& command, const std::string& version);
absl::Status AddNetflixPreset(CommandLine& command, const std::string& version);

// The first model without a name becomes "vmaf", unless that is taken. Others take their version's
// or their file's.
absl::Status NameModels(CommandLine& command);

}  // namespace vmafd
