// The JSON type of the reports, and how scores and text go into it.
#pragma once

#include <string>

#include "nlohmann/json_fwd.hpp"

namespace vmafd {

// Keeps its keys in the order in which they were added.
using ReportJson = nlohmann::ordered_json;

// The number that FormatScore(value, digits) spells, or null if the value is not finite.
ReportJson RoundedScore(double value, int digits);

// On one line, or with that much indentation. Bytes that are not UTF-8, as a path may have, become
// U+FFFD.
std::string Serialize(const ReportJson& json, int indent = -1);

}  // namespace vmafd
