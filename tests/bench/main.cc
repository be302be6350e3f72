// Runs the benchmarks that are named, or else all that suit the back end.

#include <algorithm>
#include <cstdio>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "absl/log/initialize.h"
#include "absl/strings/str_format.h"
#include "engine/device/device.h"
#include "tests/bench/bench.h"
#include "tests/support/environment.h"

ABSL_FLAG(std::string, backend, "auto", "auto, cuda or cpu.");
ABSL_FLAG(double, seconds, 2, "The length of each timed stretch.");
ABSL_FLAG(double, soak_seconds, 300, "The length of soak and shapes.");
ABSL_FLAG(std::string, peer, "", "libvmaf's vmaf, to run beside vmafc on the CPU.");
ABSL_FLAG(std::string, cuda_peer, "",
          "libvmaf's vmaf built with CUDA, to run beside vmafc on the GPU.");
ABSL_FLAG(std::string, fork_peer, "",
          "The vmaf of lusoris/vmaf, for the metrics that libvmaf lacks.");
ABSL_FLAG(std::vector<std::string>, only, {},
          "The cases to run of files, live, counts, engine, on_device, metrics, metric_kernels and "
          "cpu_metrics.");

namespace vmafd::bench {
namespace {

// Where a benchmark runs without being named.
enum Unasked : uint8_t { kAlways, kOnGpu, kNever };

struct Benchmark {
  std::string_view name;
  void (*run)(const Settings&);
  Unasked unasked;
};

// Those that start other programs come first, while this process has no context on the GPU.
constexpr Benchmark kBenchmarks[] = {{"files", BenchFiles, kOnGpu},
                                     {"cpu", BenchCpu, kAlways},
                                     {"cpu_metrics", BenchCpuMetrics, kAlways},
                                     {"daemon", BenchDaemon, kOnGpu},
                                     {"live", BenchLive, kOnGpu},
                                     {"live_packets", BenchLivePackets, kOnGpu},
                                     {"kept", BenchKept, kOnGpu},
                                     {"principals", BenchPrincipals, kAlways},
                                     {"counts", BenchCounts, kNever},
                                     {"soak", BenchSoak, kNever},
                                     {"endless", BenchEndless, kNever},
                                     {"shapes", BenchShapes, kNever},
                                     {"parsers", BenchParsers, kAlways},
                                     {"engine", BenchEngine, kAlways},
                                     {"on_device", BenchOnDevice, kOnGpu},
                                     {"kernels", BenchKernels, kAlways},
                                     {"metrics", BenchMetrics, kAlways},
                                     {"metric_kernels", BenchMetricKernels, kNever},
                                     {"capacity", BenchCapacity, kOnGpu},
                                     {"sampling", BenchSampling, kOnGpu},
                                     {"scaling", BenchScaling, kOnGpu}};

int Main(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (std::ranges::count(kBenchmarks, name, &Benchmark::name) > 0) continue;
    absl::FPrintF(stderr, "there is no benchmark %s; there are:", name);
    for (const Benchmark& benchmark : kBenchmarks) absl::FPrintF(stderr, " %s", benchmark.name);
    absl::FPrintF(stderr, "\n");
    return 1;
  }
  Settings settings = {test::Must(ParseBackend(absl::GetFlag(FLAGS_backend))),
                       absl::GetFlag(FLAGS_seconds),
                       absl::GetFlag(FLAGS_soak_seconds),
                       absl::GetFlag(FLAGS_peer),
                       absl::GetFlag(FLAGS_cuda_peer),
                       absl::GetFlag(FLAGS_fork_peer),
                       absl::GetFlag(FLAGS_only)};
  const auto device = test::Must(OpenDevice({settings.backend}));
  settings.backend = device->backend();
  absl::PrintF("On %s, with %s\n", device->name(),
               test::SharedFolder().empty() ? "generated content, since $VMAFD_SHARED is not set"
                                            : "the textured pair");
  for (const auto& [name, run, unasked] : kBenchmarks) {
    if (names.empty()
            ? unasked == kNever || (unasked == kOnGpu && settings.backend == Backend::kCpu)
            : std::ranges::count(names, name) == 0)
      continue;
    absl::PrintF("\n== %s\n", name);
    run(settings);
  }
  return 0;
}

}  // namespace
}  // namespace vmafd::bench

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  absl::SetProgramUsageMessage("bench [flags] [BENCHMARK]...");
  const std::vector<char*> rest = absl::ParseCommandLine(argc, argv);
  absl::InitializeLog();
  const std::vector<std::string> names(rest.begin() + 1, rest.end());
  if (names.size() == 4 && names[0] == "client") {
    vmafd::bench::RunClientProcess(names[1], names[2] == "shared", names[3]);
  } else if (names.size() == 2 && names[0] == "counted") {
    vmafd::bench::RunCountedProcess(names[1]);
  } else {
    return vmafd::bench::Main(names);
  }
}
