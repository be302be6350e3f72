#include "base/io/csv.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/status.h"

namespace vmafd {
namespace {

constexpr std::string_view kSeparators = ",;\t";

bool LooksLikeFormula(std::string_view text) {
  const size_t start = text.find_first_not_of(" \t\r\n");
  return start != std::string_view::npos && text.find_first_of("=+-@") == start;
}

char FirstSeparator(std::string_view text) {
  bool is_quoted = false;
  for (const char c : text) {
    is_quoted ^= c == '"';
    if (!is_quoted && absl::StrContains(kSeparators, c)) return c;
  }
  return ',';
}

class Parser {
 public:
  Parser(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  bool is_done() const { return rest_.empty(); }

  absl::StatusOr<CsvRecord> TakeRecord() {
    CsvRecord record = {line_};
    do {
      VMAFD_ASSIGN_OR_RETURN(std::string cell, TakeCell());
      if (cell.starts_with('\'') && LooksLikeFormula(std::string_view(cell).substr(1)))
        cell.erase(0, 1);
      record.cells.push_back(std::move(cell));
    } while (absl::ConsumePrefix(&rest_, {&separator_, 1}));
    absl::ConsumePrefix(&rest_, "\r");
    absl::ConsumePrefix(&rest_, "\n");
    ++line_;
    return record;
  }

 private:
  absl::StatusOr<std::string> TakeCell() {
    std::string cell;
    while (absl::ConsumePrefix(&rest_, " ")) continue;
    // Two quotes in a row stand for one.
    for (bool is_first = true; absl::ConsumePrefix(&rest_, "\""); is_first = false) {
      const size_t end = rest_.find('"');
      if (end == std::string_view::npos)
        return Invalid("line ", line_, ": a quote is never closed");
      absl::StrAppend(&cell, is_first ? "" : "\"", rest_.substr(0, end));
      rest_.remove_prefix(end + 1);
    }
    line_ += static_cast<int>(std::ranges::count(cell, '\n'));
    const char ends[] = {separator_, '\r', '\n', '\0'};
    const std::string_view plain = rest_.substr(0, rest_.find_first_of(ends));
    rest_.remove_prefix(plain.size());
    return cell.append(absl::StripTrailingAsciiWhitespace(plain));
  }

  std::string_view rest_;
  const char separator_;
  int line_ = 1;
};

}  // namespace

absl::StatusOr<Csv> ParseCsv(std::string_view text) {
  if (absl::StrContains(text, '\0'))
    return Invalid("it is not UTF-8 text; save it as \"CSV UTF-8\"");
  absl::ConsumePrefix(&text, "\xef\xbb\xbf");
  Csv csv = {FirstSeparator(text)};
  // The line that names the separator has it first.
  bool is_hint = absl::StartsWithIgnoreCase(text, "sep=");
  for (Parser parser(text, csv.separator); !parser.is_done();) {
    VMAFD_ASSIGN_OR_RETURN(CsvRecord record, parser.TakeRecord());
    if (!std::exchange(is_hint, false) && !std::ranges::all_of(record.cells, &std::string::empty))
      csv.records.push_back(std::move(record));
  }
  return csv;
}

std::string CsvCell(std::string_view text) {
  const std::string cell = absl::StrCat(LooksLikeFormula(text) ? "'" : "", text);
  const bool is_plain = cell.find_first_of(",;\"\t\r\n") == std::string::npos &&
                        absl::StripAsciiWhitespace(cell).size() == cell.size();
  return is_plain ? cell : "\"" + absl::StrReplaceAll(cell, {{"\"", "\"\""}}) + "\"";
}

}  // namespace vmafd
