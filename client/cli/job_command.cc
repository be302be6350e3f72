#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <iterator>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "client/cli/commands.h"
#include "client/cli/stop_on_signal.h"
#include "client/cli/terminal.h"
#include "client/job/job.h"
#include "client/report/line_writer.h"

namespace vmafd {
namespace {

// For a reader of the lines who has stalled, after a failure.
constexpr auto kWaitAfterFailure = std::chrono::seconds(2);

// Shows a running job on the terminal and in the lines, and lets a signal stop it.
class CliObserver final : public JobObserver {
 public:
  CliObserver(const CommandLine& command, std::stop_source stop)
      : quiet_(command.quiet),
        demands_(command.demands),
        stop_(std::move(stop)),
        lines_(command.report, command.job.pipes, stop_.get_token()) {}

  bool has_found_usage_error() const { return !usage_error_.ok(); }
  absl::Status FinishLines(const Patience& patience) { return lines_.Finish(patience); }

  absl::Status OnAccepted(const Acceptance& acceptance) override {
    usage_error_ = CheckDemands(demands_, acceptance);
    return usage_error_.ok() ? lines_.OnAccepted(acceptance) : usage_error_;
  }

  void OnScoringBegin(std::optional<int64_t> expected_frames) override {
    StopOnSignal(stop_);
    if (quiet_) return;
    bar_.emplace([this, expected_frames](double seconds) {
      return FramesBar(frames_, expected_frames, seconds);
    });
  }

  void OnProgress(int64_t frames) override { frames_ = frames; }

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
    if (warnings_printed_.emplace(warning.text).second) PrintWarning(warning.code, warning.text);
    return status;
  }

  void OnNote(std::string_view text) override {
    if (!quiet_) PrintMessage(text);
  }

 private:
  const bool quiet_;
  const Demands& demands_;
  const std::stop_source stop_;
  absl::Status usage_error_;
  LineWriter lines_;
  std::set<std::string> warnings_printed_;
  std::atomic<int64_t> frames_ = 0;
  std::optional<ProgressBar> bar_;
};

absl::StatusOr<std::vector<Baseline>> ReadBaselines(const CommandLine& command) {
  std::vector<Baseline> baselines;
  for (const Labels& labels : command.labels) {
    VMAFD_ASSIGN_OR_RETURN(baselines.emplace_back(),
                           ReadBaseline(labels.baseline, command.demands.requirements));
  }
  return baselines;
}

// Whether the result is only what a failure has left.
bool HasFailedMidway(const JobResult& result) {
  return CaughtSignal() == 0 && !result.status.ok() && !absl::IsDataLoss(result.status) &&
         !std::ranges::all_of(result.renditions, &RenditionResult::complete);
}

std::vector<Row> RowsWithoutScores(const CommandLine& command, const absl::Status& cause) {
  std::vector<Row> rows;
  rows.reserve(command.labels.size());
  for (size_t i = 0; i < command.labels.size(); ++i) {
    rows.push_back(RowWithoutScores(command.labels[i], command.job.inputs[0].path,
                                    command.job.inputs[i + 1].path, cause, command.demands));
  }
  return rows;
}

}  // namespace

Outcome RunOneJob(const CommandLine& command, const std::stop_source& stop) {
  std::vector<std::string> baseline_paths(command.labels.size());
  std::ranges::transform(command.labels, baseline_paths.begin(), &Labels::baseline);
  const absl::StatusOr<ReportFiles> files =
      ReportFiles::Prepare(command.report, command.job, baseline_paths);
  if (!files.ok()) return {.status = files.status()};
  const absl::StatusOr<std::vector<Baseline>> baselines = ReadBaselines(command);
  CliObserver observer(command, stop);
  JobOptions job = command.job;
  job.scorer.leave_to_exit = true;
  const absl::StatusOr<JobResult> result =
      baselines.ok() ? RunJob(std::move(job), &observer, stop.get_token()) : baselines.status();
  if (!result.ok()) {
    observer.FinishLines({kWaitAfterFailure, stop.get_token()}).IgnoreError();
    if (!observer.has_found_usage_error())
      ReportFailure(command, *files, RowsWithoutScores(command, result.status()), stop.get_token());
    return {observer.has_found_usage_error(), result.status()};
  }

  const OutputOptions output = OutputFor(command, HasFailedMidway(*result), stop.get_token());
  std::vector<Delivery> deliveries = {
      {command.report.lines, [&] { return observer.FinishLines(output.patience); }}};
  std::vector<Row> rows;
  const size_t count = result->renditions.size();
  for (int r = 0; std::cmp_less(r, count); ++r) {
    rows.push_back(
        MakeRow(command, command.labels[r], *result, r, (*baselines)[r], count, stop.get_token()));
    const RenditionFiles own = {command.report.logs.empty() ? "" : command.report.logs[r],
                                count > 1 ? r + 1u : 0};
    std::ranges::move(files->DeliveriesOfRendition(*result, r, own, output),
                      std::back_inserter(deliveries));
  }
  Outcome outcome = Conclude(command, *files, rows, std::move(deliveries), output);
  if (!outcome.status.ok() && !result->status.ok() && result->status != outcome.status)
    PrintMessage(result->status.message());
  outcome.status.Update(result->status);
  return outcome;
}

}  // namespace vmafd
