#include "engine/memory/slab_pool.h"

#include <algorithm>

#include "base/status.h"
#include "engine/scores/retry.h"

namespace vmafd {

absl::Status Budget::Charge(size_t bytes) {
  for (size_t charged = charged_; bytes <= limit_ - charged;) {
    if (charged_.compare_exchange_weak(charged, charged + bytes)) return absl::OkStatus();
  }
  return NoRoomNow(
      absl::StrCat("the budget of ", limit_ >> 20, " MiB of ", name_, " memory is used up"));
}

SlabPool::SlabPool(Device& device, Memory kind, Budget& budget, bool separate)
    : device_(device), kind_(kind), budget_(budget), separate_(separate) {}

SlabPool::~SlabPool() {
  for (const Slab& slab : slabs_) Free(slab.data, slab.bytes);
}

absl::Status SlabPool::Reserve(size_t bytes) {
  if (bytes == 0 || separate_) return absl::OkStatus();
  VMAFD_ASSIGN_OR_RETURN(Slab slab, NewSlab(bytes));
  slab.from_reserve = true;
  const MutexLock lock(mutex_);
  AddSlab(std::move(slab));
  return absl::OkStatus();
}

absl::StatusOr<Buffer> SlabPool::Take(size_t bytes, size_t slab_bytes) {
  if (bytes == 0) return Buffer();
  if (separate_) return TakeSeparate(bytes);
  const size_t rounded = Aligned(bytes);
  Buffer buffer;
  {
    const MutexLock lock(mutex_);
    buffer = Suballocate(rounded);
  }
  if (buffer == nullptr) {
    // Other sessions go on closing while the driver works.
    VMAFD_ASSIGN_OR_RETURN(Slab slab, NewSlab(std::max(rounded, slab_bytes)));
    const MutexLock lock(mutex_);
    AddSlab(std::move(slab));
    buffer = Suballocate(rounded);
  }
  device_.OnHandOut(kind_, buffer.get(), bytes);
  return buffer;
}

void SlabPool::AddSlab(Slab slab) {
  use_.reserved += slab.bytes;
  slabs_.push_back(std::move(slab));
}

MemoryUse SlabPool::use() const {
  const MutexLock lock(mutex_);
  return use_;
}

absl::StatusOr<Buffer> SlabPool::TakeSeparate(size_t bytes) {
  VMAFD_ASSIGN_OR_RETURN(const Slab slab, NewSlab(bytes));
  device_.OnHandOut(kind_, slab.data, bytes);
  const MutexLock lock(mutex_);
  use_.reserved = use_.live += bytes;
  return Buffer(slab.data, [this, bytes](uint8_t* taken) {
    Free(taken, bytes);
    const MutexLock held(mutex_);
    use_.reserved = use_.live -= bytes;
  });
}

absl::StatusOr<SlabPool::Slab> SlabPool::NewSlab(size_t bytes) {
  VMAFD_RETURN_IF_ERROR(budget_.Charge(bytes));
  const absl::StatusOr<uint8_t*> data = device_.Allocate(kind_, bytes);
  if (data.ok()) return Slab{*data, bytes, {{0, bytes}}};
  budget_.Refund(bytes);
  return data.status();
}

void SlabPool::Free(uint8_t* data, size_t bytes) {
  device_.Free(kind_, data);
  budget_.Refund(bytes);
}

Buffer SlabPool::Suballocate(size_t bytes) {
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
  best->unused_calls = 0;
  best->gaps.erase(gap.first);
  if (gap.second > bytes) best->gaps[gap.first + bytes] = gap.second - bytes;
  use_.live += bytes;
  return Buffer(best->data + gap.first,
                [this, best, bytes](uint8_t* data) { Return(*best, data - best->data, bytes); });
}

void SlabPool::Return(Slab& slab, size_t offset, size_t bytes) {
  const MutexLock lock(mutex_);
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
  FreeSlabsIf([](Slab& slab) { return slab.unused(); });
}

void SlabPool::FreeLongUnusedSlabs(int calls) {
  FreeSlabsIf([calls](Slab& slab) {
    return !slab.from_reserve && slab.unused() && ++slab.unused_calls > calls;
  });
}

void SlabPool::FreeSlabsIf(absl::FunctionRef<bool(Slab&)> condition) {
  std::list<Slab> unused;
  {
    const MutexLock lock(mutex_);
    for (auto next = slabs_.begin(); next != slabs_.end();) {
      const auto slab = next++;
      if (!condition(*slab)) continue;
      use_.reserved -= slab->bytes;
      unused.splice(unused.end(), slabs_, slab);
    }
  }
  for (const Slab& slab : unused) Free(slab.data, slab.bytes);
}

}  // namespace vmafd
