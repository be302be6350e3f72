#include "engine/memory/workspace.h"

#include <chrono>
#include <utility>

#include "base/status.h"

namespace vmafd {

std::shared_ptr<const Workspace::Buffers> Workspace::Acquire() const {
  const MutexLock lock(mutex_);
  return current_.buffers;
}

WorkspaceSize Workspace::size() const {
  const MutexLock lock(mutex_);
  return current_.buffers != nullptr ? current_.buffers->size : WorkspaceSize();
}

absl::Status Workspace::Resize(WorkspaceSize size, Allocator allocate) {
  VMAFD_ASSIGN_OR_RETURN(Generation other, Make(size, allocate));
  const MutexLock lock(mutex_);
  std::swap(current_, other);
  std::erase_if(retired_, [](const std::future<void>& released) {
    return released.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  if (other.released.valid()) retired_.push_back(std::move(other.released));
  return absl::OkStatus();
}

void Workspace::AwaitOldBuffers() {
  for (std::future<void>& released : std::exchange(retired_, {})) released.get();
}

absl::Status Workspace::ResizeAfterRelease(WorkspaceSize size, WorkspaceSize fallback,
                                           Allocator allocate) {
  const MutexLock lock(mutex_);
  current_.buffers.reset();
  if (current_.released.valid()) current_.released.get();
  absl::StatusOr<Generation> made = Make(size, allocate);
  absl::Status status = made.status();
  if (!made.ok()) made = Make(fallback, allocate);
  if (made.ok()) current_ = *std::move(made);
  return status;
}

absl::StatusOr<Workspace::Generation> Workspace::Make(WorkspaceSize size, Allocator allocate) {
  if (size == WorkspaceSize()) return Generation();
  auto buffers = std::make_unique<Buffers>(size);
  for (int stream = 0; stream < kStreams; ++stream) {
    VMAFD_ASSIGN_OR_RETURN(buffers->scratch[stream], allocate(size.scratch_bytes));
    VMAFD_ASSIGN_OR_RETURN(buffers->cleared[stream], allocate(size.cleared_bytes));
  }
  const auto released = std::make_shared<std::promise<void>>();
  const auto release = [released](const Buffers* unused) {
    delete unused;
    released->set_value();
  };
  return Generation{{buffers.release(), release}, released->get_future()};
}

}  // namespace vmafd
