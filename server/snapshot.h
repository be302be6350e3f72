#pragma once

#include <string>
#include <vector>

#include "prometheus/counter.h"
#include "prometheus/gauge.h"
#include "prometheus/registry.h"

namespace vmafd {

// The series of one scrape, for those that come and go. Names lack their "vmafd_".
class Snapshot {
 public:
  void Gauge(const char* name, const char* help, const prometheus::Labels& labels, double value) {
    Family(prometheus::BuildGauge(), name, help).Add(labels).Set(value);
  }
  void Counter(const char* name, const char* help, const prometheus::Labels& labels, double value) {
    Family(prometheus::BuildCounter(), name, help).Add(labels).Increment(value);
  }
  std::vector<prometheus::MetricFamily> Collect() const { return registry_.Collect(); }

 private:
  template <typename Kind>
  prometheus::Family<Kind>& Family(prometheus::detail::Builder<Kind> builder, const char* name,
                                   const char* help) {
    return builder.Name(std::string("vmafd_") + name).Help(help).Register(registry_);
  }

  prometheus::Registry registry_;
};

}  // namespace vmafd
