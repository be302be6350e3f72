// libvmaf's scores for real clips, from vmafc in process and through the daemon.

#include "tests/support/engine_test.h"
#include "tests/support/process.h"

namespace vmafd::test {
namespace {

// Returns the last line, which has a digest of every score.
std::string Check(const Arguments& flags, const Arguments& cases = {}) {
  const Outcome outcome = RunProgram(Arguments{"python3", SharedFolder() + "/golden/check"} +
                                     cases + Arguments{"--", Program("client/vmafc")} + flags);
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  std::cout << testing::PrintToString(flags) << ": " << outcome.out;
  return outcome.out;
}

class GoldenTest : public BackendTest {};

TEST_P(GoldenTest, EveryWayGivesOneDigest) {
  VMAFD_NEED_SHARED();
  static const std::string on_cpu = Check({"--backend", "cpu"});
  const Arguments backend = {"--backend", BackendName(GetParam())};
  const DaemonProcess daemon(backend + Arguments{"--model_dir", SharedFolder() + "/models"});
  EXPECT_EQ(Check(backend + Arguments{"--server", daemon.address()}), on_cpu);
  if (!on_gpu()) return;
  EXPECT_EQ(Check(backend), on_cpu);

  // The code that GPUs other than Hopper run.
  setenv("CUDA_FORCE_PTX_JIT", "1", /*replace=*/1);
  const DaemonProcess portable(backend + Arguments{"--model_dir", SharedFolder() + "/models"});
  unsetenv("CUDA_FORCE_PTX_JIT");
  EXPECT_EQ(Check(backend + Arguments{"--server", portable.address(), "--no_shared_memory"}),
            on_cpu);
}

TEST_P(GoldenTest, ThePerceptualMetricsGiveOneDigestOnAFleetToo) {
  VMAFD_NEED_SHARED();
  const Arguments cases = {"--cases", SharedFolder() + "/golden/perceptual/cases.json"};
  const Arguments models = {"--model_dir", SharedFolder() + "/models"};
  static const std::string on_cpu = Check(models + Arguments{"--backend", "cpu"}, cases);
  const Arguments flags = models + Arguments{"--backend", BackendName(GetParam())};
  if (on_gpu()) {
    EXPECT_EQ(Check(flags, cases), on_cpu);
  }
  const DaemonProcess first(flags);
  EXPECT_EQ(Check(flags + Arguments{"--server", first.address()}, cases), on_cpu);
  const DaemonProcess second(flags);
  const DaemonProcess third(flags);
  const std::string fleet = first.address() + "," + second.address() + "," + third.address();
  EXPECT_EQ(Check(flags + Arguments{"--server", fleet, "--segment_frames", "20"}, cases), on_cpu);
}

TEST_P(GoldenTest, PresetsSkipsAndCompressedFilesPassToo) {
  VMAFD_NEED_SHARED();
  VMAFD_NEED_PROGRAM("ffmpeg");
  const Outcome outcome =
      RunProgram({"python3", SharedFolder() + "/golden/check", "--group", "files", "--",
                  Program("client/vmafc"), "--backend", BackendName(GetParam())});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

VMAFD_ON_EACH_BACKEND(GoldenTest);

}  // namespace
}  // namespace vmafd::test
