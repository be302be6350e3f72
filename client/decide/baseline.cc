#include "client/decide/baseline.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/io/csv.h"
#include "base/status.h"
#include "base/text.h"
#include "nlohmann/json.hpp"

namespace vmafd {
namespace {

constexpr size_t kMostLogBytes = size_t{2} << 30;

double NumberIn(std::string_view text) {
  double number = 0;
  return absl::SimpleAtod(text, &number) ? number : NAN;
}

// Keeps the scores that are wanted, of all that a log has.
class Collector {
 public:
  explicit Collector(std::span<const Requirement> requirements) {
    for (const Requirement& requirement : requirements) {
      if (requirement.is_of_drop) wanted_.insert(requirement.name);
    }
  }

  void Add(bool is_of_frame, std::string_view name, double value) {
    if (!wanted_.contains(name)) return;
    if (is_of_frame) {
      baseline_.columns[std::string(name)].push_back(value);
    } else {
      baseline_.aggregates[std::string(name)] = value;
    }
  }

  Baseline Take() { return std::move(baseline_); }

 private:
  std::set<std::string_view> wanted_;
  Baseline baseline_;
};

absl::Status ReadJson(std::string_view log, Collector& scores) {
  using Json = nlohmann::json;
  std::string latest_key;
  std::string part;
  // Nothing is kept in the document, since a film's log has millions of numbers.
  const auto take = [&](int depth, Json::parse_event_t event, const Json& value) {
    if (event == Json::parse_event_t::key)
      (depth == 1 ? part : latest_key) = value.get<std::string>();
    const bool is_of_frame = part == "frames" && depth == 4;
    if (event == Json::parse_event_t::value &&
        (is_of_frame || (part == "aggregate_metrics" && depth == 2)))
      scores.Add(is_of_frame, latest_key, value.is_number() ? value.get<double>() : NAN);
    return depth == 0 || event == Json::parse_event_t::key ||
           event == Json::parse_event_t::object_start || event == Json::parse_event_t::array_start;
  };
  const bool is_whole = !Json::parse(log, take, /*allow_exceptions=*/false).is_discarded();
  return is_whole ? absl::OkStatus() : Invalid("it is not valid JSON");
}

// Scores are the attributes of two kinds of empty element.
absl::Status ReadXml(std::string_view log, Collector& scores) {
  if (!absl::StripTrailingAsciiWhitespace(log).ends_with("</VMAF>"))
    return Invalid("it is no whole XML log");
  for (std::string_view tag : absl::StrSplit(log, '<')) {
    const bool is_of_frame = absl::ConsumePrefix(&tag, "frame ");
    if (!is_of_frame && !absl::ConsumePrefix(&tag, "aggregate_metrics ")) continue;
    const std::vector<std::string_view> pieces = absl::StrSplit(tag, '"');
    for (size_t i = 0; i + 1 < pieces.size(); i += 2) {
      scores.Add(is_of_frame, absl::StripSuffix(absl::StripAsciiWhitespace(pieces[i]), "="),
                 NumberIn(pieces[i + 1]));
    }
  }
  return absl::OkStatus();
}

absl::Status ReadCsv(std::string_view log, Collector& scores) {
  VMAFD_ASSIGN_OR_RETURN(Csv csv, ParseCsv(log));
  if (csv.records.empty() || csv.records[0].cells[0] != "Frame")
    return Invalid("it is no JSON, XML or CSV log");
  const std::vector<std::string>& names = csv.records[0].cells;
  for (CsvRecord& record : std::span(csv.records).subspan(1)) {
    for (size_t i = 0; i < std::min(names.size(), record.cells.size()); ++i) {
      // A spreadsheet that separates by semicolons has a decimal comma.
      std::ranges::replace(record.cells[i], ',', '.');
      scores.Add(/*is_of_frame=*/true, names[i], NumberIn(record.cells[i]));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Baseline> ParseBaseline(std::string_view log,
                                       std::span<const Requirement> requirements) {
  log = absl::StripLeadingAsciiWhitespace(absl::StripPrefix(log, "\xef\xbb\xbf"));
  Collector scores(requirements);
  const auto read = log.starts_with('{') ? ReadJson : (log.starts_with('<') ? ReadXml : ReadCsv);
  VMAFD_RETURN_IF_ERROR(read(log, scores));
  Baseline baseline = scores.Take();
  for (const Requirement& requirement : requirements) {
    const bool is_there = requirement.measure == Requirement::Measure::kAggregate
                              ? baseline.aggregates.contains(requirement.name)
                              : baseline.columns.contains(requirement.name);
    if (requirement.is_of_drop && !is_there)
      return Invalid("it has no score ", Quoted(requirement.name));
  }
  return baseline;
}

absl::StatusOr<Baseline> ReadBaseline(const std::string& path,
                                      std::span<const Requirement> requirements) {
  if (std::ranges::none_of(requirements, &Requirement::is_of_drop)) return Baseline();
  if (path.empty()) return Invalid("a requirement of a drop needs a baseline");
  VMAFD_ASSIGN_OR_RETURN(const std::string log, ReadFile(path, kMostLogBytes));
  absl::StatusOr<Baseline> baseline = ParseBaseline(log, requirements);
  VMAFD_RETURN_IF_ERROR(Within("the baseline " + path, baseline.status()));
  return baseline;
}

}  // namespace vmafd
