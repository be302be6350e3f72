// What the readers know of recent frames, for whoever gets their scores.
#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "client/cli/input/input.h"
#include "client/cli/input/thumbnail.h"

namespace vmafd {

struct FrameNote {
  // In its file.
  int64_t source_frame = 0;
  std::optional<double> time;
  // Null if no luma is scored.
  std::shared_ptr<const Thumbnail> thumbnail;
  // Of the bytes that are scored, while digests are wanted.
  size_t digest = 0;
  // Null unless pictures are kept.
  Bytes picture;
};

// Frames count from the session's first. Thread-safe.
class FrameNotes {
 public:
  FrameNotes(size_t inputs, bool keeps_pictures) : keeps_pictures(keeps_pictures), notes_(inputs) {}

  void Add(int input, int64_t frame, FrameNote note) {
    const std::lock_guard lock(mutex_);
    notes_[input][frame] = std::move(note);
    if (input == 0) changed_.notify_all();
    const auto reference = notes_[0].find(frame);
    for (size_t other = 1; other < notes_.size() && reference != notes_[0].end(); ++other) {
      const auto found = notes_[other].find(frame);
      if (found != notes_[other].end() && found->second.digest != reference->second.digest)
        identical_ &= ~(1u << (other - 1));
    }
  }

  // Has the rendition's digests compared with the reference's. Call it before the first frame.
  void WatchForIdentity(int rendition) { identical_ |= 1u << rendition; }
  // Whether it is watched, and has not differed so far.
  bool identical(int rendition) const { return (identical_ >> rendition & 1) != 0; }
  bool wants_digests() const { return identical_ != 0; }

  void EndReference() {
    const std::lock_guard lock(mutex_);
    reference_ended_ = true;
    changed_.notify_all();
  }

  std::optional<FrameNote> Find(int input, int64_t frame) const {
    const std::lock_guard lock(mutex_);
    const auto found = notes_[input].find(frame);
    return found == notes_[input].end() ? std::nullopt : std::optional(found->second);
  }

  // Nothing if the reference ends before the frame.
  std::optional<FrameNote> AwaitReference(int64_t frame) const {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return reference_ended_ || notes_[0].contains(frame); });
    lock.unlock();
    return Find(0, frame);
  }

  void Forget(int64_t notes_before, int64_t pictures_before) {
    const std::lock_guard lock(mutex_);
    for (auto& notes : notes_) {
      notes.erase(notes.begin(), notes.lower_bound(notes_before));
      for (auto note = notes.begin(); note != notes.end() && note->first < pictures_before; ++note)
        note->second.picture.reset();
    }
  }

  const bool keeps_pictures;

 private:
  // A bit for each rendition.
  std::atomic<uint32_t> identical_ = 0;
  // Guards the two below.
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::vector<std::map<int64_t, FrameNote>> notes_;
  bool reference_ended_ = false;
};

}  // namespace vmafd
