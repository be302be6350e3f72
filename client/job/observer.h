// How a front end follows a job while it runs.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "client/job/result.h"
#include "engine/scores/results.h"

namespace vmafd {

// Override what is of interest. The calls come in this order:
//
//   OnAccepted, OnScoringBegin, OnProgress and OnFrame..., OnScoringEnd, OnRenditionEnd...
//
// with warnings and notes among them. They come one at a time, though not all from one thread, and
// scoring waits for each. Only OnNote() may be called beside another.
//
// A method that returns a failure stops the job. Before OnScoringBegin() the failure is RunJob()'s
// error. Later it becomes the status of an incomplete result.
class JobObserver {
 public:
  virtual ~JobObserver() = default;

  // The session is open. The acceptance names the scores, and lives until RunJob() returns.
  virtual absl::Status OnAccepted(const Acceptance& /*acceptance*/) { return absl::OkStatus(); }

  // Frames are about to be read. `expected_frames` is an estimate, which a pipe may lack.
  virtual void OnScoringBegin(std::optional<int64_t> /*expected_frames*/) {}
  // How many of the expected frames are done.
  virtual void OnProgress(int64_t /*frames*/) {}
  // One frame's scores, in order for each rendition. `time` is the reference frame's, in seconds.
  virtual absl::Status OnFrame(const FrameScores& /*scores*/, std::optional<double> /*time*/) {
    return absl::OkStatus();
  }
  // Follows every OnScoringBegin(), whatever the outcome. A stop that has been requested by the
  // time this returns marks the result as incomplete.
  virtual void OnScoringEnd() {}

  // The rendition's result is final.
  virtual absl::Status OnRenditionEnd(int /*rendition*/, const RenditionResult& /*result*/) {
    return absl::OkStatus();
  }

  // A warning about the reference comes once for each rendition.
  virtual absl::Status OnWarning(int /*rendition*/, const Remark& /*warning*/) {
    return absl::OkStatus();
  }
  // A note or conversion, which comes once however many renditions share it, or a notice of the
  // scorer, such as the loss of a daemon.
  virtual void OnNote(std::string_view /*text*/) {}
};

}  // namespace vmafd
