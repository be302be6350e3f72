#include "client/cli/output/publish.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "absl/strings/str_format.h"
#include "base/limits.h"
#include "base/status.h"
#include "client/cli/output/details.h"
#include "client/cli/output/markup.h"
#include "client/cli/output/output_file.h"
#include "client/cli/output/page.h"
#include "client/cli/output/png.h"
#include "client/cli/output/statistics.h"
#include "nlohmann/json.hpp"

namespace vmafd {
namespace {

std::string Clock(double seconds) {
  const int64_t milliseconds = std::llround(std::max(seconds, 0.0) * 1000);
  return absl::StrFormat("%d:%02d:%02d.%03d", milliseconds / 3600000, milliseconds / 60000 % 60,
                         milliseconds / 1000 % 60, milliseconds % 1000);
}

std::string Printed(const Result& result, int rendition) {
  const RenditionResult& own = result.renditions[rendition];
  const std::vector<std::string>& columns = result.acceptance.renditions[rendition].columns;
  const Reporting& reporting = result.command.reporting;
  const int digits = result.command.log.digits;
  const std::string lead =
      result.renditions.size() > 1 ? result.pairing.inputs[rendition + 1].name() + ": " : "";
  std::string text;
  if (own.summary.frames == 0) return text;
  for (const size_t column : own.headline) {
    absl::StrAppend(
        &text, lead, columns[column], ": ", FormatScore(own.summary.pooled[column].mean, digits),
        own.complete ? "" : absl::StrCat(" (incomplete: ", own.summary.frames, " frames)"), "\n");
    for (size_t i = 0; reporting.prints_statistics && i <= reporting.ranges.size(); ++i) {
      const FrameRange range = i == 0 ? FrameRange() : reporting.ranges[i - 1];
      const Statistics statistics = Describe(own.frames, column, range, reporting.percentiles);
      absl::StrAppend(&text, "  ", i == 0 ? "all frames" : "frames " + ToString(range),
                      statistics.empty() ? ": none" : ":");
      for (const auto& [name, value] : statistics)
        absl::StrAppend(&text, " ", name, "=", FormatScore(value, digits));
      text += '\n';
    }
  }
  for (const auto& [frame, value, reference, distorted] : own.worst) {
    absl::StrAppend(&text, "  worst ", columns[own.ranking], ": ", FormatScore(value, digits),
                    " at frame ", reference.source_frame,
                    distorted.source_frame != reference.source_frame
                        ? absl::StrCat(" (distorted frame ", distorted.source_frame, ")")
                        : "",
                    reference.time ? ", " + Clock(*reference.time) : "", "\n");
  }
  return text;
}

absl::Status WriteImages(const Result& result, int rendition) {
  for (const WorstFrame& worst : result.renditions[rendition].worst) {
    const std::string stem = absl::StrFormat(
        "%s/%sframe%06d_", result.command.reporting.worst_folder,
        result.renditions.size() > 1 ? absl::StrCat("rendition", rendition + 1, "_") : "",
        worst.reference.source_frame);
    VMAFD_RETURN_IF_ERROR(
        WriteWhole(stem + "reference.png",
                   ToPng(result.pairing.inputs[0], worst.reference.picture, kMaxSide)));
    VMAFD_RETURN_IF_ERROR(
        WriteWhole(stem + "distorted.png",
                   ToPng(result.pairing.inputs[rendition + 1], worst.distorted.picture, kMaxSide)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckDestinations(const CommandLine& command) {
  const std::vector<std::string> files = command.OutputFiles();
  for (const std::string& file : files) {
    VMAFD_RETURN_IF_ERROR(CheckWritable(file));
    for (const InputArgument& input : command.inputs) {
      if (IsSameFile(file, input.path)) return Invalid("the log ", file, " would replace an input");
    }
  }
  const std::string& folder = command.reporting.worst_folder;
  if (folder.empty()) return absl::OkStatus();
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  return error ? absl::ErrnoToStatus(error.value(), "cannot make the folder " + folder)
               : CheckWritable(folder + "/frame.png");
}

absl::Status Publish(const Result& result) {
  const CommandLine& command = result.command;
  const int out =
      std::ranges::any_of(command.OutputFiles(), IsStandardOutput) ? STDERR_FILENO : STDOUT_FILENO;
  absl::Status status;
  for (int r = 0; r < std::ssize(result.renditions); ++r) {
    const RenditionResult& own = result.renditions[r];
    if ((!command.quiet || command.outputs.empty()) && !WriteAll(out, Printed(result, r)))
      status.Update(absl::ErrnoToStatus(errno, "cannot print the scores"));
    if (!command.outputs.empty()) {
      status.Update(WriteWhole(command.outputs[r],
                               FormatLog({result.acceptance.renditions[r], own.frames, own.summary,
                                          Details(result, r), own.summary.frames / result.seconds},
                                         command.log)));
    }
    if (!command.reporting.worst_folder.empty()) status.Update(WriteImages(result, r));
  }
  if (!command.reporting.html.empty())
    status.Update(WriteWhole(command.reporting.html, FormatPage(result)));
  return status;
}

}  // namespace vmafd
