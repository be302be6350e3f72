// The kernels' working memory. It belongs to the streams and not to a session: a stream runs one
// batch at a time, so all sessions share it, and the most demanding open session sets its size.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <future>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "engine/memory/slab_pool.h"

namespace vmafd {

// The streams that run kernels. With the one that uploads, they fit CUDA's 8 hardware queues.
inline constexpr int kStreams = 4;

// What each stream has.
struct WorkspaceSize {
  // A batch's sums and then its cells, which are cleared ahead of its kernels.
  size_t cleared_bytes = 0;
  size_t scratch_bytes = 0;

  bool operator==(const WorkspaceSize&) const = default;

  // The least size that serves both.
  WorkspaceSize Covering(const WorkspaceSize& other) const {
    return {std::max(cleared_bytes, other.cleared_bytes),
            std::max(scratch_bytes, other.scratch_bytes)};
  }
  size_t device_bytes() const { return kStreams * (Aligned(cleared_bytes) + scratch_bytes); }
};

// Thread-safe, but only one thread at a time may change the size.
class Workspace {
 public:
  struct Buffers {
    WorkspaceSize size;
    std::array<Buffer, kStreams> cleared;
    std::array<Buffer, kStreams> scratch;
  };
  using Allocator = absl::FunctionRef<absl::StatusOr<Buffer>(size_t bytes)>;

  // The buffers for one batch, which holds them until the device has finished it. They stay valid
  // across a change of size. Null if there are none.
  std::shared_ptr<const Buffers> Acquire() const;
  WorkspaceSize size() const;

  // Changes the size while batches go on. The old buffers go with their last batch, so for a moment
  // both sets exist. A failure changes nothing.
  absl::Status Resize(WorkspaceSize size, Allocator allocate);
  // Waits until the buffers that Resize has replaced are back in their pool.
  void AwaitOldBuffers();
  // As Resize, for when both sets do not fit. It holds up new batches, and waits for the old
  // buffers to go first. If the new ones then cannot be had, it fails, and takes those of
  // `fallback`.
  absl::Status ResizeAfterRelease(WorkspaceSize size, WorkspaceSize fallback, Allocator allocate);

 private:
  struct Generation {
    std::shared_ptr<const Buffers> buffers;
    // Ready once the buffers are back in their pool.
    std::future<void> released;
  };

  static absl::StatusOr<Generation> Make(WorkspaceSize size, Allocator allocate);

  // Of earlier generations. Only the thread that changes the size uses it.
  std::vector<std::future<void>> retired_;
  mutable Mutex mutex_;
  Generation current_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace vmafd
