#include "engine/slab_pool.h"

#include <algorithm>

#include "base/status.h"

namespace vmafd {

SlabPool::SlabPool(Device& device, Memory kind, size_t slab_bytes, bool separate)
    : device_(device), kind_(kind), slab_bytes_(slab_bytes), separate_(separate) {}

SlabPool::~SlabPool() {
  for (const Slab& slab : slabs_) device_.Free(kind_, slab.data);
}

absl::Status SlabPool::Reserve(size_t bytes) {
  if (bytes == 0 || separate_) return absl::OkStatus();
  VMAFD_ASSIGN_OR_RETURN(Slab slab, NewSlab(bytes));
  const std::lock_guard lock(mutex_);
  use_.reserved += slab.bytes;
  slabs_.push_back(std::move(slab));
  return absl::OkStatus();
}

absl::StatusOr<Buffer> SlabPool::Take(size_t bytes) {
  if (bytes == 0) return Buffer();
  if (separate_) return TakeSeparate(bytes);
  const size_t rounded = Aligned(bytes);
  std::unique_lock lock(mutex_);
  Buffer buffer = Carve(rounded);
  if (buffer == nullptr) {
    // Other sessions go on opening and closing while the driver works.
    lock.unlock();
    absl::StatusOr<Slab> slab = NewSlab(std::max(rounded, slab_bytes_));
    if (!slab.ok()) {
      FreeUnusedSlabs();
      VMAFD_ASSIGN_OR_RETURN(slab, NewSlab(rounded));
    }
    lock.lock();
    use_.reserved += slab->bytes;
    slabs_.push_back(*std::move(slab));
    buffer = Carve(rounded);
  }
  lock.unlock();
  device_.OnHandOut(kind_, buffer.get(), bytes);
  return buffer;
}

MemoryUse SlabPool::use() const {
  const std::lock_guard lock(mutex_);
  return use_;
}

absl::StatusOr<Buffer> SlabPool::TakeSeparate(size_t bytes) {
  VMAFD_ASSIGN_OR_RETURN(uint8_t* const data, device_.Allocate(kind_, bytes));
  device_.OnHandOut(kind_, data, bytes);
  const std::lock_guard lock(mutex_);
  use_.reserved = use_.live += bytes;
  return Buffer(data, [this, bytes](uint8_t* taken) {
    device_.Free(kind_, taken);
    const std::lock_guard held(mutex_);
    use_.reserved = use_.live -= bytes;
  });
}

absl::StatusOr<SlabPool::Slab> SlabPool::NewSlab(size_t bytes) {
  VMAFD_ASSIGN_OR_RETURN(uint8_t* const data, device_.Allocate(kind_, bytes));
  return Slab{data, bytes, {{0, bytes}}};
}

Buffer SlabPool::Carve(size_t bytes) {
  // The tightest fit leaves the large gaps to large sessions.
  Slab* best = nullptr;
  std::pair<size_t, size_t> gap;
  for (Slab& slab : slabs_) {
    for (const auto& [offset, length] : slab.gaps) {
      if (length < bytes || (best != nullptr && length >= gap.second)) continue;
      best = &slab;
      gap = {offset, length};
    }
  }
  if (best == nullptr) return nullptr;
  best->gaps.erase(gap.first);
  if (gap.second > bytes) best->gaps[gap.first + bytes] = gap.second - bytes;
  use_.live += bytes;
  return Buffer(best->data + gap.first,
                [this, best, bytes](uint8_t* data) { Return(*best, data - best->data, bytes); });
}

void SlabPool::Return(Slab& slab, size_t offset, size_t bytes) {
  const std::lock_guard lock(mutex_);
  use_.live -= bytes;
  if (const auto after = slab.gaps.extract(offset + bytes)) bytes += after.mapped();
  const auto gap = slab.gaps.emplace(offset, bytes).first;
  if (gap == slab.gaps.begin()) return;
  const auto before = std::prev(gap);
  if (before->first + before->second == offset) {
    before->second += bytes;
    slab.gaps.erase(gap);
  }
}

void SlabPool::FreeUnusedSlabs() {
  const std::lock_guard lock(mutex_);
  slabs_.remove_if([this](const Slab& slab) {
    if (slab.gaps.size() != 1 || slab.gaps.begin()->second != slab.bytes) return false;
    device_.Free(kind_, slab.data);
    use_.reserved -= slab.bytes;
    return true;
  });
}

}  // namespace vmafd
