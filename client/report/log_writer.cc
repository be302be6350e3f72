#include "client/report/log_writer.h"

#include <array>
#include <cmath>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "base/io/csv.h"
#include "base/version.h"
#include "client/report/score_text.h"
#include "client/report/xml.h"
#include "nlohmann/json.hpp"

namespace vmafd {
namespace {

constexpr size_t kPieceBytes = size_t{64} << 10;

// A name and a value, both spelled as the log has them.
using Field = std::pair<std::string, std::string>;

std::string JsonObject(const std::vector<Field>& fields, int depth) {
  std::string out = "{";
  for (const auto& [name, value] : fields)
    absl::StrAppend(&out, out.size() > 1 ? ",\n" : "\n", std::string(2 * depth + 2, ' '), name,
                    ": ", value);
  return absl::StrCat(out, "\n", std::string(2 * depth, ' '), "}");
}

std::string Attributes(const std::vector<Field>& fields) {
  std::string out;
  for (const auto& [name, value] : fields) absl::StrAppend(&out, " ", name, "=\"", value, "\"");
  return out;
}

// Spells the JSON log by hand, because its digits and white space must be libvmaf's.
class LogWriter {
 public:
  LogWriter(const Log& log, const LogStyle& style, TextSink sink)
      : log_(log), style_(style), sink_(sink) {
    if (style.format == LogFormat::kXml) {
      names_ = XmlNames(log.terms.columns, "frameNum");
    } else {
      for (const std::string& column : log.terms.columns) names_.push_back(Name(column));
    }
  }

  void Write() {
    constexpr std::array kFormats = {&LogWriter::WriteXml, &LogWriter::WriteJson,
                                     &LogWriter::WriteCsv, &LogWriter::WriteSub};
    (this->*kFormats[static_cast<int>(style_.format)])();
    sink_(piece_);
  }

 private:
  template <typename... Parts>
  void Append(const Parts&... parts) {
    if (piece_.size() >= kPieceBytes) {
      sink_(piece_);
      piece_.clear();
    }
    absl::StrAppend(&piece_, parts...);
  }

  void WriteJson() {
    Append("{\n  \"version\": ", Serialize(kVersion),
           ",\n  \"fps\": ", std::isfinite(log_.frames_per_second) ? Rate() : "null",
           ",\n  \"frames\": [");
    const char* separator = "\n    ";
    for (const FrameScores& frame : log_.frames) {
      Append(std::exchange(separator, ",\n    "),
             JsonObject({{"\"frameNum\"", absl::StrCat(frame.frame)},
                         {"\"metrics\"", JsonObject(Values(frame), 3)}},
                        2));
    }
    std::vector<Field> pooled(log_.summary.pooled.size());
    for (size_t i = 0; i < pooled.size(); ++i)
      pooled[i] = {names_[i], JsonObject(PooledValues(i), 2)};
    Append("\n  ],\n  \"pooled_metrics\": ", JsonObject(pooled, 1),
           ",\n  \"aggregate_metrics\": ", JsonObject(Aggregates(), 1),
           ",\n  \"vmafd\": ", absl::StrReplaceAll(Serialize(log_.details, 2), {{"\n", "\n  "}}),
           "\n}\n");
  }

  void WriteXml() {
    const Size size = log_.terms.scored_format.size;
    Append("<VMAF version=\"", kVersion, "\">\n  <params qualityWidth=\"", size.width,
           "\" qualityHeight=\"", size.height, "\" />\n  <fyi fps=\"", Rate(),
           "\" />\n  <frames>\n");
    for (const FrameScores& frame : log_.frames)
      Append("    <frame frameNum=\"", frame.frame, "\"", Attributes(Values(frame)), " />\n");
    Append("  </frames>\n  <pooled_metrics>\n");
    for (size_t i = 0; i < log_.summary.pooled.size(); ++i)
      Append("    <metric name=\"", XmlText(log_.terms.columns[i]), "\"",
             Attributes(PooledValues(i)), " />\n");
    Append("  </pooled_metrics>\n  <aggregate_metrics", Attributes(Aggregates()), " />\n",
           XmlElement("vmafd", log_.details, 1), "</VMAF>\n");
  }

  void WriteCsv() {
    Append("Frame,");
    for (const std::string& name : names_) Append(name, ",");
    for (const FrameScores& frame : log_.frames) {
      Append("\n", frame.frame, ",");
      for (const double value : frame.values) Append(Number(value), ",");
    }
    Append("\n");
  }

  void WriteSub() {
    for (const FrameScores& frame : log_.frames) {
      Append("{", frame.frame, "}{", frame.frame + 1, "}frame: ", frame.frame, "|");
      for (const auto& [name, value] : Values(frame)) Append(name, ": ", value, "|");
      Append("\n");
    }
  }

  // Escapes a score's name for the log's format.
  std::string Name(const std::string& name) const {
    if (style_.format == LogFormat::kJson) return Serialize(name);
    if (style_.format == LogFormat::kXml) return XmlNames({&name, 1})[0];
    if (style_.format == LogFormat::kSub)
      return absl::StrReplaceAll(name, {{"|", "_"}, {"\n", "_"}, {"\r", "_"}});
    return CsvCell(name);
  }

  std::string Number(double value) const {
    if (style_.format == LogFormat::kJson && !std::isfinite(value)) return "null";
    return FormatScore(value, style_.digits);
  }

  std::string Rate() const { return absl::StrFormat("%.2f", log_.frames_per_second); }

  std::vector<Field> Values(const FrameScores& frame) const {
    std::vector<Field> fields(frame.values.size());
    for (size_t i = 0; i < fields.size(); ++i) fields[i] = {names_[i], Number(frame.values[i])};
    return fields;
  }

  std::vector<Field> PooledValues(size_t column) const {
    const Pooled& pooled = log_.summary.pooled[column];
    return {{Name("min"), Number(pooled.min)},
            {Name("max"), Number(pooled.max)},
            {Name("mean"), Number(pooled.mean)},
            {Name("harmonic_mean"), Number(pooled.harmonic_mean)}};
  }

  // libvmaf has no counts, so they are among the details.
  std::vector<Field> Aggregates() const {
    std::vector<Field> fields;
    for (size_t i = 0; i < log_.summary.aggregates.size(); ++i) {
      const Aggregate& aggregate = log_.terms.aggregates[i];
      if (aggregate.peak != 0)
        fields.emplace_back(Name(aggregate.name), Number(log_.summary.aggregates[i]));
    }
    return fields;
  }

  const Log& log_;
  const LogStyle style_;
  const TextSink sink_;
  // The columns' names, escaped.
  std::vector<std::string> names_;
  // Text that has not gone to the sink yet.
  std::string piece_;
};

}  // namespace

void WriteLog(const Log& log, const LogStyle& style, TextSink sink) {
  LogWriter(log, style, sink).Write();
}

}  // namespace vmafd
