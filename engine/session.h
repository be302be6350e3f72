#pragma once

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "base/frame_ledger.h"
#include "engine/schedule/scheduler.h"
#include "engine/scores/results.h"
#include "engine/sources/frame_source.h"

namespace vmafd {

// One reference and its renditions, as Engine::Open gives it. For each frame of an input that the
// client writes: wait until Place says kNow, write the picture to source(input).place(frame) or
// lend it, and Commit.
//
// Thread-safe, and no call blocks. Destruction cancels the session. Its memory and its reservation
// are given back once it is destroyed and its sink has had the outcome.
class Session {
 public:
  // Starts the sources of a session that the scheduler has.
  Session(Scheduler& scheduler, Scheduler::Handle handle,
          std::shared_ptr<SessionResources> resources, Acceptance acceptance);
  ~Session();

  const Acceptance& acceptance() const { return acceptance_; }
  FrameSource& source(int input) const { return resources_->pictures.source(input); }

  // As in FrameLedger. A refusal leaves the session as it was.
  absl::StatusOr<Placement> Place(int input, int64_t frame) const;
  absl::Status Commit(int input, int64_t frame);
  absl::Status End(int input, int64_t frame_count);
  // Whether it has whole frames that have yet to be scored.
  bool busy() const;
  // What its frames so far have cost of the device.
  double used_seconds() const { return scheduler_.UsedSeconds(handle_); }
  // Stops submitting. `cause` becomes the outcome, unless there is one already.
  void Cancel(const absl::Status& cause);

 private:
  Scheduler& scheduler_;
  const Scheduler::Handle handle_;
  const std::shared_ptr<SessionResources> resources_;
  const Acceptance acceptance_;
};

}  // namespace vmafd
