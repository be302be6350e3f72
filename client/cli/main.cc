// vmafc: scores distorted video against its reference, on a daemon or in this process.

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#include "base/cores.h"
#include "base/io/background_writer.h"
#include "base/status.h"
#include "base/version.h"
#include "client/cli/command_line.h"
#include "client/cli/commands.h"
#include "client/cli/stop_on_signal.h"
#include "client/cli/terminal.h"
#include "client/job/every_stream.h"
#include "client/job/probe.h"
#include "client/report/output_file.h"
#include "client/report/probe_report.h"

namespace vmafd {
namespace {

// The exit statuses. All but kWarned and kMissed are libvmaf's.
constexpr int kUsageError = 1;
constexpr int kWarned = 2;
constexpr int kMissed = 3;
constexpr int kMissingFrames = 234;
constexpr int kFailure = 255;

// For a reader of the messages who has stalled.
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

Outcome RunProbe(const CommandLine& command, const std::stop_source& stop) {
  const absl::StatusOr<ProbeResult> probe = ProbeInputs(command.job, stop.get_token());
  if (!probe.ok()) return {.status = probe.status()};
  const std::string text = command.report.log_style.format == LogFormat::kJson
                               ? ProbeAsJson(*probe)
                               : ProbeAsText(*probe);
  Outcome outcome = {.status = WriteWhole(
                         "-", [&](TextSink sink) { sink(text); },
                         OutputFor(command, /*has_failed_midway=*/false, stop.get_token()))};
  for (const Remarks& remarks : probe->remarks) {
    for (const Remark& warning : remarks.warnings)
      outcome.has_warnings |= command.demands.strictness.FailsOn(warning.code);
  }
  return outcome;
}

Outcome Run(CommandLine command, const std::stop_source& stop) {
  if (command.manages_sessions()) return ManageSessions(command, stop);
  if (command.action == CommandLine::kProbe) return RunProbe(command, stop);
  if (command.jobs_file.empty()) {
    const absl::StatusOr<std::vector<int>> places = NameEveryStream(command.job, stop.get_token());
    if (!places.ok()) return {.status = places.status()};
    NumberLogs(*places, command.report);
    const std::vector<Labels> labels = std::exchange(command.labels, {});
    for (const int place : std::span(*places).subspan(1))
      command.labels.push_back(labels[place - 1]);
  }
  return IsBatch(command) ? RunBatch(command, stop) : RunOneJob(command, stop);
}

int UsageError(const absl::Status& cause) {
  PrintMessage(cause.message());
  PrintAsItIs("Run vmafc --help for the flags.\n");
  return kUsageError;
}

void PrepareProcess() {
  // Else the next file to be opened would take a closed stream's place.
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(standard, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
  // On one core, each frame would otherwise cost several switches between threads. Under
  // SCHED_BATCH, which threads inherit, one that is woken lets the running one go on.
  if (const sched_param plain = {}; UsableCores() == 1 && sched_getscheduler(0) == SCHED_OTHER)
    sched_setscheduler(0, SCHED_BATCH, &plain);
  EndOnSignal();
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kInfinity);
  static LibraryMessages library_messages;
  absl::AddLogSink(&library_messages);
}

int Main(const std::vector<std::string>& arguments, const std::stop_source& stop) {
  const absl::StatusOr<CommandLine> command = ParseCommandLine(arguments);
  if (!command.ok()) return UsageError(command.status());
  if (command->action == CommandLine::kHelp) return std::fputs(HelpText().c_str(), stdout) < 0;
  if (command->action == CommandLine::kVersion) return std::fprintf(stderr, "%s\n", kVersion) < 0;
  const Outcome outcome = Run(*command, stop);
  if (outcome.is_usage_error) return UsageError(outcome.status);
  if (!outcome.status.ok()) PrintMessage(outcome.status.message());
  if (CaughtSignal() != 0) return 128 + CaughtSignal();
  if (!outcome.status.ok()) return absl::IsDataLoss(outcome.status) ? kMissingFrames : kFailure;
  if (outcome.has_missed_a_requirement) return kMissed;
  if (!outcome.has_warnings) return EXIT_SUCCESS;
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
