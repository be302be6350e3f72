// vmafc: scores distorted video against its reference, on a daemon or in this process.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#include "base/io/background_writer.h"
#include "base/status.h"
#include "base/version.h"
#include "client/cli/command_line.h"
#include "client/cli/stop_on_signal.h"
#include "client/cli/terminal.h"
#include "client/job/every_stream.h"
#include "client/job/job.h"
#include "client/job/probe.h"
#include "client/report/line_writer.h"
#include "client/report/output_file.h"
#include "client/report/probe_report.h"
#include "client/report/report_files.h"
#include "client/report/text_summary.h"

namespace vmafd {
namespace {

// The exit statuses. All but kWarned are libvmaf's.
constexpr int kUsageError = 1;
constexpr int kWarned = 2;
constexpr int kMissingFrames = 234;
constexpr int kFailure = 255;

// For a reader of the messages who has stalled: before other output, which then overtakes them, and
// before the end.
constexpr auto kWaitForOrder = std::chrono::milliseconds(100);
constexpr auto kWaitAtTheEnd = std::chrono::seconds(2);

// gRPC would write to standard error by itself, and could get stuck there.
class LibraryMessages final : public absl::LogSink {
 public:
  void Send(const absl::LogEntry& entry) override {
    if (entry.log_severity() < absl::LogSeverity::kError) return;
    PrintAsItIs(std::string(entry.text_message_with_prefix_and_newline()));
    if (entry.log_severity() == absl::LogSeverity::kFatal) StandardError().Flush({kWaitAtTheEnd});
  }
};

// Shows a running job on the terminal and in the lines, and lets a signal stop it.
class CliObserver final : public JobObserver {
 public:
  CliObserver(const CommandLine& command, std::stop_source stop)
      : quiet_(command.quiet),
        stop_(std::move(stop)),
        lines_(command.report, command.job.pipes, stop_.get_token()) {}

  absl::Status FinishLines(const Patience& patience) { return lines_.Finish(patience); }

  absl::Status OnAccepted(const Acceptance& acceptance) override {
    return lines_.OnAccepted(acceptance);
  }

  void OnScoringBegin(std::optional<int64_t> expected_frames) override {
    StopOnSignal(stop_);
    if (!quiet_) bar_.emplace(expected_frames);
  }

  void OnProgress(int64_t frames) override {
    if (bar_) bar_->set_frames(frames);
  }

  absl::Status OnFrame(const FrameScores& scores, std::optional<double> time) override {
    return lines_.OnFrame(scores, time);
  }

  void OnScoringEnd() override { bar_.reset(); }

  absl::Status OnRenditionEnd(int rendition, const RenditionResult& result) override {
    return lines_.OnRenditionEnd(rendition, result);
  }

  absl::Status OnWarning(int rendition, const Remark& warning) override {
    absl::Status status = lines_.OnWarning(rendition, warning);
    // A warning that several renditions share is printed once.
    if (warnings_printed_.emplace(warning.text).second)
      PrintMessage(absl::StrCat("warning: ", warning.text, " [", warning.code, "]"));
    return status;
  }

  void OnNote(std::string_view text) override {
    if (!quiet_) PrintMessage(text);
  }

