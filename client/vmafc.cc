// vmafc: scores distorted video against its reference, on a daemon or in this process.

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>

#include "absl/log/initialize.h"
#include "absl/strings/str_replace.h"
#include "base/limits.h"
#include "base/status.h"
#include "base/text.h"
#include "base/version.h"
#include "client/cli/command_line.h"
#include "client/cli/output/collector.h"
#include "client/cli/output/publish.h"
#include "client/cli/output/terminal.h"
#include "client/cli/pairing.h"
#include "client/in_process/in_process.h"
#include "client/remote.h"

namespace vmafd {
namespace {

// All but the second are libvmaf's exit statuses.
constexpr int kUsageError = 1;
constexpr int kWarned = 2;
constexpr int kMissingFrames = 234;
constexpr int kFailure = 255;

class Job {
 public:
  explicit Job(CommandLine command)
      : command_(std::move(command)),
        notes_(command_.inputs.size(),
               !command_.reporting.html.empty() || !command_.reporting.worst_folder.empty()) {}

  absl::Status Run() {
    VMAFD_RETURN_IF_ERROR(CheckDestinations(command_));
    VMAFD_RETURN_IF_ERROR(ReadModels());
    VMAFD_ASSIGN_OR_RETURN(pairing_, OpenInputs(command_, stop_.get_token()));
    VMAFD_RETURN_IF_ERROR(OpenStream());
    VMAFD_RETURN_IF_ERROR(
        collector_.emplace(command_, pairing_, stream_->acceptance(), notes_).Start());
    const auto start = std::chrono::steady_clock::now();
    VMAFD_ASSIGN_OR_RETURN(const FedResult fed, Score());
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    absl::Status status = collector_->Finish(fed, Watch::signal() != 0);
    const std::vector<RenditionResult>& results = collector_->results();
    if (std::ranges::none_of(
            results, [](const RenditionResult& result) { return result.summary.frames > 0; })) {
      status.Update(
          absl::DataLossError("the clip has no frames in the range that is to be reported"));
      return status;
    }
    const absl::Status published =
        Publish({command_, pairing_, stream_->acceptance(), fed.inputs, results, elapsed.count()});
    return published.ok() ? status : published;
  }

  bool warned() const {
    return std::ranges::any_of(collector_->results(), [](const RenditionResult& result) {
      return !result.remarks.warnings.empty();
    });
  }

  // The engine knows the inputs by their numbers alone.
  std::string WithNames(std::string_view message) const {
    std::vector<std::pair<std::string, std::string>> names;
    names.reserve(pairing_.inputs.size());
    for (int i = 0; i < std::ssize(pairing_.inputs); ++i)
      names.emplace_back("of " + InputName(i) + ":",
                         absl::StrCat("of ", InputName(i), " (", pairing_.inputs[i].name(), "):"));
    return absl::StrReplaceAll(message, names);
  }

 private:
  // A daemon never opens a client's path, so files are read here.
  absl::Status ReadModels() {
    for (size_t i = 0; i < command_.request.models.size(); ++i) {
      ModelRequest& model = command_.request.models[i];
      const std::string& path = command_.model_paths[i];
      if (!path.empty()) {
        VMAFD_ASSIGN_OR_RETURN(model.json, ReadFile(path, kMaxModelBytes));
        if (model.json.empty()) return Invalid("the model file ", path, " is empty");
      } else if (!command_.server.empty() && !command_.model_dir.empty()) {
        absl::StatusOr<std::string> text =
            ReadFile(command_.model_dir + "/" + model.version + ".json", kMaxModelBytes);
        if (!absl::IsNotFound(text.status())) {
          VMAFD_ASSIGN_OR_RETURN(model.json, std::move(text));
        }
      }
    }
    return absl::OkStatus();
  }

  absl::Status OpenStream() {
    if (command_.server.empty()) {
      VMAFD_ASSIGN_OR_RETURN(
          client_, OpenInProcess({pairing_.request.required_backend, command_.gpu, command_.threads,
                                  command_.model_dir, command_.quiet ? nullptr : Tell}));
    } else {
      if (!command_.quiet) command_.remote.on_notice = Tell;
      client_ = Connect(command_.server, command_.remote);
    }
    VMAFD_ASSIGN_OR_RETURN(stream_,
                           client_->Open(pairing_.request, std::bind_front(&Job::OnScores, this)));
    return absl::OkStatus();
  }

  void OnScores(const FrameScores& scores) {
    for (const int input : {0, scores.rendition + 1}) {
      if (const absl::Status status = pairing_.inputs[input].reader.CheckMapped(); !status.ok())
        return stream_->Cancel(status);
    }
    // The collector keeps the cause.
    if (!collector_->Add(scores).ok()) stop_.request_stop();
  }

  absl::StatusOr<FedResult> Score() {
    const int64_t limit = FrameLimit(command_, pairing_.request, stream_->acceptance());
    const Input& reference = pairing_.inputs[0];
    std::optional<int64_t> total = reference.reader.tags().frames;
    if (total) *total -= reference.skip;
    if (limit > 0) total = std::min(limit, total.value_or(limit));
    const Watch watch(stop_, collector_->progress(), total, !command_.quiet);
    return Feed(pairing_.inputs, limit, *stream_, notes_, stop_);
  }

  CommandLine command_;
  std::stop_source stop_;
  Pairing pairing_;
  FrameNotes notes_;
  std::optional<Collector> collector_;
  std::unique_ptr<Client> client_;
  std::unique_ptr<ScoreStream> stream_;
};

int Main(const std::vector<std::string>& arguments) {
  absl::StatusOr<CommandLine> command = ParseCommandLine(arguments);
  if (!command.ok()) {
    Tell(absl::StrCat(command.status().message(), "\nRun vmafc --help for the flags."));
    return kUsageError;
  }
  if (command->action == CommandLine::kHelp) return std::fputs(HelpText().c_str(), stdout) < 0;
  if (command->action == CommandLine::kVersion) return std::fprintf(stderr, "%s\n", kVersion) < 0;
  std::signal(SIGPIPE, SIG_IGN);
  const bool strict = command->strict;
  Job job(*std::move(command));
  const absl::Status status = job.Run();
  if (!status.ok()) Tell(job.WithNames(status.message()));
  if (Watch::signal() != 0) return 128 + Watch::signal();
  if (!status.ok()) return absl::IsDataLoss(status) ? kMissingFrames : kFailure;
  if (!strict || !job.warned()) return EXIT_SUCCESS;
  Tell("--strict makes the warnings a failure");
  return kWarned;
}

}  // namespace
}  // namespace vmafd

int main(int argc, char** argv) {
  absl::InitializeLog();
  return vmafd::Main({argv + 1, argv + argc});
}
