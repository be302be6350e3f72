#include "client/cli/conclusion.h"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <utility>

#include "base/io/background_writer.h"
#include "base/status.h"
#include "client/cli/terminal.h"
#include "client/decide/curves.h"
#include "client/report/page.h"
#include "client/report/text_summary.h"
#include "client/report/text_table.h"

namespace vmafd {
namespace {

// For a reader of the messages who has stalled. Other output then overtakes them.
constexpr auto kWaitForOrder = std::chrono::milliseconds(100);

std::string Printed(const CommandLine& command, std::span<const Row> rows, const Curves& curves) {
  if (command.quiet && !(command.report.logs.empty() && command.report.tables.empty())) return "";
  std::string text;
  for (const Row& row : rows) text += row.summary;
  if (command.prints_a_table()) text += TableAsText(rows) + BdRatesAsText(curves);
  if (command.prints_a_table() || command.demands.target)
    text += LaddersAsText(rows, curves, command.demands);
  return text;
}

}  // namespace

absl::Status CheckDemands(const Demands& demands, const Acceptance& acceptance) {
  std::vector<Requirement> named = demands.requirements;
  if (demands.target && !demands.target->name.empty()) named.push_back(*demands.target);
  const auto suits = [&](const RenditionTerms& terms) { return CheckNames(named, terms).ok(); };
  return std::ranges::any_of(acceptance.renditions, suits)
             ? absl::OkStatus()
             : CheckNames(named, acceptance.renditions[0]);
}

Row MakeRow(const CommandLine& command, const Labels& labels, const JobResult& result,
            int rendition, const Baseline& baseline, size_t row_count,
            const std::stop_token& stop) {
  const ReportOptions& report = command.report;
  Row row = RowOf(labels, result, rendition, command.demands, baseline, report.percentiles);
  if (command.compares_encodes() || !report.html.empty())
    row.kilobits_per_second = KilobitsPerSecond(result.inputs[rendition + 1], stop);
  // A table has the means, and the page has its own worst frames.
  if (!command.prints_a_table() || report.summary_has_statistics ||
      (command.job.keep.worst > 0 && report.html.empty()))
    row.summary = TextSummary(result, rendition, report, /*is_named=*/row_count > 1);
  if (!report.html.empty()) row.page_part = PagePart(result, rendition, report, row_count);
  return row;
}

OutputOptions OutputFor(const CommandLine& command, bool has_failed_midway,
                        const std::stop_token& stop) {
  return {.patience = {command.job.pipes.stall_time, stop},
          .goes_beside = has_failed_midway,
          .on_written_beside = [](const std::string& path) {
            PrintMessage("the frames scored so far are in " + path);
          }};
}

void ReportFailure(const CommandLine& command, const ReportFiles& files, std::span<const Row> rows,
                   const std::stop_token& stop) {
  const OutputOptions output = OutputFor(command, /*has_failed_midway=*/false, stop);
  const absl::Status written =
      DeliverAll(files.DeliveryOfJunit(rows, command.demands.strictness, output));
  if (!written.ok()) PrintMessage(written.message());
}

Outcome Conclude(const CommandLine& command, const ReportFiles& files, std::span<const Row> rows,
                 std::vector<Delivery> further, const OutputOptions& output) {
  const Curves curves = CompareCurves(rows, command.demands);
  const std::string printed = Printed(command, rows, curves);
  if (output.goes_beside || std::ranges::any_of(command.report.Files(), IsStandardOutput)) {
    PrintAsItIs(printed);
  } else if (!printed.empty()) {
    further.push_back(
        {"-", [&] { return WriteWhole("-", [&](TextSink sink) { sink(printed); }, output); }});
  }
  const Strictness& strictness = command.demands.strictness;
  std::ranges::move(files.DeliveriesOfRows(rows, curves, strictness, output),
                    std::back_inserter(further));
  StandardError().Flush({kWaitForOrder});
  Outcome outcome = {.status = DeliverAll(further)};
  for (const Row& row : rows) {
    outcome.has_missed_a_requirement |= row.misses_a_requirement();
    for (const auto& [code, text] : row.warnings) outcome.has_warnings |= strictness.FailsOn(code);
    // Of a row without scores, the cause has been told.
    for (const Verdict& verdict : row.verdicts) {
      if (!verdict.is_met && row.frames > 0)
        PrintMessage(absl::StrCat("missed: ", row.distorted, " ", verdict.text));
    }
  }
  return outcome;
}

}  // namespace vmafd
