#include "client/job/frame_records.h"

#include <algorithm>
#include <utility>

namespace vmafd {

void FrameRecords::Add(int input, int64_t frame, FrameRecord record) {
  const MutexLock lock(mutex_);
  records_[input][frame] = std::move(record);
  ends_[input] = std::max(ends_[input], frame + 1);
  if (input == 0) reference_changed_.NotifyAll();
  const auto reference = records_[0].find(frame);
  if (reference == records_[0].end()) return;
  for (size_t other = 1; other < records_.size(); ++other) {
    const auto found = records_[other].find(frame);
    if (found != records_[other].end() && found->second.digest != reference->second.digest)
      identical_ &= ~(1u << (other - 1));
  }
}

void FrameRecords::End(int input) {
  const MutexLock lock(mutex_);
  ended_[input] = true;
  reference_changed_.NotifyAll();
}

int64_t FrameRecords::reached() const {
  const MutexLock lock(mutex_);
  int64_t least = INT64_MAX;
  for (size_t input = 0; input < ends_.size(); ++input) {
    if (!ended_[input]) least = std::min(least, ends_[input]);
  }
  return least;
}

std::optional<FrameRecord> FrameRecords::Find(int input, int64_t frame) const {
  const MutexLock lock(mutex_);
  const auto found = records_[input].find(frame);
  return found == records_[input].end() ? std::nullopt : std::optional(found->second);
}

std::optional<FrameRecord> FrameRecords::AwaitReference(int64_t frame) const {
  {
    const MutexLock lock(mutex_);
    while (!ended_[0] && !records_[0].contains(frame)) reference_changed_.Wait(mutex_);
  }
  return Find(0, frame);
}

std::vector<PlacedRecord> FrameRecords::TakeBelow(int64_t end) {
  std::vector<PlacedRecord> taken;
  const MutexLock lock(mutex_);
  for (int input = 0; input < std::ssize(records_); ++input) {
    auto& records = records_[input];
    for (auto next = records.begin(); next != records.end() && next->first < end;
         next = records.erase(next))
      taken.push_back({input, next->first, std::move(next->second)});
  }
  return taken;
}

void FrameRecords::Forget(int64_t end) {
  const MutexLock lock(mutex_);
  for (auto& records : records_) records.erase(records.begin(), records.lower_bound(end));
}

}  // namespace vmafd
