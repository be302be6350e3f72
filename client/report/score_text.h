// Spells scores as libvmaf does, and text for a terminal.
#pragma once

#include <string>
#include <string_view>

namespace vmafd {

// With `digits` significant digits, or with libvmaf's six decimals if that is 0. A value that is
// not finite gives "nan", "inf" or "-inf".
std::string FormatScore(double value, int digits);

// Escapes control characters, so that a file's name can neither start a line nor steer a terminal.
std::string OnOneLine(std::string_view text);

}  // namespace vmafd
