#include "client/report/report_files.h"

#include <unistd.h>

#include <filesystem>
#include <future>
#include <optional>
#include <system_error>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "base/limits.h"
#include "base/status.h"
#include "client/report/details.h"
#include "client/report/junit.h"
#include "client/report/log_writer.h"
#include "client/report/page.h"
#include "client/report/png.h"
#include "client/report/table.h"
#include "engine/scores/model_store.h"
#include "nlohmann/json.hpp"

namespace vmafd {
namespace {

void AddFailure(absl::Status& all, const absl::Status& one) {
  if (one.ok() || one == all) return;
  all = all.ok() ? one : absl::Status(all.code(), absl::StrCat(all.message(), "; ", one.message()));
}

Delivery DeliveryOf(const std::string& path, const OutputOptions& output,
                    const std::function<void(TextSink)>& write) {
  return {path, [=] { return WriteWhole(path, write, output); }};
}

std::string StemOf(const std::string& folder, size_t number, const SourceFrame& reference) {
  return absl::StrFormat("%s/%sframe%06d_", folder,
                         number > 0 ? absl::StrCat("rendition", number, "_") : "", reference.index);
}

}  // namespace

absl::Status DeliverAll(const std::vector<Delivery>& deliveries) {
  std::map<std::optional<FileIdentity>, std::vector<const Delivery*>> queues;
  for (const Delivery& delivery : deliveries)
    queues[IdentityOfOutput(delivery.path)].push_back(&delivery);
  std::vector<std::future<absl::Status>> running;
  running.reserve(queues.size());
  for (const auto& entry : queues) {
    running.push_back(std::async(std::launch::async, [&queue = entry.second] {
      absl::Status status;
      for (const Delivery* delivery : queue) AddFailure(status, delivery->write());
      return status;
    }));
  }
  absl::Status status;
  for (std::future<absl::Status>& one : running) AddFailure(status, one.get());
  return status;
}

absl::Status ReportFiles::Claim(const std::string& path) {
  VMAFD_RETURN_IF_ERROR(CheckUnused(path));
  VMAFD_RETURN_IF_ERROR(CheckWritable(path));
  if (const std::optional<FileIdentity> identity = IdentityOf(path); identity && !IsStream(path))
    uses_.emplace(*identity, "another result, " + path);
  return absl::OkStatus();
}

absl::StatusOr<ReportFiles> ReportFiles::Prepare(const ReportOptions& options,
                                                 const JobOptions& job,
                                                 std::span<const std::string> also_read) {
  ReportFiles files(options);
  files.NoteFilesRead(job, also_read);
  for (const std::string& path : options.Files()) VMAFD_RETURN_IF_ERROR(files.Claim(path));
  for (const std::string& folder : {options.worst_folder, options.map_folder}) {
    if (folder.empty()) continue;
    VMAFD_RETURN_IF_ERROR(files.CheckUnused(folder));
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error) return absl::ErrnoToStatus(error.value(), "cannot make the folder " + folder);
    VMAFD_RETURN_IF_ERROR(CheckWritable(folder + "/frame.png"));
  }
  return files;
}

void ReportFiles::NoteFilesRead(const JobOptions& job, std::span<const std::string> also_read) {
  const auto note = [this](const std::string& path, const char* use) {
    // A terminal or a socket can be read and written at once.
    std::error_code missing;
    const std::filesystem::file_status file = std::filesystem::status(path, missing);
    if (const std::optional<FileIdentity> identity = IdentityOf(path);
        identity && (is_regular_file(file) || is_fifo(file) || is_block_file(file)))
      uses_.emplace(*identity, absl::StrCat(use, ", ", path));
  };
  for (const InputOptions& input : job.inputs)
    note(input.path == "-" ? "/dev/stdin" : input.path, "an input");
  for (const std::string& path : also_read) note(path, "an input");
  for (const std::string& path : job.model_paths) note(path, "a model");
  for (const std::string& folder : ModelStore::StandardFolders(job.scorer.model_dir)) {
    for (const ModelRequest& model : job.request.models)
      note(absl::StrCat(folder, "/", model.version, ".json"), "a model");
  }
  const RemoteOptions& remote = job.scorer.remote;
  for (const std::string& path :
       {remote.ca_file, remote.cert_file, remote.key_file, remote.token_file})
    note(path, "a credential");
}

absl::Status ReportFiles::CheckUnused(const std::string& path) const {
  const std::optional<FileIdentity> identity = IdentityOfOutput(path);
  const auto use = identity ? uses_.find(*identity) : uses_.end();
  if (use == uses_.end()) return absl::OkStatus();
  return Invalid("writing ", path, " would replace ", use->second);
}

