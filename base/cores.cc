#include "base/cores.h"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>
#include <thread>

namespace vmafd {
namespace {

// The files are those of version 2 and of version 1. "max" and -1 mean that there is no quota.
double QuotaIn(const std::filesystem::path& folder) {
  double time = 0;
  double period = 0;
  std::ifstream(folder / "cpu.max") >> time >> period;
  std::ifstream(folder / "cpu.cfs_quota_us") >> time;
  std::ifstream(folder / "cpu.cfs_period_us") >> period;
  return time > 0 && period > 0 ? time / period : INFINITY;
}

}  // namespace

std::optional<double> CpuQuota(const std::filesystem::path& root) {
  double least = INFINITY;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, group; std::getline(groups, number, ':') &&
                                               std::getline(groups, controllers, ':') &&
                                               std::getline(groups, group);) {
    if (!controllers.empty() && controllers != "cpu" && !controllers.starts_with("cpu,")) continue;
    // A container may see its own group at the top, under whatever name.
    std::filesystem::path folder = root / "sys/fs/cgroup" / (controllers.empty() ? "" : "cpu");
    least = std::min(least, QuotaIn(folder));
    for (const std::filesystem::path& part : std::filesystem::path(group).relative_path())
      least = std::min(least, QuotaIn(folder /= part));
  }
  return std::isinf(least) ? std::nullopt : std::optional(least);
}

int UsableCores() {
  static const double kQuota = std::ceil(CpuQuota("/").value_or(INFINITY));
  cpu_set_t cores;
  const double allowed = sched_getaffinity(0, sizeof(cores), &cores) == 0
                             ? CPU_COUNT(&cores)
                             : std::max(1u, std::thread::hardware_concurrency());
  return static_cast<int>(std::min(allowed, kQuota));
}

}  // namespace vmafd
