#include "client/report/xml.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "nlohmann/json.hpp"

namespace vmafd {
namespace {

// The way through JSON replaces what is not UTF-8.
std::string ValidUtf8(std::string_view text) { return ReportJson::parse(Serialize(text)); }

// Letters of the common scripts. Older editions of XML, which many parsers follow, allow far fewer
// in a name than Unicode has. UTF-8 sorts as its code points do.
bool IsLetter(std::string_view character) {
  constexpr std::pair<std::string_view, std::string_view> kRanges[] = {
      {"A", "Z"},           {"a", "z"},           {"\u00c0", "\u00d6"}, {"\u00d8", "\u00f6"},
      {"\u00f8", "\u0131"}, {"\u0134", "\u013e"}, {"\u0141", "\u0148"}, {"\u014a", "\u017e"},
      {"\u0391", "\u03a1"}, {"\u03a3", "\u03ce"}, {"\u0401", "\u040c"}, {"\u040e", "\u044f"},
      {"\u0451", "\u045c"}, {"\u05d0", "\u05ea"}, {"\u0621", "\u063a"}, {"\u0641", "\u064a"},
      {"\u3041", "\u3094"}, {"\u30a1", "\u30fa"}, {"\u4e00", "\u9fa5"}, {"\uac00", "\ud7a3"}};
  return std::ranges::any_of(kRanges, [&](const auto& range) {
    return character >= range.first && character <= range.second;
  });
}

std::string XmlName(std::string_view text) {
  const std::string valid = ValidUtf8(text);
  std::string name = valid.empty() ? "_" : "";
  for (std::string_view rest = valid; !rest.empty();) {
    const std::string_view character =
        rest.substr(0, std::max(std::countl_one(static_cast<uint8_t>(rest[0])), 1));
    rest.remove_prefix(character.size());
    const bool is_letter = IsLetter(character);
    if (name.empty() && !is_letter) name = "_";
    const char first = character[0];
    name +=
        is_letter || absl::ascii_isdigit(first) || first == '.' || first == '-' ? character : "_";
  }
  return name;
}

}  // namespace

std::string XmlText(std::string_view text) {
  std::string valid = ValidUtf8(text);
  for (char& c : valid) c = absl::ascii_iscntrl(c) ? ' ' : c;
  return absl::StrReplaceAll(valid, {{"&", "&amp;"},
                                     {"<", "&lt;"},
                                     {">", "&gt;"},
                                     {"\"", "&quot;"},
                                     {"\ufffe", "\ufffd"},
                                     {"\uffff", "\ufffd"}});
}

std::vector<std::string> XmlNames(std::span<const std::string> texts, std::string_view taken_name) {
  std::set<std::string> taken = {"xmlns", std::string(taken_name)};
  std::vector<std::string> names(texts.size());
  // A text that is a name already keeps it.
  for (size_t i = 0; i < texts.size(); ++i) {
    if (XmlName(texts[i]) == texts[i] && taken.insert(texts[i]).second) names[i] = texts[i];
  }
  for (size_t i = 0; i < texts.size(); ++i) {
    if (!names[i].empty()) continue;
    const std::string stem = names[i] = XmlName(texts[i]);
    for (int number = 2; !taken.insert(names[i]).second; ++number)
      names[i] = absl::StrCat(stem, "_", number);
  }
  return names;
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
  std::vector<std::string> keys;
  for (const auto& member : value.items()) keys.push_back(member.key());
  const std::vector<std::string> names = XmlNames(keys);
  std::string attributes;
  auto member_name = names.begin();
  for (const ReportJson& member : value) {
    if (member.is_structured()) {
      children += XmlElement(*member_name, member, depth + 1);
    } else if (!member.is_null()) {
      absl::StrAppend(&attributes, " ", *member_name, "=\"", text(member), "\"");
    }
    ++member_name;
  }
  return absl::StrCat(
      indent, "<", name, attributes,
      children.empty() ? " />\n" : absl::StrCat(">\n", children, indent, "</", name, ">\n"));
}

}  // namespace vmafd
