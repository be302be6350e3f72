// Every metric that the engine offers.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "kernels/common/metric.h"

namespace vmafd {

std::span<const Metric* const> AllMetrics();

// Null if there is none of that name.
const Metric* FindMetric(std::string_view name);

// The name of every kernel that can be launched.
std::vector<const char*> AllKernelNames();

}  // namespace vmafd
