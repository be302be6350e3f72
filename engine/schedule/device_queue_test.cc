#include "engine/schedule/device_queue.h"

#include <future>
#include <set>
#include <tuple>

#include "engine/sources/uploaded_frames.h"
#include "tests/support/environment.h"
#include "tests/support/status.h"
#include "tests/support/test_device.h"

namespace vmafd::test {
namespace {

// A queue on the test device, and one session's resources with nothing around them.
class DeviceQueueTest : public testing::Test, public Observer {
 protected:
  DeviceQueueTest() {
    const Format format = {{32, 32}};
    const std::shared_ptr<const Plan> plan =
        Must(MakePlan({format, {format}, {}, {{"psnr"}}}, ModelStore({}), /*on_gpu=*/false));
    const SourceNeeds needs = Must(UploadedFrames().NeedsFor({}));
    const SessionLayout layout = SessionLayout::For(*plan, std::array{needs, needs});
    SessionMemory memory = Must(pools_.Take(layout, [](size_t) { return Buffer(); }));
    std::vector<std::unique_ptr<FrameSource>> sources;
    for (const size_t offset : layout.client_offsets) {
      const auto share = [&](const Buffer& ring) {
        return RingShare{ring.get(), offset, layout.client_slot_bytes, plan->acceptance.window};
      };
      sources.push_back(
          Must(UploadedFrames().Create({.picture_bytes = format.frame_bytes()},
                                       {share(memory.host_ring), share(memory.device_ring)})));
    }
    resources_.emplace(nullptr, plan, layout, std::move(memory), std::move(sources));
    queue_.emplace(Must(BatchStreams::Create(*device_, *this, Seconds(-1), RealTime)),
                   pools_.workspace(), Seconds(8), [this](const absl::Status& cause) {
                     const MutexLock lock(mutex_);
                     loss_.Update(cause);
                   });
  }

  // The queue calls this object, so it must go before destruction begins.
  void TearDown() override { queue_.reset(); }

  std::future<absl::Status> Submit() {
    std::promise<absl::Status> finished;
    std::future<absl::Status> outcome = finished.get_future();
    queue_
        ->Submit({1, &*resources_, {next_frame_++, 1}, 1},
                 [finished = std::move(finished)](const absl::StatusOr<BatchTimes>& times) mutable {
                   finished.set_value(times.status());
                 })
        .IgnoreError();
    return outcome;
  }

  void LookFor(int seconds) {
    for (int i = 0; i < seconds; ++i) queue_->LookForHang(now_ += std::chrono::seconds(1));
  }

  absl::Status Loss() {
    const MutexLock lock(mutex_);
    return loss_;
  }

  void OnBatch(const BatchReport& report) override {
    const MutexLock lock(mutex_);
    streams_used_.insert(report.stream);
  }

  Trap trap_{};
  DeviceControls controls_{.trap = &trap_};
  const std::unique_ptr<Device> device_ = WrapForTest(OpenCpuDevice(4), controls_);
  MemoryPools pools_{*device_, {}, *this};
  std::optional<SessionResources> resources_;
  int64_t next_frame_ = 0;
  TimePoint now_;
  Mutex mutex_;
  absl::Status loss_ ABSL_GUARDED_BY(mutex_);
  std::set<int> streams_used_ ABSL_GUARDED_BY(mutex_);
  std::optional<DeviceQueue> queue_;
};

TEST_F(DeviceQueueTest, SpreadsBatchesOverTheStreamsAndIsNotHungWhenIdle) {
  std::array<std::future<absl::Status>, DeviceQueue::kCapacity> batches;
  for (auto& batch : batches) batch = Submit();
  for (auto& batch : batches) EXPECT_OK(batch.get());
  LookFor(100);
  EXPECT_OK(Loss());
  const MutexLock lock(mutex_);
  EXPECT_EQ(std::ssize(streams_used_), kStreams);
}

TEST_F(DeviceQueueTest, OneStreamThatStandsStillIsAHangHoweverBusyTheOthersAre) {
  trap_.hang_microseconds = 2'000'000;
  trap_.Set(Trap::kHang, 1);
  std::ignore = Submit();
  for (int second = 0; second < 20 && Loss().ok(); ++second) {
    EXPECT_OK(Submit().get());
    LookFor(1);
  }
  EXPECT_THAT(Loss(), FailsWith(absl::StatusCode::kUnavailable, "no progress in 8 s"));
}

TEST_F(DeviceQueueTest, OnlyAStickyErrorLosesTheDevice) {
  trap_.Set(Trap::kRefusal, 3);
  EXPECT_THAT(Submit().get(), FailsWith(absl::StatusCode::kInternal, "a planted refusal"));
  EXPECT_OK(Submit().get());
  EXPECT_OK(Loss());
  trap_.Set(Trap::kSticky, 3);
  std::ignore = Submit();
  EXPECT_THAT(Loss(), FailsWith(absl::StatusCode::kUnavailable, "a planted error"));
}

}  // namespace
}  // namespace vmafd::test
