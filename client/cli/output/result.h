// All that a job has found.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/cli/input/frame_notes.h"
#include "client/cli/pairing.h"
#include "engine/scores/results.h"

namespace vmafd {

struct WorstFrame {
  int64_t frame;
  double value;
  FrameNote reference;
  FrameNote distorted;
};

struct RenditionResult {
  // Kept only if something will read them. The times are the reference's, or NaN.
  std::vector<FrameScores> frames;
  std::vector<double> times;
  RenditionSummary summary;
  Remarks remarks;
  // The columns to print: those of the models and of the features asked for, or else all.
  std::vector<size_t> headline;
  // The column that ranks frames, and the worst first.
  size_t ranking = 0;
  std::vector<WorstFrame> worst;
  bool complete = true;
};

// All that it refers to outlives it.
struct Result {
  const CommandLine& command;
  const Pairing& pairing;
  const Acceptance& acceptance;
  const std::vector<Fed>& fed;
  const std::vector<RenditionResult>& renditions;
  double seconds;
};

}  // namespace vmafd