 private:
  const bool quiet_;
  const std::stop_source stop_;
  LineWriter lines_;
  std::set<std::string> warnings_printed_;
  std::optional<ProgressBar> bar_;
};

std::string Scores(const JobResult& result, const CommandLine& command) {
  std::string text;
  if (command.quiet && !command.report.logs.empty()) return text;
  for (int r = 0; r < std::ssize(result.renditions); ++r)
    text += TextSummary(result, r, command.report);
  return text;
}

// Whether the result is only what a failure has left. A script must not take it for the clip's.
bool HasFailedMidway(const JobResult& result) {
  return CaughtSignal() == 0 && !result.status.ok() && !absl::IsDataLoss(result.status) &&
         !std::ranges::all_of(result.renditions, &RenditionResult::complete);
}

// Runs the job and reports on it. Returns whether there was a warning.
absl::StatusOr<bool> ScoreAndReport(CommandLine command, const std::stop_source& stop) {
  VMAFD_ASSIGN_OR_RETURN(const std::vector<int> places,
                         NameEveryStream(command.job, stop.get_token()));
  NumberLogs(places, command.report);
  VMAFD_ASSIGN_OR_RETURN(const ReportFiles files,
                         ReportFiles::Prepare(command.report, command.job));
  CliObserver observer(command, stop);
  JobOptions job = command.job;
  job.scorer.leave_to_exit = true;
  const absl::StatusOr<JobResult> result = RunJob(std::move(job), &observer, stop.get_token());
  if (!result.ok()) {
    observer.FinishLines({kWaitAtTheEnd, stop.get_token()}).IgnoreError();
    return result.status();
  }

  const OutputOptions output = {.patience = {command.job.pipes.stall_time, stop.get_token()},
                                .goes_beside = HasFailedMidway(*result),
                                .on_written_beside = [](const std::string& path) {
                                  PrintMessage("the frames scored so far are in " + path);
                                }};
  std::vector<Delivery> deliveries = {
      {command.report.lines, [&] { return observer.FinishLines(output.patience); }}};
  const std::string scores = Scores(*result, command);
  if (output.goes_beside || std::ranges::any_of(command.report.Files(), IsStandardOutput)) {
    PrintAsItIs(scores);
  } else if (!scores.empty()) {
    deliveries.push_back(
        {"-", [&] { return WriteWhole("-", [&](TextSink sink) { sink(scores); }, output); }});
  }
  std::ranges::move(files.Deliveries(*result, output), std::back_inserter(deliveries));
  StandardError().Flush({kWaitForOrder});
  const absl::Status delivered = DeliverAll(deliveries);
  if (!delivered.ok() && !result->status.ok() && result->status != delivered)
    PrintMessage(result->status.message());
  VMAFD_RETURN_IF_ERROR(delivered);
  VMAFD_RETURN_IF_ERROR(result->status);
  return std::ranges::any_of(result->renditions, [](const RenditionResult& rendition) {
    return !rendition.remarks.warnings.empty();
  });
}

// Returns whether there was a warning.
absl::StatusOr<bool> ProbeAndReport(const CommandLine& command, const std::stop_source& stop) {
  VMAFD_ASSIGN_OR_RETURN(const ProbeResult probe, ProbeInputs(command.job, stop.get_token()));
  const std::string text =
      command.report.log_style.format == LogFormat::kJson ? ProbeAsJson(probe) : ProbeAsText(probe);
  VMAFD_RETURN_IF_ERROR(WriteWhole("-", [&](TextSink sink) { sink(text); },
                                   {.patience = {command.job.pipes.stall_time, stop.get_token()}}));
  return std::ranges::any_of(probe.remarks,
                             [](const Remarks& remarks) { return !remarks.warnings.empty(); });
}

void PrepareProcess() {
  // Else the next file to be opened would take a closed stream's place.
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(standard, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
  EndOnSignal();
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kInfinity);
  static LibraryMessages library_messages;
  absl::AddLogSink(&library_messages);
}

int Main(const std::vector<std::string>& arguments, const std::stop_source& stop) {
  const absl::StatusOr<CommandLine> command = ParseCommandLine(arguments);
  if (!command.ok()) {
    PrintMessage(command.status().message());
    PrintAsItIs("Run vmafc --help for the flags.\n");
    return kUsageError;
  }
  if (command->action == CommandLine::kHelp) return std::fputs(HelpText().c_str(), stdout) < 0;
  if (command->action == CommandLine::kVersion) return std::fprintf(stderr, "%s\n", kVersion) < 0;
  const absl::StatusOr<bool> warned = command->action == CommandLine::kProbe
                                          ? ProbeAndReport(*command, stop)
                                          : ScoreAndReport(*command, stop);
  if (!warned.ok()) PrintMessage(warned.status().message());
  if (CaughtSignal() != 0) return 128 + CaughtSignal();
  if (!warned.ok()) return absl::IsDataLoss(warned.status()) ? kMissingFrames : kFailure;
  if (!command->strict || !*warned) return EXIT_SUCCESS;
  PrintMessage("--strict makes the warnings a failure");
  return kWarned;
}

}  // namespace
}  // namespace vmafd

int main(int argc, char** argv) {
  vmafd::PrepareProcess();
  const std::stop_source stop;
  const int status = vmafd::Main({argv + 1, argv + argc}, stop);
  vmafd::StandardError().Flush({vmafd::kWaitAtTheEnd, stop.get_token()});
  // See ScorerOptions::leave_to_exit.
  std::_Exit(std::fflush(nullptr) == 0 || status != EXIT_SUCCESS ? status : EXIT_FAILURE);
}
