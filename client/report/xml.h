// Makes valid XML of any bytes, for the XML log.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "client/report/json.h"

namespace vmafd {

// Escapes text for an element or an attribute's value.
std::string XmlText(std::string_view text);
// Distinct names for the attributes of one element, which has the attribute `taken_name` already.
// XML cannot escape a name, so what a name may not hold becomes "_". One that is taken gets "_2".
std::vector<std::string> XmlNames(std::span<const std::string> texts,
                                  std::string_view taken_name = "");

// Spells a JSON value as lines of XML, indented by `depth` levels. An object's plain members become
// attributes, apart from nulls, and each item of a list becomes an element.
std::string XmlElement(const std::string& name, const ReportJson& value, int depth);

}  // namespace vmafd
