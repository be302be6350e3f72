#include "engine/memory/memory_pools.h"

#include <future>
#include <optional>

#include "tests/support/environment.h"
#include "tests/support/status.h"
#include "tests/support/test_device.h"

namespace vmafd::test {
namespace {

constexpr size_t kKiB = 1024;

class MemoryPoolsTest : public testing::Test {
 protected:
  void Start(const MemoryOptions& options) {
    pools_.emplace(*device_, options, observer_);
    CHECK_OK(pools_->Reserve());
  }

  // A session with a ring of 1 KiB on each side, and that much scratch for all streams together.
  absl::StatusOr<SessionMemory> Take(size_t scratch_kib) {
    return pools_->Take({.host_ring_bytes = kKiB,
                         .device_ring_bytes = kKiB,
                         .workspace = {.scratch_bytes = scratch_kib * kKiB / kStreams}},
                        [this](size_t) {
                          ++rings_asked_for_;
                          return Buffer();
                        });
  }

  MemoryUse DeviceKiB() const {
    const MemoryUse use = pools_->report().device;
    return {use.live / kKiB, use.reserved / kKiB};
  }

  DeviceControls controls_;
  const std::unique_ptr<Device> device_ = WrapForTest(OpenCpuDevice(1), controls_);
  Observer observer_;
  std::optional<MemoryPools> pools_;
  int rings_asked_for_ = 0;
};

TEST_F(MemoryPoolsTest, TheWorkspaceFollowsTheMostDemandingSession) {
  Start({});
  SessionMemory large = Must(Take(400));
  SessionMemory small = Must(Take(40));
  EXPECT_EQ(DeviceKiB().live, 402u);
  SessionMemory larger = Must(Take(800));
  EXPECT_EQ(DeviceKiB().live, 803u);
  larger = {};
  EXPECT_EQ(DeviceKiB().live, 402u);
  large = {};
  EXPECT_EQ(DeviceKiB().live, 41u);
  small = {};
  EXPECT_EQ(DeviceKiB().live, 0u);
}

TEST_F(MemoryPoolsTest, ABatchKeepsItsBuffersAcrossAChangeOfSize) {
  Start({});
  SessionMemory large = Must(Take(400));
  const SessionMemory small = Must(Take(40));
  auto of_a_batch = pools_->workspace().Acquire();
  large = {};
  EXPECT_EQ(DeviceKiB().live, 441u);
  of_a_batch.reset();
  EXPECT_EQ(DeviceKiB().live, 41u);
}

TEST_F(MemoryPoolsTest, ATightBudgetWaitsForTheOldWorkspaceInsteadOfRefusing) {
  Start({.device_budget = 500 * kKiB});
  const SessionMemory first = Must(Take(300));
  auto of_a_batch = pools_->workspace().Acquire();
  auto second = std::async(std::launch::async, [&] { return Take(480); });
  EXPECT_EQ(second.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
  of_a_batch.reset();
  {
    const absl::StatusOr<SessionMemory> taken = second.get();
    EXPECT_OK(taken);
    EXPECT_EQ(DeviceKiB(), (MemoryUse{482, 482}));
  }
  EXPECT_EQ(DeviceKiB().live, 301u);
  // What does not fit at all leaves the others their workspace.
  EXPECT_THAT(Take(600), FailsWith(absl::StatusCode::kResourceExhausted, "device memory"));
  EXPECT_EQ(pools_->workspace().size().device_bytes(), 300 * kKiB);
}

TEST_F(MemoryPoolsTest, AShrinkThatTheDriverRefusesIsTriedAgain) {
  Start({.separate_buffers = true});
  SessionMemory large = Must(Take(400));
  const SessionMemory small = Must(Take(40));
  controls_.refuse_device_memory = true;
  large = {};
  EXPECT_EQ(DeviceKiB().live, 401u);
  controls_.refuse_device_memory = false;
  pools_->Tidy();
  EXPECT_EQ(DeviceKiB().live, 41u);
}

TEST_F(MemoryPoolsTest, LongUnusedDeviceMemoryBeyondTheReserveIsFreed) {
  Start({.device_reserve = 64 * kKiB});
  const SessionMemory small = Must(Take(40));
  for (int call = 0; call < 3 * MemoryPools::kTidyCallsBeforeFreeing; ++call) {
    if (call % MemoryPools::kTidyCallsBeforeFreeing == 0) {
      ASSERT_OK(Take(400));
    }
    pools_->Tidy();
    EXPECT_EQ(DeviceKiB(), (MemoryUse{41, 464}));
  }
  pools_->Tidy();
  EXPECT_EQ(DeviceKiB(), (MemoryUse{41, 64}));
}

TEST_F(MemoryPoolsTest, NoRingIsLentToASessionWithoutDeviceMemory) {
  Start({});
  controls_.refuse_device_memory = true;
  EXPECT_THAT(Take(40), FailsWith(absl::StatusCode::kResourceExhausted, "a planted lack"));
  EXPECT_EQ(rings_asked_for_, 0);
  EXPECT_EQ(pools_->report(), MemoryReport());
}

}  // namespace
}  // namespace vmafd::test
