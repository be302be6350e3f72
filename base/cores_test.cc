#include "base/cores.h"

#include <fstream>
#include <map>
#include <string>

#include "gtest/gtest.h"

namespace vmafd {
namespace {

std::optional<double> QuotaWith(const std::string& groups,
                                std::map<std::string, std::string> files) {
  const std::filesystem::path root = std::filesystem::path(testing::TempDir()) / "root";
  std::filesystem::remove_all(root);
  files["../../../proc/self/cgroup"] = groups;
  for (const auto& [name, text] : files) {
    const std::filesystem::path path = (root / "sys/fs/cgroup" / name).lexically_normal();
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text << "\n";
  }
  return CpuQuota(root);
}

TEST(CoresTest, TheLeastQuotaOfTheGroupsAboveCounts) {
  EXPECT_EQ(QuotaWith("0::/", {{"cpu.max", "250000 100000"}}), 2.5);
  EXPECT_EQ(QuotaWith("0::/pod/box", {{"pod/cpu.max", "200000 100000"},
                                      {"pod/box/cpu.max", "max 100000"},
                                      {"other/cpu.max", "1000 100000"}}),
            2);
  EXPECT_EQ(QuotaWith("3:cpuset:/\n2:cpu,cpuacct:/unseen",
                      {{"cpu/cpu.cfs_quota_us", "50000"}, {"cpu/cpu.cfs_period_us", "100000"}}),
            0.5);
}

TEST(CoresTest, ThereMayBeNone) {
  EXPECT_EQ(QuotaWith("", {}), std::nullopt);
  EXPECT_EQ(QuotaWith("0::/", {{"cpu.max", "max 100000"}}), std::nullopt);
  EXPECT_EQ(
      QuotaWith("1:cpu:/", {{"cpu/cpu.cfs_quota_us", "-1"}, {"cpu/cpu.cfs_period_us", "100000"}}),
      std::nullopt);
}

}  // namespace
}  // namespace vmafd
