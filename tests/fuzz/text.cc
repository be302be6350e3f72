#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/io/text_lines.h"
#include "client/report/xml.h"
#include "tests/fuzz/targets.h"

namespace vmafd::fuzz {

bool FuzzText(std::string_view input) {
  const std::vector<std::string_view> lines = TextLines(input);
  const std::string saved_anew = "\xef\xbb\xbf \r\n" + absl::StrJoin(lines, " \r\n\r\n");
  CHECK(TextLines(saved_anew) == lines);

  const std::vector<std::string> texts(lines.begin(), lines.end());
  const std::vector<std::string> names = XmlNames(texts, "taken");
  std::set<std::string> distinct = {"taken", "xmlns"};
  for (const std::string& name : names) {
    CHECK(distinct.insert(name).second) << name;
    CHECK(!name.empty() && !absl::ascii_isdigit(name[0]) && XmlText(name) == name) << name;
    CHECK_EQ(name.find_first_of(" =':/"), std::string::npos) << name;
  }
  const std::string text = XmlText(input);
  CHECK(std::ranges::none_of(text, absl::ascii_iscntrl));
  for (const char* forbidden : {"<", "\"", "\ufffe", "\uffff"})
    CHECK_EQ(text.find(forbidden), std::string::npos);
  return !lines.empty();
}

}  // namespace vmafd::fuzz
