#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/device/device.h"

namespace vmafd {

// Lets tests put a device of their own around the real one.
using DeviceWrapper = std::function<std::unique_ptr<Device>(std::unique_ptr<Device>)>;

// All of vmafd's `main`. Returns the exit status.
int RunDaemon(const std::vector<std::string>& arguments, const DeviceWrapper& wrap = nullptr);

}  // namespace vmafd
