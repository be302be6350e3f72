// How much of the processor this process may use.
#pragma once

#include <filesystem>
#include <optional>

namespace vmafd {

// The cores that this process may run on, or fewer if its container's quota of time allows fewer.
int UsableCores();

// The least quota of this process's control group and those above it, in cores. `root` is the
// folder that has proc and sys.
std::optional<double> CpuQuota(const std::filesystem::path& root);

}  // namespace vmafd
