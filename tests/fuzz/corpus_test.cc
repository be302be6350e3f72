#include <filesystem>

#include "base/text.h"
#include "gtest/gtest.h"
#include "tests/fuzz/targets.h"
#include "tests/support/environment.h"

namespace vmafd::fuzz {
namespace {

TEST(CorpusTest, EachTargetReplaysItsGoodAndBadInputs) {
  for (const auto& [name, target] : kTargets) {
    int counts[2] = {};
    for (const auto& file :
         std::filesystem::directory_iterator(std::filesystem::path("tests/fuzz/corpus") / name)) {
      ++counts[target(test::Must(ReadFile(file.path(), 1 << 20)))];
    }
    EXPECT_GT(counts[false], 0) << name;
    EXPECT_GT(counts[true], 0) << name;
  }
}

}  // namespace
}  // namespace vmafd::fuzz
