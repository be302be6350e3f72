#pragma once

#include <cstdint>
#include <iterator>
#include <map>
#include <utility>

#include "base/mutex.h"
#include "media/description.h"

namespace vmafd {

// From which frames on an input's pictures have which traits. Thread-safe.
class ChangeLog {
 public:
  // In the order of the frames.
  void Add(int64_t frame, ChangedTraits traits) {
    const ChangedTraits before = At(frame);
    if (before == nullptr ? traits == nullptr : traits != nullptr && *traits == *before) return;
    const MutexLock lock(mutex_);
    changes_[frame] = std::move(traits);
  }

  ChangedTraits At(int64_t frame) const {
    const MutexLock lock(mutex_);
    const auto next = changes_.upper_bound(frame);
    return next == changes_.begin() ? nullptr : std::prev(next)->second;
  }

 private:
  mutable Mutex mutex_;
  std::map<int64_t, ChangedTraits> changes_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace vmafd
