#pragma once

#include <future>
#include <list>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "engine/schedule/scheduler.h"
#include "engine/scores/request.h"

namespace vmafd {

// Remembers what a frame costs for recent kinds of request, so that each is measured once.
// Thread-safe.
class CostCache {
 public:
  // Measures a request for a whole clip as a batch job.
  using Measure = absl::FunctionRef<absl::StatusOr<FrameCost>(const Request&)>;

  // Calls `measure` with no lock held, unless the kind is known. Only callers with the same kind of
  // request wait for that measurement. They share its failure too, which is then forgotten.
  absl::StatusOr<FrameCost> CostOf(Request request, Measure measure);

 private:
  struct Entry {
    // Its models have digests in place of their text.
    Request kind;
    std::shared_future<absl::StatusOr<FrameCost>> cost;
  };

  Mutex mutex_;
  // Oldest first.
  std::list<Entry> entries_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace vmafd
