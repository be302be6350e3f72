#include "client/cli/log_writer.h"

#include <array>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/version.h"

namespace vmafd {
namespace {

using Field = std::pair<std::string, std::string>;

std::string JsonString(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    if (static_cast<unsigned char>(c) < 0x20) {
      absl::StrAppendFormat(&out, "\\u%04x", c);
    } else {
      if (c == '"' || c == '\\') out += '\\';
      out += c;
    }
  }
  return out + '"';
}

std::string XmlText(std::string_view text) {
  return absl::StrReplaceAll(text,
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

class Writer {
 public:
  Writer(const Log& log, const LogStyle& style)
      : log_(log), terms_(log.acceptance.renditions[log.rendition]), style_(style) {}

  std::string Json() const {
    const auto object = [](const std::vector<Field>& fields, int depth) {
      std::string out = "{";
      for (const auto& [name, value] : fields) {
        absl::StrAppend(&out, out.size() > 1 ? ",\n" : "\n", std::string(2 * depth + 2, ' '),
                        JsonString(name), ": ", value);
      }
      return absl::StrCat(out, "\n", std::string(2 * depth, ' '), "}");
    };
    const auto list = [](const std::vector<std::string>& texts) {
      return "[" +
             absl::StrJoin(
                 texts, ", ",
                 [](std::string* out, const std::string& text) { *out += JsonString(text); }) +
             "]";
    };
    std::string frames = "[";
    for (const FrameScores& frame : log_.frames) {
      absl::StrAppend(
          &frames, frames.size() > 1 ? ",\n    " : "\n    ",
          object({{"frameNum", absl::StrCat(frame.frame)}, {"metrics", object(Values(frame), 3)}},
                 2));
    }
    std::vector<Field> pooled;
    pooled.reserve(log_.summary.pooled.size());
    for (size_t i = 0; i < log_.summary.pooled.size(); ++i)
      pooled.emplace_back(terms_.columns[i], object(PooledValues(i), 2));
    std::vector<Field> origin = Origin();
    for (Field& field : origin) field.second = JsonString(field.second);
    origin.insert(origin.end(), {{"counts", object(Aggregates(/*counts=*/true), 2)},
                                 {"conversions", list(terms_.conversions)},
                                 {"warnings", list(log_.warnings)}});
    return object({{"version", JsonString(kVersion)},
                   {"fps", std::isfinite(log_.frames_per_second) ? Rate() : "null"},
                   {"frames", frames + "\n  ]"},
                   {"pooled_metrics", object(pooled, 1)},
                   {"aggregate_metrics", object(Aggregates(/*counts=*/false), 1)},
                   {"vmafd", object(origin, 1)}},
                  0) +
           "\n";
  }

  std::string Xml() const {
    const auto attributes = [](const std::vector<Field>& fields) {
      std::string out;
      for (const auto& [name, value] : fields)
        absl::StrAppend(&out, " ", XmlText(name), "=\"", XmlText(value), "\"");
      return out;
    };
    std::string out = absl::StrFormat(
        "<VMAF version=\"%s\">\n  <params qualityWidth=\"%d\" qualityHeight=\"%d\" />\n  <fyi "
        "fps=\"%s\" />\n  <frames>\n",
        kVersion, terms_.scored_format.size.width, terms_.scored_format.size.height, Rate());
    for (const FrameScores& frame : log_.frames) {
      absl::StrAppend(&out, "    <frame frameNum=\"", frame.frame, "\"", attributes(Values(frame)),
                      " />\n");
    }
    out += "  </frames>\n  <pooled_metrics>\n";
    for (size_t i = 0; i < log_.summary.pooled.size(); ++i) {
      absl::StrAppend(&out, "    <metric name=\"", XmlText(terms_.columns[i]), "\"",
                      attributes(PooledValues(i)), " />\n");
    }
    absl::StrAppend(&out, "  </pooled_metrics>\n  <aggregate_metrics",
                    attributes(Aggregates(/*counts=*/false)), " />\n  <vmafd", attributes(Origin()),
                    ">\n");
    for (const auto& [name, count] : Aggregates(/*counts=*/true))
      absl::StrAppend(&out, "    <count name=\"", XmlText(name), "\">", count, "</count>\n");
    for (const std::string& text : terms_.conversions)
      absl::StrAppend(&out, "    <conversion>", XmlText(text), "</conversion>\n");
    for (const std::string& text : log_.warnings)
      absl::StrAppend(&out, "    <warning>", XmlText(text), "</warning>\n");
    return out + "  </vmafd>\n</VMAF>\n";
  }

  std::string Csv() const {
    std::string out = "Frame,";
    for (const std::string& name : terms_.columns) {
      const bool plain = name.find_first_of(",\"\r\n") == std::string::npos;
      absl::StrAppend(
          &out, plain ? name : "\"" + absl::StrReplaceAll(name, {{"\"", "\"\""}}) + "\"", ",");
    }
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
  std::string Number(double value) const {
    return style_.format == LogFormat::kJson && !std::isfinite(value)
               ? "null"
               : FormatScore(value, style_.digits);
  }

  std::string Rate() const { return absl::StrFormat("%.2f", log_.frames_per_second); }

  std::vector<Field> Values(const FrameScores& frame) const {
    std::vector<Field> fields;
    fields.reserve(frame.values.size());
    for (size_t i = 0; i < frame.values.size(); ++i)
      fields.emplace_back(terms_.columns[i], Number(frame.values[i]));
    return fields;
  }

  std::vector<Field> PooledValues(size_t column) const {
    const Pooled& pooled = log_.summary.pooled[column];
    return {{"min", Number(pooled.min)},
            {"max", Number(pooled.max)},
            {"mean", Number(pooled.mean)},
            {"harmonic_mean", Number(pooled.harmonic_mean)}};
  }

  // libvmaf has no counts, so they stand apart.
  std::vector<Field> Aggregates(bool counts) const {
    std::vector<Field> fields;
    for (size_t i = 0; i < log_.summary.aggregates.size(); ++i) {
      if ((terms_.aggregates[i].peak == 0) != counts) continue;
      const double value = log_.summary.aggregates[i];
      fields.emplace_back(terms_.aggregates[i].name,
                          counts ? absl::StrCat(static_cast<int64_t>(value)) : Number(value));
    }
    return fields;
  }

  std::vector<Field> Origin() const {
    return {{"backend", BackendName(log_.acceptance.backend)},
            {"device", log_.acceptance.device},
            {"fingerprint", log_.acceptance.fingerprint},
            {"scored_format", ToString(terms_.scored_format)}};
  }

  const Log& log_;
  const RenditionTerms& terms_;
  const LogStyle style_;
};

}  // namespace

std::string FormatScore(double value, int digits) {
  if (digits > 0) return absl::StrFormat("%.*g", digits, value);
  // libvmaf prints more of a value whose fraction six decimals would show as 0.
  double fraction = std::isfinite(value) ? std::abs(value) - std::floor(std::abs(value)) : 0;
  int zeros = 0;
  for (; fraction != 0 && fraction < 1; ++zeros) fraction *= 10;
  return absl::StrFormat("%.*f", zeros > 6 ? 16 : 6, value);
}

std::string FormatLog(const Log& log, const LogStyle& style) {
  constexpr std::array kWriters = {&Writer::Xml, &Writer::Json, &Writer::Csv, &Writer::Sub};
  return (Writer(log, style).*kWriters[static_cast<int>(style.format)])();
}

}  // namespace vmafd
