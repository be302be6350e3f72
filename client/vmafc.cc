// vmafc: scores distorted video against its reference, on a daemon or in this process.

#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "absl/log/initialize.h"
#include "base/limits.h"
#include "base/status.h"
#include "base/text.h"
#include "base/version.h"
#include "client/cli/command_line.h"
#include "client/cli/feeder.h"
#include "client/cli/output_file.h"
#include "client/in_process/in_process.h"
#include "client/remote.h"

namespace vmafd {
namespace {

// libvmaf's exit statuses.
constexpr int kUsageError = 1;
constexpr int kMissingFrames = 234;
constexpr int kFailure = 255;

void Tell(std::string_view text) {
  std::fprintf(stderr, "vmafc: %.*s\n", static_cast<int>(text.size()), text.data());
}

class Job {
 public:
  explicit Job(CommandLine command) : command_(std::move(command)), request_(command_.request) {}

  absl::Status Run() {
    VMAFD_RETURN_IF_ERROR(CheckOutputs());
    VMAFD_RETURN_IF_ERROR(ReadModels());
    VMAFD_RETURN_IF_ERROR(OpenInputs());
    VMAFD_RETURN_IF_ERROR(OpenStream());
    const auto start = std::chrono::steady_clock::now();
    VMAFD_ASSIGN_OR_RETURN(const FedResult result,
                           Feed(readers_, command_.frame_count, *stream_, stop_));
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    absl::Status status;
    for (int r = 0; r < std::ssize(request_.renditions); ++r)
      status.Update(Report(r, result, elapsed.count()));
    return status;
  }

 private:
  absl::Status CheckOutputs() const {
    for (const std::string& output : command_.outputs) {
      VMAFD_RETURN_IF_ERROR(CheckWritable(output));
      for (const InputArgument& input : command_.inputs) {
        if (IsSameFile(output, input.path))
          return Invalid("the log ", output, " would replace an input");
      }
    }
    return absl::OkStatus();
  }

  // A daemon never opens a client's path, so files are read here.
  absl::Status ReadModels() {
    for (size_t i = 0; i < request_.models.size(); ++i) {
      ModelRequest& model = request_.models[i];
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

  absl::Status OpenInputs() {
    for (const InputArgument& input : command_.inputs) {
      VMAFD_ASSIGN_OR_RETURN(readers_.emplace_back(),
                             VideoReader::Open(input.path, stop_.get_token()));
    }
    for (size_t i = 0; i < readers_.size(); ++i) {
      VMAFD_RETURN_IF_ERROR(readers_[i].ReadHeader(command_.inputs[i].raw));
      (i == 0 ? request_.reference : request_.renditions.emplace_back()) = readers_[i].format();
    }
    return Validate(request_);
  }

  absl::Status OpenStream() {
    if (command_.server.empty()) {
      VMAFD_ASSIGN_OR_RETURN(
          client_, OpenInProcess({request_.required_backend, command_.gpu, command_.threads,
                                  command_.model_dir, command_.quiet ? nullptr : Tell}));
    } else {
      client_ = Connect(command_.server, command_.remote);
    }
    frames_.resize(request_.renditions.size());
    VMAFD_ASSIGN_OR_RETURN(stream_, client_->Open(request_, [this](const FrameScores& scores) {
      if (!command_.outputs.empty() && !scores.values.empty())
        frames_[scores.rendition].push_back(scores);
    }));
    const Acceptance& acceptance = stream_->acceptance();
    for (const std::string& warning : acceptance.warnings) Tell("warning: " + warning);
    for (size_t r = 0; r < acceptance.renditions.size() && !command_.quiet; ++r) {
      for (const std::string& conversion : acceptance.renditions[r].conversions) {
        Tell(absl::StrCat("for ", readers_[r + 1].name(), ", converting ", conversion));
      }
    }
    return absl::OkStatus();
  }

  absl::Status Report(int rendition, const FedResult& result, double seconds) const {
    const Acceptance& acceptance = stream_->acceptance();
    const RenditionSummary& summary = result.summary.renditions[rendition];
    std::vector<std::string> warnings = acceptance.warnings;
    if (!result.length_warnings[rendition].empty())
      Tell("warning: " + warnings.emplace_back(result.length_warnings[rendition]));
    if (!command_.quiet || command_.outputs.empty())
      VMAFD_RETURN_IF_ERROR(PrintMeans(rendition, summary));
    if (command_.outputs.empty()) return absl::OkStatus();
    const Log log = {acceptance, rendition, frames_[rendition],
                     summary,    warnings,  summary.frames / seconds};
    return WriteWhole(command_.outputs[rendition], FormatLog(log, command_.log));
  }

  // The means of the models and of their statistics, or else of every feature.
  absl::Status PrintMeans(int rendition, const RenditionSummary& summary) const {
    const std::vector<std::string>& columns = stream_->acceptance().renditions[rendition].columns;
    const auto is_shown = [this](const std::string& column) {
      return request_.no_prediction || request_.models.empty() ||
             std::ranges::any_of(request_.models, [&](const ModelRequest& model) {
               return column == model.name ||
                      std::ranges::any_of(kConfidenceSuffixes, [&](const char* suffix) {
                        return column == model.name + suffix;
                      });
             });
    };
    FILE* out = std::ranges::any_of(command_.outputs, IsStandardOutput) ? stderr : stdout;
    const std::string lead = frames_.size() > 1 ? readers_[rendition + 1].name() + ": " : "";
    for (size_t i = 0; i < summary.pooled.size(); ++i) {
      if (!is_shown(columns[i])) continue;
      std::fprintf(out, "%s%s: %s\n", lead.c_str(), columns[i].c_str(),
                   FormatScore(summary.pooled[i].mean, command_.log.digits).c_str());
    }
    return std::fflush(out) == 0 ? absl::OkStatus()
                                 : absl::ErrnoToStatus(errno, "cannot print the scores");
  }

  const CommandLine command_;
  Request request_;
  std::stop_source stop_;
  std::vector<VideoReader> readers_;
  // For each rendition, if there are logs to write.
  std::vector<std::vector<FrameScores>> frames_;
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
  const absl::Status status = Job(*std::move(command)).Run();
  if (status.ok()) return EXIT_SUCCESS;
  Tell(status.message());
  return absl::IsDataLoss(status) ? kMissingFrames : kFailure;
}

}  // namespace
}  // namespace vmafd

int main(int argc, char** argv) {
  absl::InitializeLog();
  return vmafd::Main({argv + 1, argv + argc});
}
