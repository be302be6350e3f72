// One scoring session as its caller sees it: pictures go in, and scores come out.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "base/frame_ledger.h"
#include "base/mutex.h"
#include "engine/scores/request.h"
#include "engine/scores/results.h"

namespace vmafd {

// Gets each frame's scores as soon as they exist, in order for each rendition. Calls come one at a
// time from a thread of the library's, and must not wait for the stream.
using ScoreCallback = std::function<void(const FrameScores&)>;

// Gets the news of an input's decoder. Calls come from threads of the library's, in order for each
// input, and may run beside other inputs' and beside the scores'. They must not wait for the
// stream.
using DecodingCallback = std::function<void(const DecodingProgress&)>;

// A picture in the caller's memory, in its input's format. A semi-planar one has two planes.
struct Picture {
  std::array<const void*, 3> planes{};
  // Bytes from one row to the next. 0 if the rows have no padding.
  std::array<ptrdiff_t, 3> strides{};
};

// Carries a ScoreStream's frames to its session: in this process, on a daemon or on a fleet. Only
// the library implements it. The stream calls a transport with its mutex held, so calls come one at
// a time and must not block.
class Transport {
 public:
  // Cancels a session that is still running. Afterwards the transport no longer calls its stream.
  virtual ~Transport() = default;

  // The memory for all pictures of a frame inside the window. A transport that keeps the inputs'
  // pictures apart overrides place() instead.
  virtual uint8_t* slot(int64_t /*frame*/) { return nullptr; }
  // See ScoreStream::copies_frames().
  virtual bool copies_frames() const = 0;
  // The counterparts of ScoreStream's methods. A failure reaches the stream through OnOutcome().
  virtual void Submit(int input, int64_t frame) = 0;
  virtual void End(int input, int64_t frame_count) = 0;
  virtual void Cancel(const absl::Status& cause) = 0;
  // Whether Lend() is available. It scores the caller's buffer in place, which saves the copy into
  // a slot. Submit() still follows.
  virtual bool takes_loans() const { return false; }
  virtual void Lend(int /*input*/, int64_t /*frame*/, const std::shared_ptr<const uint8_t>&) {}
  // Where one input's picture of a frame is written. `slot_offset` is from the input's terms.
  //
  // New methods go last, because ScoreStream's inline methods put this order into callers' code.
  virtual uint8_t* place(int /*input*/, int64_t frame, size_t slot_offset) {
    return slot(frame) + slot_offset;
  }
  // For an input with a coding. End() follows its last packet, with a count of 0.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): an override keeps it.
  virtual void SendPacket(int /*input*/, Packet /*packet*/) {}
  virtual void SendAlignment(const AlignmentNews& /*news*/) {}
};

// One scoring session, made by Client::Open(). Input 0 is the reference, input r + 1 is rendition
// r, and frames count from 0. Give each input its frames with Write(), with Borrow() and Submit(),
// or with Lend(), or its packets with WritePacket(). Then call Finish().
//
// The session has room for a window of acceptance().window frames, each in a slot that is free
// again once the frame is scored. Thread-safe. Destroying an unfinished stream cancels it.
class ScoreStream {
 public:
  // Write() accepts a frame that is fewer than this many frames ahead of the first missing one.
  static constexpr int kReorderLimit = 64;

  ScoreStream(const Request& request, ScoreCallback on_scores);

  // What the session has agreed to: the names of its scores, the planes it needs, its window.
  const Acceptance& acceptance() const { return acceptance_; }
  // Whether a slot is copied again on its way to the device. In process and with shared memory it
  // is not.
  bool copies_frames() const { return transport_->copies_frames(); }
  // Whether Lend() scores the caller's buffer in place, as it does in process on the CPU.
  bool takes_loans() const { return transport_->takes_loans(); }

  // Copies the planes that the session needs. Frames may come out of order, as from an encoder, and
  // those that the window has no room for are kept meanwhile. Blocks while the session catches up.
  absl::Status Write(int input, int64_t frame, const Picture& picture);

