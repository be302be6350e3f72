// Nsight Compute's counts for a 1080p pair, and the least time that each would take on an L4.

#include <algorithm>
#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "client/in_process/in_process.h"
#include "kernels/registry.h"
#include "tests/bench/bench.h"
#include "tests/bench/load.h"
#include "tests/support/process.h"

namespace vmafd::bench {
namespace {

// Nsight Compute runs each kernel several times, so few frames take long enough.
constexpr int kFrames = 6;

constexpr std::array<std::string_view, 3> kCounters = {
    "smsp__inst_executed.sum", "smsp__inst_executed_pipe_fp64.sum", "dram__bytes.sum"};
// What an L4 does of each in a microsecond. A warp's instruction is 32 multiply-adds, at 30.3
// TFLOPS in floats and a 64th of that in doubles. Its memory moves 300 GB/s.
constexpr std::array kL4Rates = {30.3e6 / 64, 30.3e6 / 64 / 64, 300e3};

// Each line of the report ends with a counter's name, unit and value for one launch.
std::array<double, 3> CountsPerPair(const std::string& report) {
  std::array<double, 3> counts{};
  for (const std::string_view line : absl::StrSplit(report, '\n')) {
    const std::vector<std::string_view> fields = absl::StrSplit(line, "\",\"");
    if (fields.size() < 3) continue;
    const auto* const counter = std::ranges::find(kCounters, fields[fields.size() - 3]);
    if (counter == kCounters.end()) continue;
    double count = 0;
    CHECK(absl::SimpleAtod(absl::StrReplaceAll(fields.back(), {{",", ""}, {"\"", ""}}), &count))
        << line;
    counts[counter - kCounters.begin()] += count / kFrames;
  }
  CHECK_GT(counts[0], 0) << "Nsight Compute counted nothing: " << report;
  return counts;
}

}  // namespace

void RunCountedProcess(const std::string& name) {
  const Format format = {.size = k1080p, .frame_rate = {30, 1}};
  Request request = {.reference = format, .renditions = {format}, .model_scores_only = true};
  if (FindMetric(name) != nullptr) {
    request.features = {{name}};
  } else {
    request.models = {{.version = name}};
  }
  std::array clips = {Panned(Pair::kTextured, format, false),
                      Panned(Pair::kTextured, format, true)};
  for (test::Clip& clip : clips) clip.frames = kFrames;
  CHECK_OK(test::Score(*test::Must(OpenInProcess({.backend = Backend::kCuda})), request, clips));
}

void BenchCounts(const Settings& settings) {
  std::vector<std::string> names = {"vmaf_v0.6.1", "vmaf_v1.0.16_3d0h", "vmaf_float_v0.6.1"};
  for (const Metric* metric : AllMetrics()) names.emplace_back(metric->name);
  absl::PrintF("%-20s %15s %11s %7s   %s\n", "For a pair", "instructions, M", "of them f64", "MB",
               "on an L4, us: instructions / f64 / memory");
  for (const std::string& name : names) {
    if (!settings.Wants(name)) continue;
    const test::Outcome profiled = test::RunProgram(
        {"env", "LC_ALL=C", "ncu", "--csv", "--print-units", "base", "--clock-control", "none",
         "--cache-control", "all", "--metrics", absl::StrJoin(kCounters, ","),
         std::filesystem::read_symlink("/proc/self/exe"), "counted", name});
    CHECK_EQ(profiled.status, 0) << profiled.out << profiled.err;
    const auto [all, f64, bytes] = CountsPerPair(profiled.out);
    absl::PrintF("%-20s %15.1f %11.2f %7.0f   %.0f / %.0f / %.0f\n", name, all / 1e6, f64 / 1e6,
                 bytes / 1e6, all / kL4Rates[0], f64 / kL4Rates[1], bytes / kL4Rates[2]);
  }
}

}  // namespace vmafd::bench
