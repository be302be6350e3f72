// Whose frames go to the device next. It has no threads and reads no clock: its answers follow from
// the sessions' accounts and the time that it is told.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "engine/schedule/clock.h"

namespace vmafd {

// What the device took for a batch.
struct BatchTimes {
  // From its first kernel's start to its end. That is its own time only if it ran alone, as a
  // trial's does.
  double elapsed_seconds = 0;
  // By how much it kept the device busy longer than earlier batches had. That is right on average,
  // but among batches that overlap it is not divided fairly.
  double busy_seconds = 0;
  double link_seconds = 0;
};

// A stretch in which one batch job has the device to itself, which shows what its frames cost.
struct SoloTurn {
  TimePoint began;
  // Of the batches that have finished, and that met no other job's.
  int frames = 0;
  double device_seconds = 0;
  double link_seconds = 0;
};

// What the policy knows of the owner of some sessions.
struct PrincipalAccount {
  double weight = 1;

  // The rest is the policy's to change. The seconds that its batch jobs have been charged, over its
  // weight, on a scale that all principals share.
  double charged_seconds = 0;
  // The latest start of any of its batch jobs' batches, on their scale.
  double latest_start = 0;
};

// What the policy knows of one session.
struct SessionAccount {
  // 0 for a batch job.
  double live_frame_rate = 0;
  int window = 0;
  // The frames of a full batch.
  int batch_frames = 1;
  // The frames that are waiting to be submitted, which the caller keeps up to date.
  int ready_frames = 0;
  // It outlives the session. All that have none count as one principal's.
  PrincipalAccount* principal = nullptr;

  // The rest is the policy's to change.
  int frames_on_device = 0;
  // Those of its batches on the device that did not go first.
  int queued_batches = 0;
  // The seconds that it has been charged, on a scale that its principal's sessions share.
  double charged_seconds = 0;
  // What all its frames have cost, live ones too.
  double used_seconds = 0;
  // It counts as busy until then, even with no frames: its client is about to send more.
  TimePoint busy_until;
  // When a live session, at its stated rate, is due for its next frame.
  TimePoint next_frame_due;
  // What a frame is charged. Unknown until a batch has finished.
  std::optional<double> frame_seconds;
  std::optional<SoloTurn> solo;
  // When its last solo turn ended. Until then the cost is only a rough one.
  std::optional<TimePoint> timed_at;
};

// Live sessions within their rate go first. The rest of the device's seconds go to the principals
// by their weights, and within each to its sessions equally:
//
// - The principal that has been charged least goes next, with its session that has. Either waits if
//   it gets too far ahead of another that is busy, also while that one's client is refilling its
//   window. Without that wait the shares would follow the sessions' windows.
// - A session's cost is measured in an occasional solo turn. The times of batches that overlap
//   cannot be divided fairly, and one batch alone does not fill the device.
// - A batch job with half its window on the device waits for a full batch, since a short one frees
//   few slots, and so begets another.
// - While sessions share the device a batch is bounded in time, and beside a live session so is
//   the work that batch jobs may queue.
//
// Not thread-safe.
class BatchPolicy {
 public:
  struct Choice {
    // A place among the accounts.
    size_t session;
    int most_frames;
  };
  // The terms on which a batch was submitted.
  struct Charge {
    int frames = 0;
    double estimated_seconds = 0;
    // It went first as a live session's, and so is not counted among the shares.
    bool live = false;
    // It is part of a solo turn, and no other job's batch is on the device.
    bool timed_alone = false;
  };

  // `batch_time` is the longest that a batch of several frames should delay other sessions.
  explicit BatchPolicy(Seconds batch_time) : batch_seconds_(batch_time.count()) {}

  // `accounts` has every open session. Nothing if no batch should be submitted until a frame has
  // come, a batch has finished, or the time of NextChange() has come.
  std::optional<Choice> Choose(std::span<const SessionAccount* const> accounts,
                               TimePoint now) const;

  // When Choose() may answer otherwise, though no account has changed. Nothing for never.
  static std::optional<TimePoint> NextChange(std::span<const SessionAccount* const> accounts,
                                             TimePoint now);

  // Books a batch that is being submitted.
  Charge Submit(SessionAccount& account, int frames, TimePoint now);
  // Books its end. `times` is nothing if it failed.
  void Finish(SessionAccount& account, const Charge& charge, std::optional<BatchTimes> times,
              TimePoint now);

  // Whether it is owed so much that a new account would do as well.
  bool CanForget(const PrincipalAccount& principal) const {
    return StartOf(principal) > principal.charged_seconds;
  }

 private:
  const PrincipalAccount& PrincipalOf(const SessionAccount& account) const {
    return account.principal != nullptr ? *account.principal : everyone_;
  }
  PrincipalAccount& PrincipalOf(const SessionAccount& account) {
    return account.principal != nullptr ? *account.principal : everyone_;
  }
  // Of the account's next batch, on the scale of its charged_seconds.
  double StartOf(const SessionAccount& account) const;
  double StartOf(const PrincipalAccount& principal) const;
  bool IsTooFarAhead(const SessionAccount& account, const SessionAccount& of) const;
  double FrameSeconds(const SessionAccount& account) const;
  bool WantsSoloTurn(const SessionAccount& account, TimePoint now) const;
  void MeasureSoloTurn(SessionAccount& account, int frames, const BatchTimes& times, TimePoint now);

  const double batch_seconds_;
  PrincipalAccount everyone_;
  // The latest start of any batch job's batch, on the principals' scale.
  double latest_start_ = 0;
  // What batch jobs have on the device.
  int queued_batches_ = 0;
  double queued_seconds_ = 0;
  // Of the latest solo turn. While it is under way, its end is that of its latest batch.
  TimePoint solo_began_;
  TimePoint solo_ended_;
};

}  // namespace vmafd
