// Makes valid XML of any bytes, for the XML log.
#pragma once

#include <string>
#include <string_view>

#include "client/report/json.h"

namespace vmafd {

// Escapes text for an element or an attribute's value.
std::string XmlText(std::string_view text);
// XML cannot escape a name, so what a name may not hold becomes "_".
std::string XmlName(std::string_view text);

// Spells a JSON value as lines of XML, indented by `depth` levels. An object's plain members become
// attributes, apart from nulls, and each item of a list becomes an element.
std::string XmlElement(const std::string& name, const ReportJson& value, int depth);

}  // namespace vmafd
