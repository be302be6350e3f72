// What the engine takes from its device, and that it gives all of it back.

#include "tests/support/engine_test.h"

#if VMAFD_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace vmafd::test {
namespace {

constexpr size_t kMiB = size_t{1} << 20;

class ResourcesTest : public BackendTest {
 protected:
  // As the driver counts it.
  static size_t FreeGpuBytes() {
    size_t free = 0;
#if VMAFD_WITH_CUDA
    size_t total = 0;
    CHECK(!on_gpu() || cudaMemGetInfo(&free, &total) == cudaSuccess);
#endif
    return free;
  }

  // Ends well, is refused, fails, or is dropped with frames in flight.
  void RunSession(int index) {
    std::vector<Clip> inputs = MakePair({{32 + index % 5 * 17, 32 + index % 3 * 9}, 10}, 3);
    Request request = RequestFor(inputs);
    if (index % 8 == 5) request.features = {{"unknown"}};
    if (index % 8 == 6) SetSample(inputs[1].format, inputs[1].pictures[1], 0, 1024);
    if (index % 8 != 7) {
      EXPECT_EQ(Score(*rig_.client, request, inputs).ok(), index % 8 < 5);
      return;
    }
    const auto stream = Must(rig_.client->Open(request, nullptr));
    for (int input = 0; input < 2; ++input)
      EXPECT_OK(stream->Write(input, 0, PictureOf(inputs[input], 0)));
  }

  Rig rig_;
  const std::vector<Clip> inputs_ = MakePair({{176, 144}}, 200);
  const Request request_ = RequestFor(inputs_);
};

TEST_P(ResourcesTest, AFrameTakesAtMostOneHostWait) {
  // Timed batches count too.
  rig_.Start(GetParam(), {.sample_interval = std::chrono::seconds(0)});
  const std::vector<Clip> inputs = MakePair({{216, 176}}, 70);
  for (const int lateness : {0, kNeverWait}) {
    rig_.controls.host_waits = 0;
    ASSERT_OK(Score(*rig_.client, EveryMetric(inputs), inputs, lateness));
    EXPECT_GT(rig_.controls.host_waits, 0);
    EXPECT_LE(rig_.controls.host_waits, inputs[0].frames);
  }
}

TEST_P(ResourcesTest, TheSteadyStateAllocatesNothing) {
  rig_.Start(GetParam());
  const auto made = [&] {
    return std::pair(rig_.controls.allocations.load(), rig_.controls.events_made.load());
  };
  auto stream = Must(rig_.client->Open(request_, nullptr));
  const auto at_open = made();
  const MemoryReport memory = rig_.engine->memory();
  for (int i = 0; i < 2 * inputs_[0].frames; ++i)
    ASSERT_OK(stream->Write(i % 2, i / 2, PictureOf(inputs_[i % 2], i / 2)));
  EXPECT_EQ(rig_.engine->memory(), memory);
  ASSERT_OK(stream->Finish());
  stream.reset();
  // Nor does a later session, which finds the slabs of this one.
  ASSERT_OK(Score(*rig_.client, request_, inputs_));
  EXPECT_EQ(made(), at_open);
}

TEST_P(ResourcesTest, PageableMemoryGivesTheSameScoresAndAWarning) {
  rig_.controls.refuse_pinning = true;
  rig_.Start(GetParam(), {.memory = {.pinned_reserve = 16 * kMiB}});
  EXPECT_EQ(Must(Score(*rig_.client, request_, inputs_)), ScoreAlone(request_, inputs_));
  EXPECT_GT(rig_.warnings, 0);
  const auto stream = Must(rig_.client->Open(request_, nullptr));
  EXPECT_EQ(rig_.engine->memory().pinned.reserved, 0u);
  EXPECT_GT(rig_.engine->memory().pageable.live, 0u);
}

TEST_P(ResourcesTest, AThousandSessionsLeaveNothingBehind) {
  rig_.Start(GetParam(), {.memory = {32 * kMiB, 32 * kMiB}});
  // The driver loads kernels on their first use.
  RunSession(0);
  const auto state = [&] {
    return std::tuple(rig_.engine->memory(), rig_.controls.live_allocations.load(),
                      rig_.controls.live_events.load(), FreeGpuBytes());
  };
  const auto before = state();
  for (int index = 0; index < 1000; ++index) RunSession(index);
  EXPECT_EQ(state(), before);
  EXPECT_EQ(rig_.engine->memory().pinned.live + rig_.engine->memory().device.live, 0u);
  rig_.engine.reset();
  EXPECT_EQ(rig_.controls.live_allocations, 0);
  EXPECT_EQ(rig_.controls.live_events, 0);
}

TEST_P(ResourcesTest, SeparateBuffersGoWithTheirSession) {
  rig_.Start(GetParam(), {.memory = {.separate_buffers = true}});
  for (int index = 0; index < 8; ++index) RunSession(index);
  EXPECT_GT(rig_.controls.allocations, 8);
  EXPECT_EQ(rig_.controls.live_allocations, 0);
}

TEST_P(ResourcesTest, A1080pSessionStaysWithinItsMemory) {
  rig_.Start(GetParam());
  for (const int depth : {8, 10}) {
    for (const bool all_planes : {false, true}) {
      Request request = request_;
      request.reference = request.renditions[0] = {{1920, 1080}, depth};
      if (!all_planes) request.features.clear();
      const auto stream = Must(rig_.client->Open(request, nullptr));
      EXPECT_LE(rig_.engine->memory().pinned.live, 64 * kMiB);
      EXPECT_LE(rig_.engine->memory().device.live, 128 * kMiB);
    }
  }
}

TEST_P(ResourcesTest, ALackOfMemoryRefusesOnlyThatSession) {
  rig_.Start(GetParam());
  rig_.controls.refuse_device_memory = true;
  EXPECT_THAT(Score(*rig_.client, request_, inputs_),
              FailsWith(absl::StatusCode::kResourceExhausted, "memory"));
  rig_.controls.refuse_device_memory = false;
  EXPECT_OK(Score(*rig_.client, request_, inputs_));
}

TEST_P(ResourcesTest, ALostDeviceFailsEverySession) {
  rig_.Start(GetParam());
  const auto idle = Must(rig_.client->Open(request_, nullptr));
  rig_.controls.fail_launches = true;
  const auto lost = FailsWith(absl::StatusCode::kUnavailable, "the device failed");
  EXPECT_THAT(Score(*rig_.client, request_, inputs_), lost);
  EXPECT_THAT(idle->Wait(), lost);
  EXPECT_THAT(rig_.client->Open(request_, nullptr).status(), lost);
  EXPECT_TRUE(rig_.lost);
}

VMAFD_ON_EACH_BACKEND(ResourcesTest);

}  // namespace
}  // namespace vmafd::test
