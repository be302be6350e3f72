#include "client/report/line_writer.h"

#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <string>
#include <utility>

#include "client/decide/statistics.h"
#include "client/report/input_details.h"
#include "client/report/output_file.h"
#include "nlohmann/json.hpp"

namespace vmafd {
namespace {

ReportJson NewLine(const char* type, int rendition) {
  ReportJson line;
  line["type"] = type;
  line["rendition"] = rendition;
  return line;
}

ReportJson ToJson(const Statistics& statistics, int digits) {
  ReportJson object = ReportJson::object();
  for (const auto& [name, value] : statistics) object[name] = RoundedScore(value, digits);
  return object;
}

}  // namespace

absl::Status LineWriter::OnAccepted(const Acceptance& acceptance) {
  const std::string& path = options_.lines;
  if (path.empty()) return status_;
  if (IsStream(path) || access(path.c_str(), F_OK) != 0) Open();
  terms_ = acceptance.renditions;
  windows_.resize(terms_.size());
  return status_;
}

absl::Status LineWriter::OnFrame(const FrameScores& scores, std::optional<double> time) {
  if (terms_.empty() || has_given_up_) return status_;
  if (writer_ == nullptr) Open();
  ReportJson line = NewLine("frame", scores.rendition);
  line["frame"] = scores.frame;
  line["time"] = RoundedScore(time.value_or(NAN), 0);
  ReportJson& metrics = line["metrics"] = ReportJson::object();
  const std::vector<std::string>& columns = terms_[scores.rendition].columns;
  for (size_t i = 0; i < columns.size(); ++i)
    metrics[columns[i]] = RoundedScore(scores.values[i], options_.log_style.digits);
  Write(line);
  if (options_.window > 0) {
    windows_[scores.rendition].push_back(scores);
    if (std::ssize(windows_[scores.rendition]) == options_.window) CloseWindow(scores.rendition);
  }
  return status_;
}

absl::Status LineWriter::OnWarning(int rendition, const Remark& warning) {
  if (terms_.empty() || has_given_up_) return status_;
  ReportJson line = NewLine("warning", rendition);
  line["text"] = warning.text;
  line["code"] = warning.code;
  Write(line);
  return status_;
}

absl::Status LineWriter::OnRenditionEnd(int rendition, const RenditionResult& result) {
  if (terms_.empty() || has_given_up_) return status_;
  CloseWindow(rendition);
  ReportJson line = NewLine("summary", rendition);
  line["complete"] = result.complete;
  line["frames"] = result.summary.frames;
  ReportJson& metrics = line["metrics"] = ReportJson::object();
  for (size_t i = 0; i < result.summary.pooled.size(); ++i) {
    const auto [min, max, mean, harmonic_mean] = result.summary.pooled[i];
    metrics[terms_[rendition].columns[i]] =
        ToJson({{"mean", mean}, {"harmonic_mean", harmonic_mean}, {"min", min}, {"max", max}},
               options_.log_style.digits);
  }
  line["remarks"] = RemarkDetails(result.remarks);
  Write(line);
  return status_;
}

void LineWriter::CloseWindow(int rendition) {
  const std::vector<FrameScores> frames = std::exchange(windows_[rendition], {});
  if (frames.empty()) return;
  ReportJson line = NewLine("window", rendition);
  line["first"] = frames.front().frame;
  line["last"] = frames.back().frame;
  ReportJson& metrics = line["metrics"] = ReportJson::object();
  const std::vector<std::string>& columns = terms_[rendition].columns;
  for (size_t i = 0; i < columns.size(); ++i) {
    metrics[columns[i]] =
        ToJson(ComputeStatistics(frames, i, {}, options_.percentiles), options_.log_style.digits);
  }
  Write(line);
}

absl::Status LineWriter::Finish(const Patience& patience) {
  if (writer_ == nullptr || !status_.ok()) return status_;
  const int error = has_given_up_ ? ETIMEDOUT : writer_->Flush(patience);
  writer_.reset();
  return StatusOfWriting(options_.lines, error);
}

void LineWriter::Open() {
  writer_ = StartWriting(options_.lines, kMostWaitingBytes);
  if (!held_.empty()) WriteText(std::move(held_));
}

void LineWriter::Write(const ReportJson& line) {
  const std::string text = Serialize(line) + "\n";
  writer_ != nullptr ? WriteText(text) : static_cast<void>(held_ += text);
}

void LineWriter::WriteText(std::string text) {
  if (!status_.ok() || has_given_up_) return;
  const int error = writer_->Write(std::move(text), {limits_.stall_time_with_full_buffer(), stop_});
  has_given_up_ = error == ETIMEDOUT;
  if (!has_given_up_) status_ = StatusOfWriting(options_.lines, error);
}

}  // namespace vmafd
