// A row for each encode, for programs and spreadsheets.
#pragma once

#include <span>
#include <string>

#include "client/decide/curves.h"
#include "client/decide/row.h"
#include "client/report/text_sink.h"

namespace vmafd {

// Whether the path ends in .json, and whether in that or .csv.
bool IsJsonTable(const std::string& path);
bool IsTable(const std::string& path);

// docs/decisions.md lists the columns and the keys. `digits` is as for FormatScore().
void WriteCsvTable(std::span<const Row> rows, int digits, TextSink sink);
void WriteJsonTable(std::span<const Row> rows, const Curves& curves, int digits, TextSink sink);

}  // namespace vmafd
