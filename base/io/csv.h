// Reads and writes CSV as spreadsheets do.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace vmafd {

struct CsvRecord {
  // Where it starts, from 1.
  int line;
  std::vector<std::string> cells;
};

struct Csv {
  // A comma, a semicolon or a tab: the one that a line "sep=;" names, or else the first record's.
  char separator = ',';
  // Without those whose cells are all empty.
  std::vector<CsvRecord> records;
};

// Takes a byte-order mark, any ends of lines, and spaces around cells. It undoes CsvCell().
absl::StatusOr<Csv> ParseCsv(std::string_view text);

// Text as a cell that no spreadsheet takes for a formula, or splits.
std::string CsvCell(std::string_view text);

}  // namespace vmafd
