#include "client/cli/jobs_file.h"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <set>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/io/csv.h"
#include "base/status.h"
#include "base/text.h"
#include "client/cli/flag_table.h"

namespace vmafd {
namespace {

struct Column {
  // As the file has it, and as it is matched.
  std::string heading;
  std::string name;
  // Null unless it stands for a flag.
  const Flag* flag = nullptr;
  bool is_of_reference = false;
};

Column ColumnNamed(const std::string& heading) {
  Column column = {heading,
                   absl::StrReplaceAll(absl::AsciiStrToLower(absl::StripAsciiWhitespace(heading)),
                                       {{" ", "_"}})};
  std::string_view flag_name = column.name;
  column.is_of_reference = absl::ConsumePrefix(&flag_name, "reference_");
  for (const Flag& flag : Flags()) {
    if (flag.name != nullptr && flag.name == flag_name && SectionOf(flag) == Section::kOneInput)
      column.flag = &flag;
  }
  return column;
}

bool IsPath(const Column& column) {
  return column.name == "reference" || column.name == "distorted" || column.name == "log" ||
         column.name == "baseline";
}

class RowReader {
 public:
  RowReader(std::vector<Column> columns, char separator, std::string folder,
            const CommandLine& command)
      : columns_(std::move(columns)),
        separator_(separator),
        folder_(std::move(folder)),
        command_(command) {}

  Encode Read(CsvRecord record) const {
    Encode encode = {.identity = absl::StrJoin(record.cells, std::string_view("\0", 1))};
    absl::Status status;
    if (std::any_of(record.cells.begin() + std::min(std::ssize(record.cells), std::ssize(columns_)),
                    record.cells.end(), [](const std::string& cell) { return !cell.empty(); }))
      status =
          Invalid("it has more cells than there are columns; is a name's separator not in quotes?");
    record.cells.resize(columns_.size());
    Parsed parsed;
    parsed.reference = command_.job.inputs.empty() ? InputOptions() : command_.job.inputs[0];
    parsed.distorted.emplace_back();
    parsed.labels.emplace_back();
    for (size_t i = 0; i < columns_.size(); ++i) {
      const Column& column = columns_[i];
      const std::string cell = IsPath(column) ? PathOf(record.cells[i]) : record.cells[i];
      if (column.flag == nullptr && !IsPath(column)) {
        if (!column.name.empty()) parsed.labels[0].others.emplace_back(column.heading, cell);
      } else if (!cell.empty()) {
        status.Update(Within(column.heading, Apply(column, cell, parsed, encode)));
      }
    }
    encode.pair = {*parsed.reference, parsed.distorted[0]};
    encode.labels = parsed.labels[0];
    for (InputOptions* input : {&encode.pair.reference, &encode.pair.distorted}) {
      if (!input->raw) input->raw = command_.raw;
      if (input->path.empty()) status.Update(Invalid("it needs a reference and a distorted file"));
    }
    encode.status = Within(absl::StrCat(command_.jobs_file, ", line ", record.line), status);
    return encode;
  }

 private:
  std::string PathOf(const std::string& cell) const {
    if (cell.empty() || absl::StrContains(cell, "://")) return cell;
    return std::filesystem::path(folder_) / cell;
  }

  absl::Status Apply(const Column& column, std::string cell, Parsed& parsed, Encode& encode) const {
    if (column.name == "reference") parsed.reference->path = cell;
    if (column.name == "distorted") parsed.distorted[0].path = cell;
    if (column.name == "log") encode.log = cell;
    if (column.flag == nullptr) return absl::OkStatus();
    parsed.reference_was_last = column.is_of_reference;
    if (column.flag->value == nullptr) {
      bool is_on = true;
      if (cell != "x" && !absl::SimpleAtob(cell, &is_on))
        return Invalid("must be yes or no, not ", Quoted(cell));
      if (!is_on) return absl::OkStatus();
    }
    const bool is_text = column.name == "title" || column.name == "series" || IsPath(column);
    if (!is_text) {
      // A spreadsheet that does not separate by commas has decimal ones, and a data frame adds
      // ".0".
      if (separator_ != ',') std::ranges::replace(cell, ',', '.');
      if (cell.ends_with(".0")) cell.resize(cell.size() - 2);
    }
    return column.flag->apply(parsed, cell);
  }

  const std::vector<Column> columns_;
  const char separator_;
  const std::string folder_;
  const CommandLine& command_;
};

}  // namespace

absl::StatusOr<std::vector<Encode>> ParseJobs(std::string_view text, const std::string& folder,
                                              const CommandLine& command,
                                              std::vector<std::string>& unknown) {
  VMAFD_ASSIGN_OR_RETURN(Csv csv, ParseCsv(text));
  if (csv.records.empty()) return Invalid("it is empty");
  std::vector<Column> columns;
  std::set<std::string> names;
  for (const std::string& heading : csv.records[0].cells) {
    const Column& column = columns.emplace_back(ColumnNamed(heading));
    if (column.name.empty()) continue;
    if (!names.insert(column.name).second)
      return Invalid("it has the column ", Quoted(heading), " twice");
    if (column.flag == nullptr && !IsPath(column)) unknown.push_back(heading);
  }
  if (!names.contains("distorted") ||
      (!names.contains("reference") && command.job.inputs.empty())) {
    return Invalid("its first line must name the columns reference and distorted, but has ",
                   Quoted(absl::StrJoin(csv.records[0].cells, ", ")));
  }
  if (csv.records.size() == 1) return Invalid("it has no rows");
  const RowReader reader(std::move(columns), csv.separator, folder, command);
  std::vector<Encode> encodes;
  encodes.reserve(csv.records.size() - 1);
  for (CsvRecord& record : std::span(csv.records).subspan(1))
    encodes.push_back(reader.Read(std::move(record)));
  return encodes;
}

}  // namespace vmafd
