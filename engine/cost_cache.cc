#include "engine/cost_cache.h"

#include <algorithm>
#include <functional>
#include <string>

namespace vmafd {
namespace {

constexpr size_t kRemembered = 32;

}  // namespace

absl::StatusOr<FrameCost> CostCache::CostOf(Request request, Measure measure) {
  request.live_frame_rate = 0;
  request.first_frame = request.report_begin = 0;
  request.report_end.reset();
  request.subsample = 1;
  request.codings.clear();
  request.reference_hashes.clear();
  request.name.clear();
  Request kind = request;
  for (ModelRequest& model : kind.models)
    model.json = std::to_string(std::hash<std::string>()(model.json));

  std::promise<absl::StatusOr<FrameCost>> measured;
  std::shared_future<absl::StatusOr<FrameCost>> known;
  {
    const MutexLock lock(mutex_);
    if (const auto found = std::ranges::find(entries_, kind, &Entry::kind);
        found != entries_.end()) {
      known = found->cost;
    } else {
      if (entries_.size() == kRemembered) entries_.pop_front();
      entries_.push_back({kind, measured.get_future()});
    }
  }
  if (known.valid()) return known.get();
  absl::StatusOr<FrameCost> cost = measure(request);
  if (!cost.ok()) {
    const MutexLock lock(mutex_);
    entries_.remove_if([&](const Entry& entry) { return entry.kind == kind; });
  }
  measured.set_value(cost);
  return cost;
}

}  // namespace vmafd
