#include "client/cli/output/log_writer.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "base/version.h"
#include "client/cli/output/markup.h"
#include "nlohmann/json.hpp"

namespace vmafd {
namespace {

// A name that is ready for the log, and its value.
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

// Plain members become attributes, and each item of a list becomes an element.
std::string XmlElement(const std::string& name, const nlohmann::ordered_json& value, int depth) {
  const auto text = [](const nlohmann::ordered_json& plain) {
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
  std::vector<Field> fields;
  for (const auto& member : value.items()) {
    if (member.value().is_structured()) {
      children += XmlElement(XmlName(member.key()), member.value(), depth + 1);
    } else if (!member.value().is_null()) {
      fields.emplace_back(XmlName(member.key()), text(member.value()));
    }
  }
  return absl::StrCat(
      indent, "<", name, Attributes(fields),
      children.empty() ? " />\n" : absl::StrCat(">\n", children, indent, "</", name, ">\n"));
}

class Writer {
 public:
  Writer(const Log& log, const LogStyle& style) : log_(log), style_(style) {
    for (const std::string& column : log.terms.columns) names_.push_back(Name(column));
  }

  std::string Json() const {
    std::string frames = "[";
    for (const FrameScores& frame : log_.frames) {
      absl::StrAppend(&frames, frames.size() > 1 ? ",\n    " : "\n    ",
                      JsonObject({{Name("frameNum"), absl::StrCat(frame.frame)},
                                  {Name("metrics"), JsonObject(Values(frame), 3)}},
                                 2));
    }
    std::vector<Field> pooled(log_.summary.pooled.size());
    for (size_t i = 0; i < pooled.size(); ++i)
      pooled[i] = {names_[i], JsonObject(PooledValues(i), 2)};
    const std::string details =
        log_.details.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
    return JsonObject({{Name("version"), JsonString(kVersion)},
                       {Name("fps"), std::isfinite(log_.frames_per_second) ? Rate() : "null"},
                       {Name("frames"), frames + "\n  ]"},
                       {Name("pooled_metrics"), JsonObject(pooled, 1)},
                       {Name("aggregate_metrics"), JsonObject(Aggregates(), 1)},
                       {Name("vmafd"), absl::StrReplaceAll(details, {{"\n", "\n  "}})}},
                      0) +
           "\n";
  }

  std::string Xml() const {
    const Size size = log_.terms.scored_format.size;
    std::string out = absl::StrCat("<VMAF version=\"", kVersion, "\">\n  <params qualityWidth=\"",
                                   size.width, "\" qualityHeight=\"", size.height,
                                   "\" />\n  <fyi fps=\"", Rate(), "\" />\n  <frames>\n");
    for (const FrameScores& frame : log_.frames)
      absl::StrAppend(&out, "    <frame frameNum=\"", frame.frame, "\"", Attributes(Values(frame)),
                      " />\n");
    out += "  </frames>\n  <pooled_metrics>\n";
    for (size_t i = 0; i < log_.summary.pooled.size(); ++i)
      absl::StrAppend(&out, "    <metric name=\"", XmlText(log_.terms.columns[i]), "\"",
                      Attributes(PooledValues(i)), " />\n");
    return absl::StrCat(out, "  </pooled_metrics>\n  <aggregate_metrics", Attributes(Aggregates()),
                        " />\n", XmlElement("vmafd", log_.details, 1), "</VMAF>\n");
  }

  std::string Csv() const {
    std::string out = "Frame,";
    for (const std::string& name : names_) absl::StrAppend(&out, name, ",");
    for (const FrameScores& frame : log_.frames) {
      absl::StrAppend(&out, "\n", frame.frame, ",");
      for (const double value : frame.values) absl::StrAppend(&out, Number(value), ",");
    }
    return out + "\n";
  }

  std::string Sub() const {
    std::string out;
    for (const FrameScores& frame : log_.frames) {
      absl::StrAppend(&out, "{", frame.frame, "}{", frame.frame + 1, "}frame: ", frame.frame, "|");
      for (const auto& [name, value] : Values(frame)) absl::StrAppend(&out, name, ": ", value, "|");
      out += '\n';
    }
    return out;
  }

 private:
  std::string Name(const std::string& name) const {
    if (style_.format == LogFormat::kJson) return JsonString(name);
    if (style_.format == LogFormat::kXml) return XmlName(name);
    if (style_.format == LogFormat::kSub)
      return absl::StrReplaceAll(name, {{"|", "_"}, {"\n", "_"}, {"\r", "_"}});
    return name.find_first_of(",\"\r\n") == std::string::npos
               ? name
               : "\"" + absl::StrReplaceAll(name, {{"\"", "\"\""}}) + "\"";
  }

  std::string Number(double value) const {
    return (style_.format == LogFormat::kJson ? JsonScore : FormatScore)(value, style_.digits);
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
  std::vector<std::string> names_;
};

}  // namespace

std::string FormatLog(const Log& log, const LogStyle& style) {
  constexpr std::array kWriters = {&Writer::Xml, &Writer::Json, &Writer::Csv, &Writer::Sub};
  return (Writer(log, style).*kWriters[static_cast<int>(style.format)])();
}

}  // namespace vmafd
