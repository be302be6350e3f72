#include "client/cli/output/line_writer.h"

#include <fcntl.h>

#include "absl/strings/str_cat.h"
#include "client/cli/output/markup.h"
#include "client/cli/output/output_file.h"
#include "client/cli/output/statistics.h"

namespace vmafd {
namespace {

// `value(i)` goes with the name at i.
template <typename Value>
std::string Object(const std::vector<std::string>& names, Value value) {
  std::string out = "{";
  for (size_t i = 0; i < names.size(); ++i)
    absl::StrAppend(&out, i > 0 ? "," : "", names[i], ":", value(i));
  return out + "}";
}

std::string Object(const Statistics& statistics, int digits) {
  std::vector<std::string> names;
  for (const auto& [name, value] : statistics) names.push_back("\"" + name + "\"");
  return Object(names, [&](size_t i) { return JsonScore(statistics[i].second, digits); });
}

}  // namespace

LineWriter::LineWriter(const CommandLine& command, const Acceptance& acceptance)
    : command_(command), windows_(acceptance.renditions.size()) {
  const std::string& path = command.reporting.lines;
  if (path.empty()) return;
  file_ = UniqueFd(IsStandardOutput(path)
                       ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                       : open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file_.valid()) status_ = absl::ErrnoToStatus(errno, "cannot write " + path);
  for (const RenditionTerms& terms : acceptance.renditions) {
    std::ranges::transform(terms.columns, std::back_inserter(names_.emplace_back()), JsonString);
  }
}

void LineWriter::OnFrame(const FrameScores& scores, double time) {
  if (!file_.valid()) return;
  Write("frame", scores.rendition,
        absl::StrCat("\"frame\":", scores.frame, ",\"time\":", JsonScore(time, 0),
                     ",\"metrics\":", Object(names_[scores.rendition], [&](size_t i) {
                       return JsonScore(scores.values[i], command_.log.digits);
                     })));
  if (command_.reporting.window == 0) return;
  windows_[scores.rendition].push_back(scores);
  if (std::ssize(windows_[scores.rendition]) == command_.reporting.window)
    CloseWindow(scores.rendition);
}

void LineWriter::OnWarning(int rendition, const std::string& text) {
  if (file_.valid()) Write("warning", rendition, "\"text\":" + JsonString(text));
}

void LineWriter::OnEnd(int rendition, const RenditionResult& result) {
  if (!file_.valid()) return;
  CloseWindow(rendition);
  const auto pooled = [&](size_t i) {
    const auto [min, max, mean, harmonic_mean] = result.summary.pooled[i];
    return Object({{"mean", mean}, {"harmonic_mean", harmonic_mean}, {"min", min}, {"max", max}},
                  command_.log.digits);
  };
  Write("summary", rendition,
        absl::StrCat("\"complete\":", result.complete ? "true" : "false",
                     ",\"frames\":", result.summary.frames, ",\"metrics\":",
                     result.summary.frames > 0 ? Object(names_[rendition], pooled) : "{}"));
}

void LineWriter::CloseWindow(int rendition) {
  const std::vector<FrameScores> frames = std::exchange(windows_[rendition], {});
  if (frames.empty()) return;
  const auto pooled = [&](size_t i) {
    return Object(Describe(frames, i, {}, command_.reporting.percentiles), command_.log.digits);
  };
  Write("window", rendition,
        absl::StrCat("\"first\":", frames.front().frame, ",\"last\":", frames.back().frame,
                     ",\"metrics\":", Object(names_[rendition], pooled)));
}

void LineWriter::Write(const char* type, int rendition, const std::string& members) {
  if (!status_.ok() || WriteAll(file_.get(), absl::StrCat("{\"type\":\"", type, "\",\"rendition\":",
                                                          rendition, ",", members, "}\n")))
    return;
  status_ = absl::ErrnoToStatus(errno, "cannot write " + command_.reporting.lines);
}

}  // namespace vmafd
