#include "client/cli/output/markup.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "nlohmann/json.hpp"

namespace vmafd {

std::string FormatScore(double value, int digits) {
  if (digits > 0) return absl::StrFormat("%.*g", digits, value);
  // libvmaf prints more of a value whose fraction six decimals would show as 0.
  double fraction = std::isfinite(value) ? std::abs(value) - std::floor(std::abs(value)) : 0;
  int zeros = 0;
  for (; fraction != 0 && fraction < 1; ++zeros) fraction *= 10;
  return absl::StrFormat("%.*f", zeros > 6 ? 16 : 6, value);
}

std::string JsonScore(double value, int digits) {
  return std::isfinite(value) ? FormatScore(value, digits) : "null";
}

std::string JsonString(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string XmlText(std::string_view text) {
  // The way through JSON replaces what is not UTF-8.
  std::string valid = nlohmann::json::parse(JsonString(text));
  for (char& c : valid) c = absl::ascii_iscntrl(c) ? ' ' : c;
  return absl::StrReplaceAll(valid,
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

std::string XmlName(std::string_view text) {
  std::string name = text.empty() || !absl::ascii_isalpha(text[0]) ? "_" : "";
  for (const char c : text) name += absl::ascii_isalnum(c) || c == '.' || c == '-' ? c : '_';
  return name;
}

}  // namespace vmafd
