#include "client/report/table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/io/csv.h"
#include "client/report/json.h"
#include "client/report/score_text.h"
#include "nlohmann/json.hpp"

namespace vmafd {
namespace {

using Cells = std::vector<std::pair<std::string, std::string>>;

// The columns of the CSV table, in groups. Rows may differ in those of the middle two.
using CellGroups = std::array<Cells, 4>;

CellGroups CellsOf(const Row& row, int digits) {
  const auto number = [&](double value) {
    return std::isnan(value) ? "" : FormatScore(value, digits);
  };
  CellGroups groups = {{{{"reference", CsvCell(row.reference)},
                         {"distorted", CsvCell(row.distorted)},
                         {"title", CsvCell(row.labels.title)},
                         {"series", CsvCell(row.labels.series)},
                         {"size", row.size},
                         {"codec", row.codec},
                         {"bitrate", number(row.kilobits_per_second)},
                         {"frames", absl::StrCat(row.frames)}}}};
  for (const auto& [name, statistics] : row.metrics) {
    for (const auto& [statistic, value] : statistics)
      groups[2].emplace_back(absl::StrCat(name, "_", statistic), number(value));
  }
  for (const auto& [name, value] : row.aggregates) groups[2].emplace_back(name, number(value));
  std::vector<std::string> missed;
  for (const Verdict& verdict : row.verdicts) {
    if (!verdict.is_met) missed.push_back(verdict.text);
  }
  std::vector<std::string> warnings;
  warnings.reserve(row.warnings.size());
  for (const auto& [code, text] : row.warnings)
    warnings.push_back(absl::StrCat(text, " [", code, "]"));
  groups[3] = {{"status", StateName(row.state)},
               {"error", CsvCell(row.error)},
               {"gate", row.verdicts.empty() ? "" : (missed.empty() ? "passed" : "missed")},
               {"missed", CsvCell(absl::StrJoin(missed, " | "))},
               {"warnings", CsvCell(absl::StrJoin(warnings, " | "))}};
  for (const auto& [name, text] : row.labels.others) {
    // A table may serve as the next run's list of jobs, and then its results are not carried on.
    const bool is_taken = std::ranges::any_of(groups, [&](const Cells& cells) {
      return std::ranges::count(cells, name, &Cells::value_type::first) > 0;
    });
    double unused = 0;
    if (!is_taken)
      groups[1].emplace_back(name, absl::SimpleAtod(text, &unused) ? text : CsvCell(text));
  }
  return groups;
}

ReportJson OrNull(const std::string& text) {
  return text.empty() ? ReportJson() : ReportJson(text);
}

ReportJson RowAsJson(const Row& row, int digits) {
  const auto object_of = [&](const Statistics& statistics) {
    ReportJson object = ReportJson::object();
    for (const auto& [name, value] : statistics) object[name] = RoundedScore(value, digits);
    return object;
  };
  ReportJson out = {{"reference", row.reference},
                    {"distorted", row.distorted},
                    {"title", row.labels.title},
                    {"series", OrNull(row.labels.series)},
                    {"labels", ReportJson::object()},
                    {"size", OrNull(row.size)},
                    {"codec", OrNull(row.codec)},
                    {"bitrate", RoundedScore(row.kilobits_per_second, digits)},
                    {"frames", row.frames},
                    {"metrics", ReportJson::object()},
                    {"aggregates", object_of(row.aggregates)},
                    {"status", StateName(row.state)},
                    {"error", OrNull(row.error)},
                    {"requirements", ReportJson::array()},
                    {"warnings", ReportJson::array()}};
  for (const auto& [name, text] : row.labels.others) out["labels"][name] = text;
  for (const auto& [name, statistics] : row.metrics) out["metrics"][name] = object_of(statistics);
  for (const Verdict& verdict : row.verdicts) {
    out["requirements"].push_back({{"requirement", verdict.requirement},
                                   {"met", verdict.is_met},
                                   {"found", RoundedScore(verdict.found, digits)},
                                   {"text", verdict.text}});
  }
  for (const auto& [code, text] : row.warnings)
    out["warnings"].push_back({{"code", code}, {"text", text}});
  return out;
}

ReportJson BdResultAsJson(const BdResult& result, int digits) {
  return {{"series", result.series},
          {"anchor", result.anchor},
          {"metric", result.metric},
          {"title", result.title ? ReportJson(*result.title) : ReportJson()},
          {"percent", RoundedScore(result.percent, digits)},
          {"quality", RoundedScore(result.quality, digits)},
          {"remark", OrNull(result.remark)}};
}

ReportJson LadderAsJson(const Ladder& ladder, int digits) {
  ReportJson switches = ReportJson::array();
  for (const auto& [from, to, bitrate, is_crossing] : ladder.switches)
    switches.push_back({{"from", from},
                        {"to", to},
                        {"bitrate", RoundedScore(bitrate, digits)},
                        {"crossing", is_crossing}});
  return {{"title", ladder.title},
          {"series", OrNull(ladder.series)},
          {"metric", ladder.metric},
          {"hull", ladder.hull},
          {"switches", switches},
          {"cheapest", ladder.cheapest ? ReportJson(*ladder.cheapest) : ReportJson()}};
}

// Each item on a line of its own, so that no document of them all is made.
template <typename Items, typename Describe>
void WriteList(const char* name, const Items& items, Describe describe, int digits, TextSink sink) {
  sink(absl::StrCat("  \"", name, "\": ["));
  const char* separator = "\n    ";
  for (const auto& item : items)
    sink(std::exchange(separator, ",\n    ") + Serialize(describe(item, digits)));
  sink("\n  ]");
}

}  // namespace

bool IsJsonTable(const std::string& path) { return absl::EndsWithIgnoreCase(path, ".json"); }

bool IsTable(const std::string& path) {
  return IsJsonTable(path) || absl::EndsWithIgnoreCase(path, ".csv");
}

void WriteCsvTable(std::span<const Row> rows, int digits, TextSink sink) {
  std::array<std::vector<std::string>, 4> groups;
  const auto has = [](const std::vector<std::string>& names, const std::string& name) {
    return std::ranges::count(names, name) > 0;
  };
  for (const Row& row : rows) {
    const CellGroups cells = CellsOf(row, digits);
    for (size_t group = 0; group < groups.size(); ++group) {
      for (const auto& [name, cell] : cells[group]) {
        if (!has(groups[group], name)) groups[group].push_back(name);
      }
    }
  }
  // A row without scores has not known their names.
  std::erase_if(groups[1], [&](const std::string& name) { return has(groups[2], name); });
  std::vector<std::string> line;
  for (const std::vector<std::string>& names : groups) {
    for (const std::string& name : names) line.push_back(CsvCell(name));
  }
  sink(absl::StrJoin(line, ",") + "\n");
  for (const Row& row : rows) {
    const CellGroups cells = CellsOf(row, digits);
    line.clear();
    for (size_t group = 0; group < groups.size(); ++group) {
      for (const std::string& name : groups[group]) {
        const auto found = std::ranges::find(cells[group], name, &Cells::value_type::first);
        line.push_back(found != cells[group].end() ? found->second : "");
      }
    }
    sink(absl::StrJoin(line, ",") + "\n");
  }
}

void WriteJsonTable(std::span<const Row> rows, const Curves& curves, int digits, TextSink sink) {
  sink("{\n");
  WriteList("rows", rows, RowAsJson, digits, sink);
  sink(",\n");
  WriteList("bd_rates", curves.bd_rates, BdResultAsJson, digits, sink);
  sink(",\n");
  WriteList("ladders", curves.ladders, LadderAsJson, digits, sink);
  sink("\n}\n");
}

}  // namespace vmafd
