// Spells a score as libvmaf does.
#pragma once

#include <string>

namespace vmafd {

// With `digits` significant digits, or with libvmaf's six decimals if that is 0. A value that is
// not finite gives "nan", "inf" or "-inf".
std::string FormatScore(double value, int digits);

}  // namespace vmafd
