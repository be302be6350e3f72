#include "client/report/report_files.h"

#include <filesystem>
#include <string>
#include <system_error>

#include "absl/strings/str_format.h"
#include "base/limits.h"
#include "base/status.h"
#include "client/report/details.h"
#include "client/report/log_writer.h"
#include "client/report/output_file.h"
#include "client/report/page.h"
#include "client/report/png.h"
#include "nlohmann/json.hpp"

namespace vmafd {
namespace {

absl::Status WriteLogFile(const JobResult& result, int rendition, const ReportOptions& options) {
  const RenditionResult& own = result.renditions[rendition];
  const ReportJson details = Details(result, rendition, options);
  const Log log = {result.acceptance.renditions[rendition], own.frames, own.summary, details,
                   own.summary.frames / result.seconds};
  return WriteWhole(options.logs[rendition],
                    [&](TextSink sink) { WriteLog(log, options.log_style, sink); });
}

absl::Status WritePictures(const JobResult& result, int rendition, const std::string& folder) {
  for (const WorstFrame& worst : result.renditions[rendition].worst) {
    const std::string stem = absl::StrFormat(
        "%s/%sframe%06d_", folder,
        result.renditions.size() > 1 ? absl::StrCat("rendition", rendition + 1, "_") : "",
        worst.reference.index);
    VMAFD_RETURN_IF_ERROR(WriteWhole(stem + "reference.png",
                                     ToPng(result.inputs[0], worst.reference.picture, kMaxSide)));
    VMAFD_RETURN_IF_ERROR(
        WriteWhole(stem + "distorted.png",
                   ToPng(result.inputs[rendition + 1], worst.distorted.picture, kMaxSide)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status PrepareReportFiles(const ReportOptions& options,
                                std::span<const InputOptions> inputs) {
  if (!options.logs.empty() && options.logs.size() + 1 != inputs.size())
    return Invalid("there must be one log for each distorted input, or none");
  for (const std::string& file : options.Files()) {
    VMAFD_RETURN_IF_ERROR(CheckWritable(file));
    for (const InputOptions& input : inputs) {
      if (IsSameFile(file, input.path)) return Invalid("the log ", file, " would replace an input");
    }
  }
  const std::string& folder = options.worst_folder;
  if (folder.empty()) return absl::OkStatus();
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  return error ? absl::ErrnoToStatus(error.value(), "cannot make the folder " + folder)
               : CheckWritable(folder + "/frame.png");
}

absl::Status WriteReportFiles(const JobResult& result, const ReportOptions& options) {
  absl::Status status;
  for (int r = 0; r < std::ssize(result.renditions); ++r) {
    if (!options.logs.empty()) status.Update(WriteLogFile(result, r, options));
    if (!options.worst_folder.empty())
      status.Update(WritePictures(result, r, options.worst_folder));
  }
  if (!options.html.empty()) {
    status.Update(
        WriteWhole(options.html, [&](TextSink sink) { WritePage(result, options, sink); }));
  }
  return status;
}

}  // namespace vmafd
