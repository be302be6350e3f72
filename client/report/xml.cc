#include "client/report/xml.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "nlohmann/json.hpp"

namespace vmafd {

std::string XmlText(std::string_view text) {
  // The way through JSON replaces what is not UTF-8.
  std::string valid = ReportJson::parse(Serialize(text));
  for (char& c : valid) c = absl::ascii_iscntrl(c) ? ' ' : c;
  return absl::StrReplaceAll(valid,
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

std::string XmlName(std::string_view text) {
  std::string name = text.empty() || !absl::ascii_isalpha(text[0]) ? "_" : "";
  for (const char c : text) name += absl::ascii_isalnum(c) || c == '.' || c == '-' ? c : '_';
  return name;
}

std::string XmlElement(const std::string& name, const ReportJson& value, int depth) {
  const auto text = [](const ReportJson& plain) {
    return XmlText(plain.is_string() ? plain.get<std::string>() : plain.dump());
  };
  const std::string indent(2 * depth, ' ');
  std::string children;
  if (value.is_array()) {
    for (const auto& item : value) children += XmlElement(name, item, depth);
    return children;
  }
  if (!value.is_object())
    return absl::StrCat(indent, "<", name, ">", text(value), "</", name, ">\n");
  std::string attributes;
  for (const auto& member : value.items()) {
    if (member.value().is_structured()) {
      children += XmlElement(XmlName(member.key()), member.value(), depth + 1);
    } else if (!member.value().is_null()) {
      absl::StrAppend(&attributes, " ", XmlName(member.key()), "=\"", text(member.value()), "\"");
    }
  }
  return absl::StrCat(
      indent, "<", name, attributes,
      children.empty() ? " />\n" : absl::StrCat(">\n", children, indent, "</", name, ">\n"));
}

}  // namespace vmafd
