#include "client/report/text_table.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <set>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/report/score_text.h"

namespace vmafd {
namespace {

struct Column {
  std::string heading;
  bool has_numbers = false;
  std::vector<std::string> cells;
};

// In characters of UTF-8.
size_t Width(const std::string& text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

// Columns whose cells are all empty are left out.
std::string Aligned(std::vector<Column> columns) {
  std::vector<std::string> lines(columns[0].cells.size() + 1);
  for (Column& column : columns) {
    if (std::ranges::all_of(column.cells, &std::string::empty)) continue;
    column.cells.insert(column.cells.begin(), column.heading);
    size_t width = 0;
    for (std::string& cell : column.cells) width = std::max(width, Width(cell = OnOneLine(cell)));
    for (size_t i = 0; i < lines.size(); ++i) {
      const std::string& cell = column.cells[i];
      const std::string padding(width - Width(cell), ' ');
      absl::StrAppend(&lines[i], column.has_numbers ? padding + cell : cell + padding, "  ");
    }
  }
  for (std::string& line : lines) absl::StripTrailingAsciiWhitespace(&line);
  return absl::StrJoin(lines, "\n") + "\n";
}

template <typename Items, typename Cell>
Column ColumnOf(const std::string& heading, bool has_numbers, const Items& items, Cell cell) {
  Column column = {heading, has_numbers};
  for (const auto& item : items) column.cells.push_back(std::invoke(cell, item));
  return column;
}

std::string Number(double value, int decimals) {
  return std::isnan(value) ? "" : absl::StrFormat("%.*f", decimals, value);
}

std::string Signed(double value, int decimals, const char* unit) {
  return std::isnan(value) ? "none" : absl::StrFormat("%+.*f%s", decimals, value, unit);
}

std::string Score(double value) { return Number(value, std::abs(value) < 10 ? 4 : 2); }

std::string Outcome(const Row& row) {
  std::vector<std::string> words;
  if (row.state != Row::State::kComplete) words.emplace_back(StateName(row.state));
  if (!row.verdicts.empty()) words.emplace_back(row.misses_a_requirement() ? "MISSED" : "passed");
  for (const auto& [code, text] : row.warnings) {
    if (code != warning::kIncomplete && std::ranges::count(words, code) == 0) words.push_back(code);
  }
  return absl::StrJoin(words, ", ");
}

std::string Rung(const Row& row, const std::string& metric) {
  return absl::StrFormat("%s: %s, %.0f kb/s, %s %s", OnOneLine(row.distorted), row.size,
                         row.kilobits_per_second, OnOneLine(metric), Score(row.ValueOf(metric)));
}

std::string HullAsText(std::span<const Row> rows, const Ladder& ladder) {
  std::string text;
  for (const size_t place : ladder.hull)
    absl::StrAppend(&text, "  ", Rung(rows[place], ladder.metric), "\n");
  for (const auto& [from, to, bitrate, is_crossing] : ladder.switches) {
    absl::StrAppendFormat(&text, "%s overtakes %s at %.0f kb/s%s\n", to, from, bitrate,
                          is_crossing ? "" : ", where the encodes of one of them begin or end");
  }
  return text;
}

}  // namespace

std::string TableAsText(std::span<const Row> rows) {
  std::set<std::string> titles;
  for (const Row& row : rows) titles.insert(row.labels.title);
  std::vector<Column> columns = {
      ColumnOf("title", false, rows,
               [&](const Row& row) { return titles.size() > 1 ? row.labels.title : ""; }),
      ColumnOf("series", false, rows, [](const Row& row) { return row.labels.series; }),
      ColumnOf("encode", false, rows, &Row::distorted),
      ColumnOf("size", true, rows, &Row::size),
      ColumnOf("codec", false, rows, &Row::codec),
      ColumnOf("kb/s", true, rows,
               [](const Row& row) { return Number(row.kilobits_per_second, 0); }),
      ColumnOf("frames", true, rows, [](const Row& row) { return absl::StrCat(row.frames); })};
  for (const std::string& metric : MetricsOf(rows))
    columns.push_back(
        ColumnOf(metric, true, rows, [&](const Row& row) { return Score(row.ValueOf(metric)); }));
  columns.push_back(ColumnOf("", false, rows, Outcome));
  return Aligned(columns);
}

std::string BdRatesAsText(const Curves& curves) {
  const std::vector<BdResult>& all = curves.bd_rates;
  if (all.empty()) return "";
  const bool has_titles = std::ranges::any_of(all, [](const BdResult& one) { return !one.title; });
  return absl::StrCat(
      "\nAgainst ", OnOneLine(all[0].anchor), ". A BD-rate below 0 saves bits.\n",
      Aligned({ColumnOf("series", false, all, &BdResult::series),
               ColumnOf("metric", false, all, &BdResult::metric),
               ColumnOf("title", false, all,
                        [&](const BdResult& one) {
                          return has_titles ? one.title.value_or("(mean)") : "";
                        }),
               ColumnOf("BD-rate", true, all,
                        [](const BdResult& one) { return Signed(one.percent, 2, "%"); }),
               ColumnOf("BD-quality", true, all,
                        [](const BdResult& one) { return Signed(one.quality, 4, ""); }),
               ColumnOf("", false, all, &BdResult::remark)}));
}

std::string LaddersAsText(std::span<const Row> rows, const Curves& curves, const Demands& demands) {
  std::string text;
  for (const Ladder& ladder : curves.ladders) {
    const std::string name =
        OnOneLine(ladder.title + (ladder.series.empty() ? "" : ", " + ladder.series));
    if (ladder.has_several_sizes)
      absl::StrAppend(&text, "\nThe convex hull of ", name, ":\n", HullAsText(rows, ladder));
    if (!demands.target) continue;
    const std::string target = OnOneLine(demands.target->text);
    absl::StrAppend(&text,
                    ladder.cheapest
                        ? absl::StrCat("The cheapest encode of ", name, " that reaches ", target,
                                       " is ", Rung(rows[*ladder.cheapest], ladder.metric))
                        : absl::StrCat("No encode of ", name, " reaches ", target),
                    "\n");
  }
  if (demands.target && curves.ladders.empty())
    return "No encode is scored whole and has a known bitrate\n";
  return text;
}

}  // namespace vmafd
