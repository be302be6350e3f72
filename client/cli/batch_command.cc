#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/hash/hash.h"
#include "absl/strings/str_join.h"
#include "base/limits.h"
#include "base/mutex.h"
#include "base/status.h"
#include "base/text.h"
#include "base/version.h"
#include "client/cli/commands.h"
#include "client/cli/jobs_file.h"
#include "client/cli/stop_on_signal.h"
#include "client/cli/terminal.h"
#include "client/decide/progress_file.h"
#include "client/job/batch.h"
#include "client/job/every_stream.h"

namespace vmafd {
namespace {

constexpr size_t kMostJobsBytes = size_t{256} << 20;

std::vector<Encode> EncodesOfFlags(const CommandLine& command) {
  std::vector<Encode> encodes;
  encodes.reserve(command.labels.size());
  for (size_t i = 0; i < command.labels.size(); ++i) {
    encodes.push_back({{command.job.inputs[0], command.job.inputs[i + 1]},
                       command.labels[i],
                       command.report.logs.empty() ? "" : command.report.logs[i],
                       absl::StrCat(i)});
  }
  return encodes;
}

// A row whose column stream says "all" stands for several encodes.
void AddEveryStream(const CommandLine& command, Encode row, std::vector<Encode>& encodes) {
  JobOptions job = {.inputs = {row.pair.reference, row.pair.distorted},
                    .allow_network = command.job.allow_network};
  const absl::StatusOr<std::vector<int>> places =
      row.status.ok() ? NameEveryStream(job, {}) : row.status;
  if (!places.ok() || !row.pair.distorted.every_stream) {
    row.status = places.status();
    return encodes.push_back(std::move(row));
  }
  ReportOptions report;
  if (!row.log.empty()) report.logs = {row.log};
  NumberLogs(*places, report);
  for (size_t i = 1; i < job.inputs.size(); ++i) {
    encodes.push_back({{row.pair.reference, job.inputs[i]},
                       row.labels,
                       row.log.empty() ? "" : report.logs[i - 1],
                       absl::StrCat(row.identity, "\n", i)});
  }
}

absl::StatusOr<std::vector<Encode>> EncodesOfFile(const CommandLine& command) {
  const std::string& path = command.jobs_file;
  VMAFD_ASSIGN_OR_RETURN(const std::string text,
                         ReadFile(path == "-" ? "/dev/stdin" : path, kMostJobsBytes));
  std::vector<std::string> unknown;
  const std::string folder =
      IsPipe({path}) ? "" : std::filesystem::path(path).parent_path().string();
  absl::StatusOr<std::vector<Encode>> rows = ParseJobs(text, folder, command, unknown);
  VMAFD_RETURN_IF_ERROR(Within(path, rows.status()));
  if (!unknown.empty() && !command.quiet)
    PrintMessage(absl::StrCat("these columns of ", path,
                              " only go into the table: ", absl::StrJoin(unknown, ", ")));
  std::vector<Encode> encodes;
  for (Encode& row : *rows) AddEveryStream(command, std::move(row), encodes);
  return encodes;
}

absl::StatusOr<ReportFiles> PrepareFiles(const CommandLine& command, std::vector<Encode>& encodes) {
  std::vector<std::string> read = {command.jobs_file};
  for (const Encode& encode : encodes)
    read.insert(read.end(),
                {encode.pair.reference.path, encode.pair.distorted.path, encode.labels.baseline});
  VMAFD_ASSIGN_OR_RETURN(ReportFiles files,
                         ReportFiles::Prepare(command.report, command.job, read));
  for (Encode& encode : encodes) {
    if (!command.jobs_file.empty() && !encode.log.empty() && encode.status.ok())
      encode.status = files.Claim(encode.log);
  }
  return files;
}

// What a finished row is known again by. Empty if it could change unseen.
std::string KeyOf(const Encode& encode) {
  std::string key = encode.identity;
  for (const std::string& path :
       {encode.pair.reference.path, encode.pair.distorted.path, encode.labels.baseline}) {
    struct stat file{};
    if (!path.empty() && stat(path.c_str(), &file) != 0) return "";
    absl::StrAppend(&key, "\n", path, "\n", file.st_size, " ", file.st_mtim.tv_sec, ".",
                    file.st_mtim.tv_nsec);
  }
  return key;
}

// It lies beside the first of the results, or else beside the list of jobs.
std::optional<ProgressFile> OpenProgress(const CommandLine& command, const Batch& batch,
                                         size_t rows, ReportFiles& files) {
  std::vector<std::string> neighbours = command.report.tables;
  neighbours.insert(neighbours.end(),
                    {command.report.html, command.report.junit, command.jobs_file});
  neighbours.insert(neighbours.end(), command.report.logs.begin(), command.report.logs.end());
  std::erase_if(neighbours, [](const std::string& path) { return path.empty() || IsStream(path); });
  if (neighbours.empty() || !batch.sample()) return std::nullopt;
  const std::string path = neighbours[0] + ".progress";
  // A row's share of the page, and whether its lines bear its name, depend on how many there are.
  const std::string run_key =
      absl::StrCat(kVersion, "\n", batch.sample()->fingerprint, "\n", command.flags_that_count,
                   command.report.html.empty() ? std::min<size_t>(rows, 2) : rows);
  const absl::Status claimed = files.Claim(path);
  absl::StatusOr<ProgressFile> progress =
      claimed.ok() ? ProgressFile::Open(path, run_key) : claimed;
  if (progress.ok()) return *std::move(progress);
  PrintMessage(
      absl::StrCat("this run cannot go on after an interruption: ", progress.status().message()));
  return std::nullopt;
}

// Makes each encode's row, and writes its own files, as soon as it ends.
class RowMaker final : public BatchObserver {
 public:
  RowMaker(const CommandLine& command, const ReportFiles& files, std::span<const Encode> encodes,
           std::optional<ProgressFile> progress, std::stop_token stop)
      : command_(command),
        files_(files),
        encodes_(encodes),
        stop_(std::move(stop)),
        rows_(encodes.size()),
        progress_(std::move(progress)) {}

