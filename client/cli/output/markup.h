// Text and numbers for the logs.
#pragma once

#include <string>
#include <string_view>

namespace vmafd {

// With that many significant digits, or with libvmaf's six decimals if that is 0.
std::string FormatScore(double value, int digits);
// The same, or "null" if it is not finite.
std::string JsonScore(double value, int digits);

// These give valid text for any bytes.
std::string JsonString(std::string_view text);
std::string XmlText(std::string_view text);
// XML cannot escape a name, so what a name may not hold becomes "_".
std::string XmlName(std::string_view text);

}  // namespace vmafd
