#pragma once

namespace vmafd {

inline constexpr char kVersion[] = "0.1.0";

}  // namespace vmafd