  // Gives the frame's slot, to be filled with the frame's first bytes and then submitted. It blocks
  // until the frames a window earlier are scored, so a thread must not run that far ahead of frames
  // which it has yet to submit itself. It gives nothing if other inputs have ended before the
  // frame, or for a reference that is kept.
  absl::StatusOr<std::optional<std::span<uint8_t>>> Borrow(int input, int64_t frame);
  // Hands a filled slot to the session.
  absl::Status Submit(int input, int64_t frame);
  // Borrow, a copy of `picture` into the slot, and Submit in one call. If the stream takes loans,
  // and the picture is aligned as its samples are, it is scored where it lies. It must then stay
  // unchanged until the stream lets go of it, on any thread. Its deleter must not call the stream.
  absl::Status Lend(int input, int64_t frame, const std::shared_ptr<const uint8_t>& picture);

  // For an input in Request::codings: takes its packets as an encoder gives them, in coding order.
  // Blocks while the decoder catches up. Once the input has no more use for them, they are dropped.
  absl::Status WritePacket(int input, Packet packet);
  // Call this before the first packet, if at all.
  void set_on_decoding(DecodingCallback on_decoding);

  // Tells a daemon that monitors the stream, and else does nothing.
  void ReportAlignment(const AlignmentNews& news);

  // Lets the other inputs go on without this one. Call it after the input's last frame or packet.
  // For packets the count is ignored, since the decoder counts the frames.
  absl::Status End(int input, int64_t frame_count);
  // Ends every input that is still open after the last frame that it was given, and waits.
  absl::StatusOr<Summary> Finish();
  // Waits until every input has been ended and scored, or the session has failed.
  absl::StatusOr<Summary> Wait();
  // Ends the session early. Blocked and later calls fail with `cause`.
  void Cancel(const absl::Status& cause);

  // For transports. Attach comes once, before the stream is handed out.
  void Attach(Acceptance acceptance, std::unique_ptr<Transport> transport);
  void OnProgress(std::span<const FrameScores> scores, int64_t window_end);
  void OnDecoding(const DecodingProgress& progress);
  void OnOutcome(const absl::StatusOr<Summary>& outcome);

 private:
  struct PacketFlow {
    int64_t most_cost = 0;
    int64_t sent_cost = 0;
    int64_t credit_end = 0;
    // The frames that the packets so far will make, once the decoder lets go of them.
    int64_t frames_promised = 0;
    // The decoder fills every slot that it has a frame for. So the ledger counts all of the window
    // as committed, until the decoder has told its count.
    int64_t committed = 0;
    std::optional<int64_t> decoded_count;
    bool ended_in_ledger = false;
  };

  struct Input {
    Format format;
    // One more than the highest frame given.
    int64_t frames = 0;
    // Frames that came before their slot could.
    std::map<int64_t, std::vector<uint8_t>> early;
    // The input's length, once it is known. The end is sent after the last early frame.
    std::optional<int64_t> count;
    bool ended = false;
    // Only for an input whose frames the session makes: one with a coding, or a kept reference.
    std::optional<PacketFlow> packets;
  };

  bool IsKept(int input) const { return input == 0 && acceptance_.reference_is_kept; }
  // OK unless the session has failed or was cancelled.
  absl::Status Failure() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // The ledger's answer for an input of frames, corrected for the packets that have yet to be
  // given.
  absl::StatusOr<Placement> Place(int input, int64_t frame) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void CommitDecodedFrames() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status Commit(int input, int64_t frame) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // The next three release the mutex while they wait for a slot.
  absl::StatusOr<std::optional<std::span<uint8_t>>> AwaitSlot(int input, int64_t frame)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status SendEarlyFrames() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::StatusOr<bool> SendEarlyFrame(int input) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const ScoreCallback on_scores_;
  const int64_t hashed_frames_;
  // Constant after Attach().
  Acceptance acceptance_;
  Mutex mutex_;
  CondVar changed_;
  std::optional<FrameLedger> ledger_ ABSL_GUARDED_BY(mutex_);
  std::vector<Input> inputs_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<const DecodingCallback> on_decoding_ ABSL_GUARDED_BY(mutex_);
  absl::Status cancelled_ ABSL_GUARDED_BY(mutex_);
  std::optional<absl::StatusOr<Summary>> outcome_ ABSL_GUARDED_BY(mutex_);
  // Declared last, so that its calls end before the rest goes.
  std::unique_ptr<Transport> transport_;
};

}  // namespace vmafd
