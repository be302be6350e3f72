#include "engine/schedule/admission.h"

#include "engine/scores/retry.h"
#include "tests/support/environment.h"
#include "tests/support/status.h"

namespace vmafd::test {
namespace {

constexpr size_t kMiB = size_t{1} << 20;

WorkspaceSize WorkspaceOfMiB(size_t all_streams) {
  return {.scratch_bytes = all_streams * kMiB / kStreams};
}

class AdmissionTest : public testing::Test {
 protected:
  void ExpectRefusal(const Demand& demand, const char* cause, bool may_pass) {
    const absl::Status status = admission_.Reserve("", demand).status();
    EXPECT_THAT(status, FailsWith(absl::StatusCode::kResourceExhausted, cause));
    EXPECT_EQ(RetryHint(status).has_value(), may_pass) << cause;
  }

  Admission admission_{{.sessions = 3, .live_load = 0.8}, 100 * kMiB, 200 * kMiB};
};

TEST_F(AdmissionTest, ARefusalNamesItsLimitAndSaysWhetherToWait) {
  auto held = Must(admission_.Reserve(
      "", {.host_bytes = 60 * kMiB, .device_bytes = 120 * kMiB, .live = {.link = 0.5}}));
  ExpectRefusal({.host_bytes = 50 * kMiB}, "50 MiB of pinned memory", true);
  ExpectRefusal({.host_bytes = 101 * kMiB}, "the budget for that is 100 MiB", false);
  ExpectRefusal({.device_bytes = 90 * kMiB}, "is 200 MiB, of which 120 are in use", true);
  ExpectRefusal({.workspace = WorkspaceOfMiB(204)}, "204 MiB of device memory", false);
  ExpectRefusal({.live = {.link = 0.4}}, "40% of the device's link, and others need 50%", true);
  ExpectRefusal({.live = {.host = 0.9}}, "90% of the threads that run the models", false);
  ExpectRefusal({.sessions = 3}, "the limit of 3 sessions", true);
  // What can never fit is told so, even if something else is in the way for now.
  ExpectRefusal({.host_bytes = 50 * kMiB, .device_bytes = 300 * kMiB}, "device memory", false);
  EXPECT_EQ(admission_.reserved().sessions, 1);
  held.reset();
  EXPECT_OK(admission_.Reserve("", {3, 100 * kMiB, 200 * kMiB, {}, {0.8, 0.8, 0.8, 0.8}}));
}

TEST_F(AdmissionTest, TheWorkspaceCountsOnceInTheBudgetAndFullyForEachPrincipal) {
  const auto first = Must(admission_.Reserve("a", {1, 0, 10 * kMiB, WorkspaceOfMiB(160)}));
  const auto second = Must(admission_.Reserve("b", {1, 0, 20 * kMiB, WorkspaceOfMiB(100)}));
  EXPECT_EQ(admission_.reserved().device_bytes_with_workspace(), 190 * kMiB);
  EXPECT_EQ(admission_.reserved("a").device_bytes_with_workspace(), 170 * kMiB);
  EXPECT_EQ(admission_.reserved("b").device_bytes_with_workspace(), 120 * kMiB);
  EXPECT_EQ(admission_.reserved("c").sessions, 0);
  ExpectRefusal({.workspace = WorkspaceOfMiB(180)}, "needs 20 MiB of device memory", true);
}

TEST_F(AdmissionTest, LiveLoadCanBeAddedAndComesBackToExactlyNothing) {
  auto first = Must(admission_.Reserve("", {.live = {.device = 0.1}}));
  auto second = Must(admission_.Reserve("", {.live = {.device = 0.2, .network = 0.5}}));
  EXPECT_THAT(first->AddLiveLoad({.device = 0.1, .network = 0.4}),
              FailsWith(absl::StatusCode::kResourceExhausted, "40% of the network"));
  EXPECT_OK(first->AddLiveLoad({.network = 0.25}));
  EXPECT_DOUBLE_EQ(admission_.reserved().live.device, 0.3);
  EXPECT_EQ(admission_.reserved().live.greatest(), 0.75);
  first.reset();
  second.reset();
  EXPECT_EQ(admission_.reserved().live.greatest(), 0);
}

TEST_F(AdmissionTest, APrincipalMeetsItsOwnLimitsAndNoOtherDoes) {
  const Allowance own = {2, 10 * kMiB, 20 * kMiB, 0.3};
  const auto held = Must(admission_.Reserve(
      "a", {.host_bytes = 6 * kMiB, .device_bytes = 12 * kMiB, .live = {.link = 0.2}}, own));
  const std::pair<Demand, const char*> cases[] = {{{.sessions = 2}, "limit of 2 sessions"},
                                                  {{.host_bytes = 6 * kMiB}, "pinned memory"},
                                                  {{.device_bytes = 12 * kMiB}, "device memory"},
                                                  {{.live = {.link = 0.2}}, "live load is 30%"}};
  for (const auto& [demand, cause] : cases) {
    const absl::Status status = admission_.Reserve("a", demand, own).status();
    EXPECT_THAT(status, FailsWith(absl::StatusCode::kResourceExhausted, cause));
    EXPECT_TRUE(RetryHint(status)) << cause;
    ASSERT_OK(admission_.Reserve("b", demand, own).status());
  }
  const absl::Status never = admission_.Reserve("a", {.host_bytes = 11 * kMiB}, own).status();
  EXPECT_THAT(never, FailsWith(absl::StatusCode::kResourceExhausted, "principal"));
  EXPECT_FALSE(RetryHint(never));
}

}  // namespace
}  // namespace vmafd::test
