// The fixture of tests that run on each back end.
#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "client/in_process/in_process.h"
#include "engine/engine.h"
#include "tests/support/environment.h"
#include "tests/support/every_metric.h"
#include "tests/support/scoring.h"
#include "tests/support/status.h"
#include "tests/support/test_device.h"

namespace vmafd {

inline void PrintTo(Backend backend, std::ostream* out) { *out << BackendName(backend); }

}  // namespace vmafd

namespace vmafd::test {

// An engine on the test device, and what it has told of itself.
class Rig : public Observer {
 public:
  // `controls` may be set before this.
  void Start(Backend backend, EngineOptions options = {}) {
    options.model_folders.push_back(FolderWithMadeUpTable());
    client.reset();
    engine.reset();
    // More threads than streams, since a paused stream takes one.
    auto device = backend == Backend::kCuda ? Must(OpenCudaDevice(0)) : OpenCpuDevice(8);
    engine = Must(Engine::Create(WrapForTest(std::move(device), controls), options, this));
    client = UseEngine(*engine);
  }

  void OnLaunch(const char*) override { ++launches; }
  void OnBatch(const BatchReport& report) override {
    overlaps += report.overlapped;
    uploaded_bytes += static_cast<int64_t>(report.uploaded_bytes);
  }
  void OnWarning(std::string_view) override { ++warnings; }
  void OnDeviceLost(const absl::Status&) override { lost = true; }

  std::atomic<int64_t> launches = 0;
  std::atomic<int64_t> overlaps = 0;
  std::atomic<int64_t> uploaded_bytes = 0;
  std::atomic<int64_t> warnings = 0;
  std::atomic<bool> lost = false;
  DeviceControls controls;
  std::unique_ptr<Engine> engine;
  std::unique_ptr<Client> client;
};

// What a lone session gives on the plain CPU device.
inline std::vector<Series> ScoreAlone(const Request& request, std::span<const Clip> inputs) {
  return Must(
      Score(*Must(OpenInProcess({.backend = Backend::kCpu, .model_dir = FolderWithMadeUpTable()})),
            request, inputs));
}

class BackendTest : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override {
    if (!on_gpu()) return;
    const absl::Status gpu = OpenCudaDevice(0).status();
    VMAFD_SKIP_UNLESS(gpu.ok(), "VMAFD_REQUIRE_GPU", gpu.message());
  }

  static bool on_gpu() { return GetParam() == Backend::kCuda; }
};

}  // namespace vmafd::test

// The tests' names end in "/cpu" and "/cuda".
#define VMAFD_ON_EACH_BACKEND(suite)                                                \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(Backend::kCpu, Backend::kCuda), \
                           testing::PrintToStringParamName())
