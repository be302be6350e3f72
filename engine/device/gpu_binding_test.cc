#include "engine/device/gpu_binding.h"

#include "engine/device/device.h"
#include "tests/support/status.h"

namespace vmafd::test {
namespace {

struct TwoGpus {
  static int GetDevice(int* gpu) {
    *gpu = current;
    return 0;
  }
  static int SetDevice(int gpu) {
    if (gpu > 1) return 101;
    current = gpu;
    return 0;
  }
  static void ClearError() {}
  static const char* Describe(int) { return "a made-up error"; }

  static inline thread_local int current = 0;
};

using Binding = GpuBinding<TwoGpus>;

// Two signatures, so that the calls go through two instances of the template.
int NoteGpu(int* gpu) { return TwoGpus::GetDevice(gpu); }
int NoteGpuToo(int* gpu, bool) { return TwoGpus::GetDevice(gpu); }

TEST(GpuBindingTest, EachCallRunsOnItsOwnGpu) {
  int gpu = -1;
  for (int round = 0; round < 2; ++round) {
    ASSERT_OK(Binding(0).Call("", NoteGpu, &gpu));
    EXPECT_EQ(gpu, 0);
    ASSERT_OK(Binding(1).Call("", NoteGpuToo, &gpu, true));
    EXPECT_EQ(gpu, 1);
  }
  // The program around the library changes the thread's GPU.
  TwoGpus::SetDevice(0);
  ASSERT_OK(Binding(1).Call("", NoteGpuToo, &gpu, true));
  EXPECT_EQ(gpu, 1);
}

TEST(GpuBindingTest, NothingRunsOnAGpuThatCannotBeSelected) {
  int gpu = -1;
  EXPECT_THAT(Binding(2).Call("", NoteGpu, &gpu),
              FailsWith(absl::StatusCode::kInternal, "selecting the GPU"));
  EXPECT_EQ(gpu, -1);
}

TEST(GpuBindingTest, OnlyAStickyErrorLosesTheDevice) {
  const auto failure = [](int error) { return Binding(0).Call("copying", [=] { return error; }); };
  for (const int error : {226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911})
    EXPECT_TRUE(LosesDevice(failure(error))) << error;
  // An invalid value or configuration, no kernel for this GPU, too many resources for a launch,
  // and memory that is pinned already.
  for (const int error : {1, 9, 209, 701, 712})
    EXPECT_THAT(failure(error), FailsWith(absl::StatusCode::kInternal, "copying: a made-up error"));
  EXPECT_THAT(failure(2), FailsWith(absl::StatusCode::kResourceExhausted, "copying"));
}

TEST(GpuBindingTest, PtxThatIsTooNewNamesItsRemedy) {
  EXPECT_THAT(Binding(0).Call("vif", [] { return 222; }),
              FailsWith(absl::StatusCode::kInternal, "a driver as new as the CUDA toolkit"));
}

}  // namespace
}  // namespace vmafd::test