  // Fills in the rows that need no scoring, and returns the others' pairs.
  std::vector<InputPair> PairsLeft() {
    std::vector<InputPair> pairs;
    size_t kept = 0;
    for (size_t i = 0; i < encodes_.size(); ++i) {
      const std::string key = KeyOf(encodes_[i]);
      if (!encodes_[i].status.ok()) {
        Fail(i, encodes_[i].status);
      } else if (TakeFromProgress(i, key)) {
        ++kept;
      } else {
        pairs.push_back(encodes_[i].pair);
        left_.emplace_back(i, key);
      }
    }
    const MutexLock lock(mutex_);
    if (kept > 0)
      PrintMessage(absl::StrCat(kept, " of ", encodes_.size(), " encodes are done already, as ",
                                progress_->path(), " says"));
    return pairs;
  }

  void OnScored(size_t pair, const JobResult& result, int rendition) override {
    const auto& [place, key] = left_[pair];
    const Encode& encode = encodes_[place];
    const absl::StatusOr<Baseline> baseline =
        ReadBaseline(encode.labels.baseline, command_.demands.requirements);
    Row row = MakeRow(command_, encode.labels, result, rendition, baseline.value_or(Baseline()),
                      encodes_.size(), stop_);
    const OutputOptions output = OutputFor(command_, row.state == Row::State::kFailed, stop_);
    absl::Status status = baseline.status();
    {
      const MutexLock lock(mutex_);
      Tell(row.distorted, result.renditions[rendition].remarks);
    }
    {
      // Several logs may go to one stream.
      const MutexLock lock(writing_mutex_);
      status.Update(DeliverAll(files_.DeliveriesOfRendition(
          result, rendition, {encode.log, encodes_.size() > 1 ? place + 1 : 0}, output)));
    }
    if (result.renditions[rendition].complete && result.renditions.size() == 1)
      status.Update(result.status);
    if (!status.ok()) {
      row.state = Row::State::kFailed;
      row.error = status.message();
      PrintMessage(absl::StrCat(row.distorted, ": ", row.error));
    }
    const MutexLock lock(mutex_);
    // A stop also ends the measuring of the bitrate.
    if (progress_ && row.state == Row::State::kComplete && !key.empty() &&
        !stop_.stop_requested()) {
      if (const absl::Status added = progress_->Add(key, row); !added.ok())
        PrintMessage(added.message());
    }
    rows_[place] = std::move(row);
  }

  void OnFailed(size_t pair, const absl::Status& cause) override { Fail(left_[pair].first, cause); }

  void OnProgress(double pairs, int64_t frames) override {
    pairs_done_ += pairs;
    frames_done_ += frames;
  }

  std::string Bar(double seconds) const {
    return EncodesBar(pairs_done_, left_.size(), frames_done_, seconds);
  }
  std::span<const Row> rows() const { return rows_; }

  // A run that has left nothing to do needs no record of its progress.
  void Finish(bool is_all_done) {
    const MutexLock lock(mutex_);
    if (!progress_) return;
    const bool has_any = std::ranges::count(rows_, Row::State::kComplete, &Row::state) > 0;
    if (is_all_done || !has_any) return progress_->Remove();
    PrintMessage(absl::StrCat("the same command goes on from what is done, which ",
                              progress_->path(), " keeps"));
  }

 private:
  bool TakeFromProgress(size_t place, const std::string& key) {
    const Encode& encode = encodes_[place];
    const MutexLock lock(mutex_);
    std::error_code missing;
    const bool lacks_its_log =
        !encode.log.empty() && !std::filesystem::is_regular_file(encode.log, missing);
    std::optional<Row> row = progress_ && !lacks_its_log ? progress_->Take(key) : std::nullopt;
    if (!row) return false;
    row->labels = encode.labels;
    if (row->labels.title.empty()) row->labels.title = row->reference;
    for (const auto& [code, text] : row->warnings) {
      if (IsNew(text)) PrintWarning(code, text);
    }
    rows_[place] = *std::move(row);
    return true;
  }

