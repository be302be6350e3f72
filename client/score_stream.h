#pragma once

#include <array>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "base/frame_ledger.h"
#include "engine/scores/request.h"
#include "engine/scores/results.h"

namespace vmafd {

// Gets each frame's scores as soon as they exist, in order for each rendition. Calls come one at a
// time from a thread of the library's, and must not wait for the stream.
using ScoreCallback = std::function<void(const FrameScores&)>;

// A picture in the caller's memory, in its input's format. A semi-planar one has two planes.
struct Picture {
  std::array<const void*, 3> planes{};
  // Bytes from one row to the next. 0 if the rows have no padding.
  std::array<ptrdiff_t, 3> strides{};
};

// How a ScoreStream reaches its session. For the library's own use.
class Transport {
 public:
  // Destruction cancels a session that is still going, and ends all calls to its stream.
  virtual ~Transport() = default;

  // Where the pictures of a frame inside the window go.
  virtual uint8_t* slot(int64_t frame) = 0;
  virtual bool copies_frames() const = 0;
  // These never block, and their calls come one at a time. A failure comes back as the outcome.
  virtual void Submit(int input, int64_t frame) = 0;
  virtual void End(int input, int64_t frame_count) = 0;
  virtual void Cancel(const absl::Status& cause) = 0;
  // If so, Lend may stand in for filling a slot.
  virtual bool takes_loans() const { return false; }
  virtual void Lend(int /*input*/, int64_t /*frame*/, const std::shared_ptr<const uint8_t>&) {}
};

// One scoring session. Input 0 is the reference, input r + 1 is rendition r, and frames count from
// 0. Thread-safe. Destroying a stream that has no outcome yet cancels it.
class ScoreStream {
 public:
  // How far ahead of a missing frame Write takes one.
  static constexpr int kReorderLimit = 64;

  ScoreStream(const Request& request, ScoreCallback on_scores);

  const Acceptance& acceptance() const { return acceptance_; }
  // False if what is written into a slot goes straight to the device: in process or by shared
  // memory.
  bool copies_frames() const { return transport_->copies_frames(); }
  // True if Lend saves the copy into a slot: in process on the CPU.
  bool takes_loans() const { return transport_->takes_loans(); }

  // Copies the planes that the session needs. Frames may come out of order, as from an encoder, and
  // those that the window has no room for are kept meanwhile. Blocks while the session catches up.
  absl::Status Write(int input, int64_t frame, const Picture& picture);

  // Gives the frame's slot, to be filled with the frame's first bytes and then submitted. It blocks
  // until the frames a window earlier are scored, so a thread must not run that far ahead of frames
  // which it has yet to submit itself. It gives nothing if other inputs have ended before the
  // frame.
  absl::StatusOr<std::optional<std::span<uint8_t>>> Borrow(int input, int64_t frame);
  absl::Status Submit(int input, int64_t frame);
  // Borrow, a copy of `picture` into the slot, and Submit in one call. If the stream takes loans,
  // and the picture is aligned as its samples are, it is scored where it lies. It must then stay
  // unchanged until the stream lets go of it, on any thread. Its deleter must not call the stream.
  absl::Status Lend(int input, int64_t frame, const std::shared_ptr<const uint8_t>& picture);

  // Lets the other inputs go on without this one. Call it after the input's last frame.
  absl::Status End(int input, int64_t frame_count);
  // Ends every input that is still open after the last frame that it was given, and waits.
  absl::StatusOr<Summary> Finish();
  // Waits until every input has been ended and scored, or the session has failed.
  absl::StatusOr<Summary> Wait();
  void Cancel(const absl::Status& cause);

  // For transports. Attach comes once, before the stream is handed out.
  void Attach(Acceptance acceptance, std::unique_ptr<Transport> transport);
  void OnProgress(std::span<const FrameScores> scores, int64_t window_end);
  void OnOutcome(const absl::StatusOr<Summary>& outcome);

 private:
  using Lock = std::unique_lock<std::mutex>;
  struct Input {
    Format format;
    // One more than the highest frame given.
    int64_t frames = 0;
    // Frames that came before their slot could.
    std::map<int64_t, std::vector<uint8_t>> early;
    // Once it is known. The end is sent after the last early frame.
    std::optional<int64_t> count;
    bool ended = false;
  };

  // These need the mutex, and those that take the lock may release it for a while.
  absl::Status Failure() const;
  absl::StatusOr<std::optional<std::span<uint8_t>>> AwaitSlot(Lock& lock, int input, int64_t frame);
  absl::Status Commit(int input, int64_t frame);
  absl::Status SendEarlyFrames(Lock& lock);
  absl::StatusOr<bool> SendEarlyFrame(Lock& lock, int input);

  const ScoreCallback on_scores_;
  Acceptance acceptance_;
  // Guards the ledger, the inputs and the two results.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<FrameLedger> ledger_;
  std::vector<Input> inputs_;
  absl::Status cancelled_;
  std::optional<absl::StatusOr<Summary>> outcome_;
  // Declared last, so that its calls end before the rest goes.
  std::unique_ptr<Transport> transport_;
};

}  // namespace vmafd
