// Scores any number of pairs on one scorer, several at a time. Pairs with one reference share its
// decoding, each has the bits that it has alone, and one that fails takes no other with it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/client.h"
#include "client/job/options.h"
#include "client/job/result.h"

namespace vmafd {

// Calls come from several threads at once. Pairs are given by their places.
class BatchObserver {
 public:
  virtual ~BatchObserver() = default;

  // One of these two comes once for each pair. The result may be incomplete, and lives for the
  // call.
  virtual void OnScored(size_t pair, const JobResult& result, int rendition) = 0;
  // After a stop, the cause is Cancelled.
  virtual void OnFailed(size_t pair, const absl::Status& cause) = 0;
  // So many more pairs' worth of work, and so many more pairs of frames, are done. The first is
  // negative if work must be done again.
  virtual void OnProgress(double pairs, int64_t frames) = 0;
};

class Batch {
 public:
  // `options` holds for every pair, and its inputs are ignored. It fails for what would fail them
  // all, such as a missing model or daemon. `on_notice` is as for OpenScorer().
  static absl::StatusOr<std::unique_ptr<Batch>> Open(
      JobOptions options, std::function<void(std::string_view)> on_notice);
  ~Batch();

  // The answer to the request for small 4:2:0 pictures, which names the scores. Nothing if the
  // request's options do not suit those.
  const std::optional<Acceptance>& sample() const { return sample_; }

  // A pair with a pipe fails, since inputs may be read more than once. `side_by_side` is how many
  // single pairs may run at a time, or 0 for what keeps the scorer busy.
  void Run(std::span<const InputPair> pairs, int side_by_side, BatchObserver& observer,
           const std::stop_token& stop);

 private:
  int JobsThatKeepItBusy() const;

  JobOptions options_;
  std::unique_ptr<Client> client_;
  std::optional<Acceptance> sample_;
};

}  // namespace vmafd
