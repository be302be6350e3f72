#include "engine/schedule/kernel_profiler.h"

#include <map>
#include <string>

#include "tests/support/environment.h"
#include "tests/support/status.h"

namespace vmafd::test {
namespace {

class KernelProfilerTest : public testing::Test, public Observer {
 protected:
  std::unique_ptr<KernelProfiler> Make(double interval) {
    return Must(
        KernelProfiler::Create(*device_, *this, Seconds(interval), [this] { return now_; }));
  }

  void OnKernelTimed(const char* kernel, double seconds, int pairs) override {
    EXPECT_EQ(pairs, 3);
    times_[kernel] = seconds;
  }

  const std::unique_ptr<Device> device_ = OpenCpuDevice(1);
  TimePoint now_;
  std::map<std::string, double> times_;
};

TEST_F(KernelProfilerTest, TakesOneSampleAtATimeAndAnIntervalApart) {
  EXPECT_FALSE(Make(-1)->StartSample());
  const auto profiler = Make(10);
  EXPECT_TRUE(profiler->StartSample());
  now_ = After(now_, 100);
  EXPECT_FALSE(profiler->StartSample());
  profiler->Discard();
  now_ = After(now_, 9);
  EXPECT_FALSE(profiler->StartSample());
  now_ = After(now_, 1);
  EXPECT_TRUE(profiler->StartSample());
}

TEST_F(KernelProfilerTest, TimesEachKernelAndPausesLongerAfterALongSample) {
  const auto profiler = Make(0.25);
  const auto stream = Must(device_->CreateStream());
  ASSERT_TRUE(profiler->StartSample());
  ASSERT_OK(profiler->BeforeKernels(*stream));
  ASSERT_OK(profiler->AfterKernel(*stream, "empty"));
  ASSERT_OK(stream->Delay(50'000));
  ASSERT_OK(profiler->AfterKernel(*stream, "slow"));
  ASSERT_OK(stream->Drain());
  ASSERT_OK(profiler->Report(3));
  EXPECT_EQ(times_.size(), 2u);
  EXPECT_GT(times_["slow"], 0.025);
  now_ = After(now_, 5);
  EXPECT_FALSE(profiler->StartSample());
  now_ = After(now_, 1e4);
  EXPECT_TRUE(profiler->StartSample());
}

}  // namespace
}  // namespace vmafd::test
