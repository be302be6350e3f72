// The benchmarks. docs/performance.md has their method.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "engine/scores/request.h"

namespace vmafd::bench {

struct Settings {
  Backend backend;
  // The length of each timed stretch.
  double seconds;
  double soak_seconds;
  // libvmaf's `vmaf`, built for the CPU and for CUDA. Either may be empty.
  std::string peer;
  std::string cuda_peer;
  // That of its fork, for the metrics that libvmaf lacks.
  std::string fork_peer;
  // The cases to run of the benchmarks that have several. Empty for all.
  std::vector<std::string> only;
  // Whether frames are uploaded only once.
  bool frames_on_device = false;

  bool Wants(const std::string& name) const {
    return only.empty() || std::ranges::count(only, name) > 0;
  }
};

// Each prints a table, and aborts if a score that it timed is wrong.
void BenchEngine(const Settings& settings);
void BenchOnDevice(const Settings& settings);
void BenchCounts(const Settings& settings);
void BenchKernels(const Settings& settings);
void BenchMetrics(const Settings& settings);
void BenchMetricKernels(const Settings& settings);
void BenchSampling(const Settings& settings);
void BenchScaling(const Settings& settings);
void BenchDaemon(const Settings& settings);
void BenchLive(const Settings& settings);
void BenchCapacity(const Settings& settings);
void BenchSoak(const Settings& settings);
void BenchEndless(const Settings& settings);
void BenchShapes(const Settings& settings);
void BenchParsers(const Settings& settings);
void BenchFiles(const Settings& settings);
// The part of BenchFiles on the delivery clips.
void BenchCompressedFiles(const Settings& settings);
void BenchLivePackets(const Settings& settings);
void BenchKept(const Settings& settings);
void BenchPrincipals(const Settings& settings);
void BenchCpu(const Settings& settings);
void BenchCpuMetrics(const Settings& settings);

// Of readings of memory: the second half may not rise more than 5% above the first.
void CheckFlat(const char* what, const std::vector<double>& readings);

// What one client process of BenchDaemon runs.
void RunClientProcess(const std::string& address, bool shared_memory,
                      const std::string& tally_path);

// What BenchCounts has Nsight Compute run, for a model or a metric.
void RunCountedProcess(const std::string& name);

}  // namespace vmafd::bench
