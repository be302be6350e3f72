// vmafc: scores distorted video against its reference, on a daemon or in this process.

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/log/initialize.h"
#include "base/status.h"
#include "base/version.h"
#include "client/cli/command_line.h"
#include "client/cli/stop_on_signal.h"
#include "client/cli/terminal.h"
#include "client/job/job.h"
#include "client/report/line_writer.h"
#include "client/report/output_file.h"
#include "client/report/report_files.h"
#include "client/report/text_summary.h"

namespace vmafd {
namespace {

// The exit statuses. All but kWarned are libvmaf's.
constexpr int kUsageError = 1;
constexpr int kWarned = 2;
constexpr int kMissingFrames = 234;
constexpr int kFailure = 255;

// Shows a running job on the terminal and in the lines, and lets a signal stop it.
class CliObserver final : public JobObserver {
 public:
  explicit CliObserver(const CommandLine& command)
      : quiet_(command.quiet), lines_(command.report) {}

  std::stop_token stop_token() const { return stop_.get_token(); }

  absl::Status OnAccepted(const Acceptance& acceptance) override {
    return lines_.OnAccepted(acceptance);
  }

  void OnScoringBegin(std::optional<int64_t> expected_frames) override {
    signals_.emplace(stop_);
    if (!quiet_) bar_.emplace(expected_frames);
  }

  void OnProgress(int64_t frames) override {
    if (bar_) bar_->set_frames(frames);
  }

  absl::Status OnFrame(const FrameScores& scores, std::optional<double> time) override {
    return lines_.OnFrame(scores, time);
  }

  void OnScoringEnd() override {
    signals_.reset();
    bar_.reset();
  }

  absl::Status OnRenditionEnd(int rendition, const RenditionResult& result) override {
    return lines_.OnRenditionEnd(rendition, result);
  }

  absl::Status OnWarning(int rendition, std::string_view text) override {
    absl::Status status = lines_.OnWarning(rendition, text);
    // A warning that several renditions share is printed once.
    if (warnings_printed_.emplace(text).second) PrintMessage(absl::StrCat("warning: ", text));
    return status;
  }

  void OnNote(std::string_view text) override {
    if (!quiet_) PrintMessage(text);
  }

 private:
  const bool quiet_;
  LineWriter lines_;
  std::set<std::string> warnings_printed_;
  std::stop_source stop_;
  std::optional<StopOnSignal> signals_;
  std::optional<ProgressBar> bar_;
};

absl::Status PrintScores(const JobResult& result, const CommandLine& command) {
  if (command.quiet && !command.report.logs.empty()) return absl::OkStatus();
  const int out =
      std::ranges::any_of(command.report.Files(), IsStandardOutput) ? STDERR_FILENO : STDOUT_FILENO;
  for (int r = 0; r < std::ssize(result.renditions); ++r) {
    if (!WriteAll(out, TextSummary(result, r, command.report)))
      return absl::ErrnoToStatus(errno, "cannot print the scores");
  }
  return absl::OkStatus();
}

// Runs the job and reports on it. Returns whether there was a warning.
absl::StatusOr<bool> ScoreAndReport(const CommandLine& command) {
  VMAFD_RETURN_IF_ERROR(PrepareReportFiles(command.report, command.job.inputs));
  CliObserver observer(command);
  JobOptions job = command.job;
  job.scorer.leave_engine_to_exit = true;
  VMAFD_ASSIGN_OR_RETURN(const JobResult result,
                         RunJob(std::move(job), &observer, observer.stop_token()));
  absl::Status status = PrintScores(result, command);
  status.Update(WriteReportFiles(result, command.report));
  status.Update(result.status);
  VMAFD_RETURN_IF_ERROR(status);
  return std::ranges::any_of(result.renditions, [](const RenditionResult& rendition) {
    return !rendition.remarks.warnings.empty();
  });
}

int Main(const std::vector<std::string>& arguments) {
  const absl::StatusOr<CommandLine> command = ParseCommandLine(arguments);
  if (!command.ok()) {
    PrintMessage(absl::StrCat(command.status().message(), "\nRun vmafc --help for the flags."));
    return kUsageError;
  }
  if (command->action == CommandLine::kHelp) return std::fputs(HelpText().c_str(), stdout) < 0;
  if (command->action == CommandLine::kVersion) return std::fprintf(stderr, "%s\n", kVersion) < 0;
  std::signal(SIGPIPE, SIG_IGN);
  const absl::StatusOr<bool> warned = ScoreAndReport(*command);
  if (!warned.ok()) PrintMessage(warned.status().message());
  if (StopOnSignal::caught() != 0) return 128 + StopOnSignal::caught();
  if (!warned.ok()) return absl::IsDataLoss(warned.status()) ? kMissingFrames : kFailure;
  if (!command->strict || !*warned) return EXIT_SUCCESS;
  PrintMessage("--strict makes the warnings a failure");
  return kWarned;
}

}  // namespace
}  // namespace vmafd

int main(int argc, char** argv) {
  absl::InitializeLog();
  const int status = vmafd::Main({argv + 1, argv + argc});
  // See ScorerOptions::leave_engine_to_exit.
  std::_Exit(std::fflush(nullptr) == 0 || status != EXIT_SUCCESS ? status : EXIT_FAILURE);
}
