#include "server/principal_usage.h"

#include <algorithm>

#include "server/snapshot.h"

namespace vmafd {

void PrincipalUsage::Add(const Principal& principal, const Counts& more) {
  const MutexLock lock(mutex_);
  Counts& counts = counts_[principal.label()];
  counts.frames += more.frames;
  counts.device_seconds += more.device_seconds;
  counts.refusals += more.refusals;
}

std::vector<prometheus::MetricFamily> PrincipalUsage::Collect() const {
  if (!principals_.is_given()) return {};
  const std::vector<Principal> named = principals_.table()->Named();
  const auto label_of = [&](const std::string& key) {
    const auto found = std::ranges::find(named, key, &Principal::key);
    return found != named.end() ? found->name : kOtherPrincipals;
  };
  struct Row {
    Demand reserved = {.sessions = 0};
    size_t kept_bytes = 0;
  };
  std::map<std::string, Row> rows = {{kOtherPrincipals, {}}};
  for (const Principal& principal : named) rows[principal.name] = {};
  for (const auto& [key, demand] : engine_.reserved_by_principal())
    rows[label_of(key)].reserved.Add(demand);
  for (const auto& [key, bytes] : engine_.kept().report().bytes_of_principal)
    rows[label_of(key)].kept_bytes += bytes;

  Snapshot series;
  const MutexLock lock(mutex_);
  for (const auto& [label, row] : rows) {
    const prometheus::Labels labels = {{"principal", label}};
    const Counts counts = counts_.contains(label) ? counts_.at(label) : Counts();
    series.Gauge("principal_sessions", "A principal's open sessions.", labels,
                 row.reserved.sessions);
    series.Gauge("principal_live_load_ratio", "What its live sessions need.", labels,
                 row.reserved.live.greatest());
    for (const auto& [kind, bytes] : {std::pair("pinned", row.reserved.host_bytes),
                                      {"device", row.reserved.device_bytes_with_workspace()},
                                      {"kept", row.kept_bytes}}) {
      series.Gauge("principal_memory_bytes", "What counts against its limits of memory.",
                   {{"principal", label}, {"kind", kind}}, static_cast<double>(bytes));
    }
    series.Counter("principal_frames_total", "Its frame pairs scored.", labels,
                   static_cast<double>(counts.frames));
    series.Counter("principal_device_seconds_total", "What those have cost of the device.", labels,
                   counts.device_seconds);
    series.Counter("principal_refusals_total", "Its sessions that found no room.", labels,
                   static_cast<double>(counts.refusals));
  }
  return series.Collect();
}

}  // namespace vmafd
