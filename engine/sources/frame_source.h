// Each input of a session has a source, which brings its pictures to the device. Nothing else in
// the engine knows what kind a source is, and one session may mix kinds.
//
// To add a kind, write one file in this folder with a FrameSource and its SourceKind, as
// uploaded_frames.h does. Whoever opens a session names the kinds in SessionOptions::sources.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/format.h"
#include "engine/sources/uploads.h"
#include "kernels/common/batch.h"

namespace vmafd {

// Consecutive frames of a session, whose first frame is 0.
struct FrameSpan {
  int64_t first = 0;
  int count = 0;

  int64_t end() const { return first + count; }
};

// One input's share of a ring of slots. Frame f takes slot f % slots.
struct RingShare {
  uint8_t* ring = nullptr;
  // Of the share, in each slot.
  size_t offset = 0;
  size_t slot_bytes = 0;
  int slots = 1;

  uint8_t* at(int64_t frame) const { return ring + frame % slots * slot_bytes + offset; }
};

// How a source that makes its own frames tells the session of them. Thread-safe. The calls follow
// the rules of FrameLedger, never block, and fail once the session has ended.
class FrameFeed {
 public:
  virtual ~FrameFeed() = default;

  // False once other inputs have ended before the frame.
  virtual bool Needs(int64_t frame) = 0;
  // The frame can now be staged.
  virtual absl::Status Commit(int64_t frame) = 0;
  // Calls `announce` once the session knows of the end, and ahead of its outcome. A client who
  // hears of the end from there may so rely on it.
  virtual absl::Status End(int64_t frame_count, absl::FunctionRef<void()> announce) = 0;
  // Ends the session, with `cause` as its outcome.
  virtual void Fail(const absl::Status& cause) = 0;
};

// One input's pictures, on their way to the device. It lives until the device has finished with
// them. The engine calls it from several threads with no lock held, but a frame passes through the
// calls in order: it is written or lent, committed, staged, and released.
class FrameSource {
 public:
  virtual ~FrameSource() = default;

  // These two are for a source that makes its own frames; a client commits those that it writes.
  // Start is called once, when the session opens. Frames below SourceInput::window may then be
  // committed, and later those below each `window_end`. OnRoom may be called before Start returns,
  // and is called again when the end of another input changes what is needed.
  virtual void Start(std::unique_ptr<FrameFeed> /*feed*/) {}
  virtual void OnRoom(int64_t /*window_end*/) {}

  // Where the client writes the picture of a frame inside the window. Null if it writes none.
  virtual uint8_t* place(int64_t /*frame*/) { return nullptr; }
  // Whether Lend() is available. It scores the caller's buffer where it lies, which saves the write
  // to place(). The buffer must be aligned as its samples are.
  virtual bool takes_loans() const { return false; }
  virtual void Lend(int64_t /*frame*/, const std::shared_ptr<const uint8_t>& /*picture*/) {}

  // Enqueues whatever brings the committed frames to the device, and writes where each will lie.
  // Frames come in order. It never waits. A failure ends the session; the code UNAVAILABLE is
  // only for a device that is lost.
  virtual absl::Status Stage(FrameSpan frames, Uploads& uploads,
                             std::span<DevicePicture> pictures) = 0;
  // No kernel will read a frame below this one again.
  virtual void ReleaseBelow(int64_t /*frame*/) {}
};

// What a source is made for.
struct SourceInput {
  Backend backend;
  Format format;
  // The kernels read this many bytes from the start of each frame.
  size_t picture_bytes;
  // The frames that may be on their way at a time, and the earlier ones that kernels read.
  int window;
  int history;

  int frames_held() const { return window + history; }
};

// The memory that a source wants. The engine reserves it, and takes it, when the session opens.
struct SourceNeeds {
  // A picture in each slot that the acceptance describes, for the client to write.
  bool client_slot = false;
  // Those slots as a ring of `window` in host memory, which is pinned or shared with the client.
  bool host_ring = false;
  // A picture in each of the frames_held() slots of the session's ring on the device.
  bool device_ring = false;
  // Working memory of its own: this much pinned, and as much on the device.
  size_t own_bytes = 0;
  // Memory that it gets elsewhere, and that counts against the budgets.
  size_t outside_host_bytes = 0;
  size_t outside_device_bytes = 0;
  // For a live session: the share of the decoders that one frame a second takes.
  double decoder_share = 0;
};

// What a source gets for its needs. It all holds anything at first.
struct SourceMemory {
  RingShare host;
  RingShare device;
  uint8_t* own_host = nullptr;
  uint8_t* own_device = nullptr;
};

// Makes sources of one kind. Thread-safe.
class SourceKind {
 public:
  virtual ~SourceKind() = default;

  // Fails, and so refuses the session, if this kind cannot serve the input.
  virtual absl::StatusOr<SourceNeeds> NeedsFor(const SourceInput& input) const = 0;
  virtual absl::StatusOr<std::unique_ptr<FrameSource>> Create(const SourceInput& input,
                                                              const SourceMemory& memory) const = 0;
};

}  // namespace vmafd