std::vector<Delivery> ReportFiles::DeliveriesOfRendition(const JobResult& result, int rendition,
                                                         const RenditionFiles& own,
                                                         const OutputOptions& output) const {
  std::vector<Delivery> deliveries;
  if (!own.log.empty())
    deliveries.push_back(
        {own.log, [=, this, &result] { return WriteLogFile(result, rendition, own.log, output); }});
  // A picture has no way to say that worse ones may have followed.
  if (!options_.worst_folder.empty() && !output.goes_beside) {
    deliveries.push_back({options_.worst_folder, [=, this, &result] {
                            return WritePictures(result, rendition, own.number, output);
                          }});
  }
  if (!options_.map_folder.empty()) {
    deliveries.push_back({options_.map_folder, [=, this, &result] {
                            return WriteMaps(result.renditions[rendition], own.number, output);
                          }});
  }
  return deliveries;
}

std::vector<Delivery> ReportFiles::DeliveriesOfRows(std::span<const Row> rows, const Curves& curves,
                                                    const Strictness& strictness,
                                                    const OutputOptions& output) const {
  std::vector<Delivery> deliveries = DeliveryOfJunit(rows, strictness, output);
  for (const std::string& path : options_.tables) {
    deliveries.push_back(
        DeliveryOf(path, output, [=, digits = options_.log_style.digits, &curves](TextSink sink) {
          IsJsonTable(path) ? WriteJsonTable(rows, curves, digits, sink)
                            : WriteCsvTable(rows, digits, sink);
        }));
  }
  if (!options_.html.empty())
    deliveries.push_back(DeliveryOf(
        options_.html, output, [=, &curves](TextSink sink) { WritePage(rows, curves, sink); }));
  return deliveries;
}

std::vector<Delivery> ReportFiles::DeliveryOfJunit(std::span<const Row> rows,
                                                   const Strictness& strictness,
                                                   OutputOptions output) const {
  if (options_.junit.empty()) return {};
  output.goes_beside = false;
  return {DeliveryOf(options_.junit, output,
                     [=, &strictness](TextSink sink) { WriteJunit(rows, strictness, sink); })};
}

absl::Status ReportFiles::WriteLogFile(const JobResult& result, int rendition,
                                       const std::string& path, const OutputOptions& output) const {
  const RenditionResult& own = result.renditions[rendition];
  const ReportJson details = Details(result, rendition, options_);
  const Log log = {result.acceptance.renditions[rendition], own.frames, own.summary, details,
                   own.summary.frames / result.seconds};
  return WriteWhole(path, [&](TextSink sink) { WriteLog(log, options_.log_style, sink); }, output);
}

absl::Status ReportFiles::WritePng(const std::string& path, const std::string& png,
                                   const OutputOptions& output) const {
  VMAFD_RETURN_IF_ERROR(CheckUnused(path));
  return WriteWhole(path, [&](TextSink sink) { sink(png); }, output);
}

absl::Status ReportFiles::WritePictures(const JobResult& result, int rendition, size_t number,
                                        const OutputOptions& output) const {
  const auto write = [&](const std::string& path, int input, const PictureBytes& picture) {
    if (picture == nullptr) return absl::OkStatus();
    return WritePng(path, ToPng(result.inputs[input], picture, kMaxSide), output);
  };
  for (const WorstFrame& worst : result.renditions[rendition].worst) {
    const std::string stem = StemOf(options_.worst_folder, number, worst.reference);
    VMAFD_RETURN_IF_ERROR(write(stem + "reference.png", 0, worst.reference.picture));
    VMAFD_RETURN_IF_ERROR(write(stem + "distorted.png", rendition + 1, worst.distorted.picture));
  }
  return absl::OkStatus();
}

absl::Status ReportFiles::WriteMaps(const RenditionResult& result, size_t number,
                                    const OutputOptions& output) const {
  for (const MappedFrame& frame : result.mapped) {
    const std::string stem = StemOf(options_.map_folder, number, frame.reference);
    for (const MapPicture& map : frame.maps) {
      // The name has come from a daemon.
      const std::string name = absl::StrReplaceAll(map.name, {{"/", "_"}});
      VMAFD_RETURN_IF_ERROR(WritePng(stem + name + ".png", ToPng(map, kMaxSide), output));
    }
  }
  return absl::OkStatus();
}

}  // namespace vmafd
