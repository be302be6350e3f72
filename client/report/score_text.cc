#include "client/report/score_text.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"

namespace vmafd {

std::string FormatScore(double value, int digits) {
  if (digits > 0) return absl::StrFormat("%.*g", digits, value);
  // libvmaf prints more of a value whose fraction six decimals would show as 0.
  double fraction = std::isfinite(value) ? std::abs(value) - std::floor(std::abs(value)) : 0;
  int zeros = 0;
  for (; fraction != 0 && fraction < 1; ++zeros) fraction *= 10;
  return absl::StrFormat("%.*f", zeros > 6 ? 16 : 6, value);
}

std::string OnOneLine(std::string_view text) {
  std::string line;
  for (const char c : text) {
    const std::string_view character(&c, 1);
    line += absl::ascii_iscntrl(c) ? absl::CHexEscape(character) : std::string(character);
  }
  return line;
}

}  // namespace vmafd
