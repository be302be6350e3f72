// Exports what each principal uses, under the operator's names alone.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "engine/engine.h"
#include "prometheus/collectable.h"
#include "server/principals.h"

namespace vmafd {

// Without a file of principals it exports nothing. Thread-safe. The arguments outlive it.
class PrincipalUsage final : public prometheus::Collectable {
 public:
  struct Counts {
    int64_t frames = 0;
    double device_seconds = 0;
    int64_t refusals = 0;
  };

  PrincipalUsage(const PrincipalFile& principals, const Engine& engine)
      : principals_(principals), engine_(engine) {}

  void Add(const Principal& principal, const Counts& more);
  std::vector<prometheus::MetricFamily> Collect() const override;

 private:
  const PrincipalFile& principals_;
  const Engine& engine_;
  mutable Mutex mutex_;
  // By label.
  std::map<std::string, Counts> counts_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace vmafd
