// What is kept of one encode once it is scored: enough for a table, a gate and a curve.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "client/decide/gate.h"
#include "client/decide/statistics.h"
#include "client/job/result.h"

namespace vmafd {

// What the user says of an encode, apart from how to read it.
struct Labels {
  // Encodes of one title are compared with each other. Empty for the reference's name.
  std::string title;
  // Those of one title and series make a curve. It may be empty.
  std::string series;
  // The path of an earlier log, or empty.
  std::string baseline;
  // Names and values that only go into the table.
  std::vector<std::pair<std::string, std::string>> others;
};

// What is asked of every encode.
struct Demands {
  std::vector<Requirement> requirements;
  // What a ladder's cheapest good encode must reach. One without a name means the first main
  // score's mean, at least as good as the limit.
  std::optional<Requirement> target;
  Strictness strictness;
};

struct Row {
  // From the least to the most serious.
  enum class State : uint8_t { kComplete, kInterrupted, kCutShort, kFailed };

  // Of the mean, or of an aggregate. NaN if there is no such score.
  double ValueOf(std::string_view metric) const;
  bool misses_a_requirement() const;

  Labels labels;
  std::string reference;
  std::string distorted;
  State state = State::kComplete;
  // Why it is not complete.
  std::string error;

  // As the encode has them: "1280x720", and FFmpeg's name or empty.
  std::string size;
  std::string codec;
  // Of the whole video stream, whichever frames were scored. NaN if it is unknown.
  double kilobits_per_second = NAN;
  int64_t frames = 0;
  // The main columns, and the figures for the whole clip.
  std::vector<std::pair<std::string, Statistics>> metrics;
  Statistics aggregates;
  // Codes and texts.
  std::vector<std::pair<std::string, std::string>> warnings;
  // For each requirement.
  std::vector<Verdict> verdicts;
  bool reaches_target = false;

  // Its parts of the printed summary and of the page, if those are made.
  std::string summary;
  std::string page_part;
};

// "complete", "interrupted", "cut short" or "failed".
const char* StateName(Row::State state);

// For an encode without scores. A Cancelled cause stands for an interruption.
Row RowWithoutScores(const Labels& labels, const std::string& reference,
                     const std::string& distorted, const absl::Status& cause,
                     const Demands& demands);

// The result has kept its frames. This leaves the bitrate out, which takes reading the file.
Row RowOf(const Labels& labels, const JobResult& result, int rendition, const Demands& demands,
          const Baseline& baseline, std::span<const double> percentiles);
// NaN if it is unknown.
double KilobitsPerSecond(const InputResult& input, const std::stop_token& stop);

}  // namespace vmafd