  void Fail(size_t place, const absl::Status& cause) {
    const Encode& encode = encodes_[place];
    rows_[place] = RowWithoutScores(encode.labels, encode.pair.reference.path,
                                    encode.pair.distorted.path, cause, command_.demands);
    if (absl::IsCancelled(cause)) return;
    const std::string& name = encode.pair.distorted.path;
    PrintMessage(absl::StrCat(name, name.empty() ? "" : " is not scored: ", cause.message()));
  }

  // What concerns a reference is printed once.
  bool IsNew(const std::string& text) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return told_.insert(absl::HashOf(text)).second;
  }

  void Tell(const std::string& name, const Remarks& remarks) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    for (const std::vector<Remark>* notes : {&remarks.notes, &remarks.conversions}) {
      for (const Remark& note : *notes) {
        // The engine's words name no file.
        const bool is_engines =
            note.text.starts_with("distorted:") || note.text.starts_with("reference:");
        const std::string text =
            is_engines ? absl::StrCat("for ", name, ", converting ", note.text) : note.text;
        if (!command_.quiet && IsNew(text)) PrintMessage(text);
      }
    }
    for (const Remark& warning : remarks.warnings) {
      if (IsNew(warning.text)) PrintWarning(warning.code, warning.text);
    }
  }

  const CommandLine& command_;
  const ReportFiles& files_;
  const std::span<const Encode> encodes_;
  const std::stop_token stop_;
  // Each is written by one thread, once.
  std::vector<Row> rows_;
  // For each pair that is scored, its encode's place and key.
  std::vector<std::pair<size_t, std::string>> left_;
  std::atomic<double> pairs_done_ = 0;
  std::atomic<int64_t> frames_done_ = 0;
  Mutex writing_mutex_;
  Mutex mutex_;
  std::optional<ProgressFile> progress_ ABSL_GUARDED_BY(mutex_);
  std::set<size_t> told_ ABSL_GUARDED_BY(mutex_);
};

absl::Status StatusOf(std::span<const Row> rows) {
  const Row::State worst = std::ranges::max_element(rows, {}, &Row::state)->state;
  const std::string text =
      absl::StrCat(std::ssize(rows) - std::ranges::count(rows, Row::State::kComplete, &Row::state),
                   " of ", rows.size(), " encodes are not scored whole");
  if (worst == Row::State::kComplete) return absl::OkStatus();
  return worst == Row::State::kCutShort ? absl::DataLossError(text) : absl::UnknownError(text);
}

}  // namespace

bool IsBatch(const CommandLine& command) {
  if (!command.jobs_file.empty()) return true;
  // Only one job can follow pipes, or give lines.
  const bool can_be_one =
      command.report.lines.empty() && std::ranges::none_of(command.job.inputs, IsPipe);
  return can_be_one && command.labels.size() > (command.compares_encodes() ? 1 : kMaxRenditions);
}

Outcome RunBatch(const CommandLine& command, const std::stop_source& stop) {
  absl::StatusOr<std::vector<Encode>> encodes =
      command.jobs_file.empty() ? EncodesOfFlags(command) : EncodesOfFile(command);
  if (!encodes.ok()) return {.status = encodes.status()};
  absl::StatusOr<ReportFiles> files = PrepareFiles(command, *encodes);
  if (!files.ok()) return {.status = files.status()};
  JobOptions options = command.job;
  options.scorer.leave_to_exit = true;
  const absl::StatusOr<std::unique_ptr<Batch>> batch =
      Batch::Open(options, [quiet = command.quiet](std::string_view text) {
        if (!quiet) PrintMessage(text);
      });
  if (!batch.ok()) {
    std::vector<Row> rows;
    for (const Encode& encode : *encodes) {
      rows.push_back(RowWithoutScores(encode.labels, encode.pair.reference.path,
                                      encode.pair.distorted.path, batch.status(), command.demands));
    }
    ReportFailure(command, *files, rows, stop.get_token());
    return {.status = batch.status()};
  }
  if (const std::optional<Acceptance>& sample = (*batch)->sample()) {
    if (const absl::Status named = CheckDemands(command.demands, *sample); !named.ok())
      return {true, named};
  }

  StopOnSignal(stop);
  RowMaker maker(command, *files, *encodes, OpenProgress(command, **batch, encodes->size(), *files),
                 stop.get_token());
  const std::vector<InputPair> pairs = maker.PairsLeft();
  {
    std::optional<ProgressBar> bar;
    if (!command.quiet) bar.emplace([&maker](double seconds) { return maker.Bar(seconds); });
    (*batch)->Run(pairs, command.side_by_side, maker, stop.get_token());
  }
  // A table says of each row how far it has come, but one without any score must not replace an
  // older one.
  const bool has_no_scores =
      std::ranges::all_of(maker.rows(), [](const Row& row) { return row.frames == 0; });
  Outcome outcome = Conclude(command, *files, maker.rows(), {},
                             OutputFor(command, has_no_scores, stop.get_token()));
  outcome.status.Update(StatusOf(maker.rows()));
  maker.Finish(outcome.status.ok());
  return outcome;
}

}  // namespace vmafd
