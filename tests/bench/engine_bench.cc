// The engine in this process, fed from pinned memory.

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "absl/strings/str_format.h"
#include "base/mutex.h"
#include "client/in_process/in_process.h"
#include "engine/engine.h"
#include "kernels/registry.h"
#include "tests/bench/bench.h"
#include "tests/bench/load.h"
#include "tests/bench/uploaded_once.h"
#include "tests/support/environment.h"

namespace vmafd::bench {
namespace {

using test::Must;

constexpr double kMiB = 1 << 20;

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

EngineOptions OptionsFor(const Settings& settings, std::chrono::duration<double> sample_interval) {
  EngineOptions options = {ModelStore::StandardFolders(""), {}, sample_interval};
  if (settings.frames_on_device) options.default_source = std::make_shared<UploadedOnce>();
  return options;
}

class Bed : public Observer {
 public:
  explicit Bed(const Settings& settings,
               std::chrono::duration<double> sample_interval = EngineOptions().sample_interval)
      : engine(Must(Engine::Create(Must(OpenDevice({settings.backend})),
                                   OptionsFor(settings, sample_interval), this))) {}

  void OnBatch(const BatchReport& report) override {
    batches += 1;
    bytes += static_cast<double>(report.uploaded_bytes);
    link_seconds += report.link_seconds;
    busy_seconds += report.busy_seconds;
  }

  void OnKernelTimed(const char* kernel, double seconds, int pairs) override {
    const MutexLock lock(mutex);
    launches[kernel][pairs].push_back(seconds);
  }

  std::atomic<double> batches = 0;
  std::atomic<double> bytes = 0;
  std::atomic<double> link_seconds = 0;
  std::atomic<double> busy_seconds = 0;
  Mutex mutex;
  // The times of each kernel, by the pairs in the batch.
  std::map<std::string, std::map<int, std::vector<double>>> launches ABSL_GUARDED_BY(mutex);
  const std::unique_ptr<Engine> engine;
  const std::unique_ptr<Client> client = UseEngine(*engine);
};

constexpr const char* kLadderCase = "ladder of 5";

Load Ladder(const Work& work = {}) {
  return Load({k1080p}, {k1080p, {1280, 720}, {960, 540}, {640, 360}, {480, 270}}, false, work);
}

void PrintRateHeadings() {
  absl::PrintF("%-26s %8s %9s %7s %10s %12s %14s\n", "Case", "sessions", "pairs/s", "GB/s",
               "link busy", "device busy", "pairs a batch");
}

struct Case {
  std::string name;
  Size size;
  Work work;
};

// VMAF v1, VMAF under a stack of other metrics, and each metric alone.
std::vector<Case> MetricCases(const Settings& settings) {
  const Work v1 = {"vmaf_v1.0.16_3d0h"};
  std::vector<Case> cases = {{"v1", k1080p, v1},
                             {"v1 2160p", k2160p, v1},
                             {"v1 banded", k1080p, {v1.model, {}, Pair::kBanded}},
                             {"cambi banded", k1080p, {"", {{"cambi"}}, Pair::kBanded}}};
  const Work stack = {kDefaultModel, {{"psnr"}, {"ciede"}, {"float_ssim"}, {"psnr_hvs"}}};
  cases.insert(cases.end(), {{"stack", k1080p, stack}, {"stack 576x324", {576, 324}, stack}});
  cases.push_back({"psnr family", k1080p, {"", {{"psnr"}, {"float_psnr"}, {"float_moment"}}}});
  for (const Metric* metric : AllMetrics()) {
    FeatureRequest feature = {metric->name};
    if (Options(metric->options).Has("frame_rate")) feature.options = {{"frame_rate", "30"}};
    cases.push_back({feature.name, k1080p, {"", {feature}}});
    if (feature.name == "butteraugli" || feature.name == "cvvdp")
      cases.push_back({feature.name + " 2160p", k2160p, {"", {feature}}});
  }
  std::erase_if(cases, [&](const Case& known) { return !settings.Wants(known.name); });
  return cases;
}

void PrintRates(const Settings& settings, const std::string& name, const Load& load,
                std::initializer_list<int> counts) {
  for (const int sessions : counts) {
    Bed bed(settings);
    const Crowd crowd(*bed.client, load, sessions);
    bed.batches = bed.bytes = bed.link_seconds = bed.busy_seconds = 0;
    const double rate = crowd.tally.Rate(settings.seconds);
    absl::PrintF("%-26s %8d %9.0f %7.1f %9.0f%% %11.0f%% %14.1f\n", name, sessions, rate,
                 bed.bytes / settings.seconds / 1e9, 100 * bed.link_seconds / settings.seconds,
                 100 * bed.busy_seconds / settings.seconds, rate * settings.seconds / bed.batches);
  }
}

void PrintKernels(const Settings& settings, const std::string& name, const Load& load) {
  Bed bed(settings, std::chrono::seconds(0));
  Tally tally;
  const Clock::time_point start = Clock::now();
  const auto watch = [&](int64_t) {
    tally.stop = tally.running > 0 && SecondsSince(start) > settings.seconds / 2;
  };
  load.Run(*bed.client, tally, INT64_MAX, {.before_frame = watch, .in_bursts = true});
  absl::PrintF("%-28s %14s %12s %10s\n", name, "pairs a batch", "us a launch", "us a pair");
  double total = 0;
  const MutexLock lock(bed.mutex);
  const int pairs = bed.launches.begin()->second.rbegin()->first;
  // Some kernel runs once in each batch.
  size_t batches = SIZE_MAX;
  for (auto& [kernel, by_pairs] : bed.launches) batches = std::min(batches, by_pairs[pairs].size());
  for (auto& [kernel, by_pairs] : bed.launches) {
    // A kernel may run several times in a batch, on pictures of several sizes.
    const size_t each = by_pairs[pairs].size() / batches;
    std::vector<double> sums(batches);
    for (size_t i = 0; i < each * sums.size(); ++i) sums[i / each] += by_pairs[pairs][i] * 1e6;
    absl::PrintF("  %-26s %14d %12.1f %10.1f\n", kernel, pairs, Median(sums) / each,
                 Median(sums) / pairs);
    total += Median(sums) / pairs;
  }
  absl::PrintF("  %-26s %38.1f\n", "all", total);
}

// Nothing but uploads of 4 MiB from a ring of pinned memory.
double LinkBytesPerSecond(const Settings& settings) {
  constexpr size_t kPiece = size_t{4} << 20;
  constexpr int kSlots = 15;
  constexpr int kUploads = 600;
  const auto device = Must(OpenDevice({settings.backend}));
  uint8_t* const from = Must(device->Allocate(Memory::kPinned, kSlots * kPiece));
  uint8_t* const to = Must(device->Allocate(Memory::kDevice, kSlots * kPiece));
  std::fill_n(from, kSlots * kPiece, 1);
  const std::array events = {Must(device->CreateEvent(true)), Must(device->CreateEvent(true))};
  const auto stream = Must(device->CreateStream());
  for (int i = -kSlots; i < kUploads; ++i) {
    if (i == 0) CHECK_OK(stream->Record(*events[0]));
    const size_t offset = (i + kSlots) % kSlots * kPiece;
    CHECK_OK(stream->Upload(to + offset, from + offset, kPiece));
  }
  CHECK_OK(stream->Record(*events[1]));
  CHECK_OK(events[1]->Wait());
  device->Free(Memory::kPinned, from);
  device->Free(Memory::kDevice, to);
  return kUploads * kPiece / Must(events[1]->SecondsSince(*events[0]));
}

double ResidentMiB() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * getpagesize() / kMiB;
}

}  // namespace

void BenchEngine(const Settings& settings) {
  absl::PrintF("The link alone carries %.1f GB/s\n", LinkBytesPerSecond(settings) / 1e9);
  PrintRateHeadings();
  const auto print = [&](const std::string& name, const Format& format,
                         std::initializer_list<int> sessions) {
    if (settings.Wants(name)) PrintRates(settings, name, Load(format), sessions);
  };
  print("1080p", {k1080p}, {1, 16});
  print("2160p", {k2160p}, {1, 16});
  print("576x324", {{576, 324}}, {4});
  print("1080p 10-bit", {k1080p, 10}, {1});
  print("2160p 10-bit", {k2160p, 10}, {1});
  if (settings.Wants(kLadderCase)) PrintRates(settings, kLadderCase, Ladder(), {1});
}

void BenchOnDevice(const Settings& settings) {
  Settings on_device = settings;
  on_device.frames_on_device = true;
  PrintRateHeadings();
  if (settings.Wants("1080p")) PrintRates(on_device, "1080p", Load({k1080p}), {1, 4});
  if (settings.Wants("576x324")) PrintRates(on_device, "576x324", Load({{576, 324}}), {1});
  if (settings.Wants(kLadderCase)) PrintRates(on_device, kLadderCase, Ladder(), {1, 4});
  for (const auto& [name, size, work] : MetricCases(on_device))
    PrintRates(on_device, name, Load(size, work), {1});
  for (const std::string name : {"float_vif", "float_adm", "float_ms_ssim", "ciede"}) {
    if (settings.Wants(name)) PrintRates(on_device, name + " ladder", Ladder({"", {{name}}}), {1});
  }
}

void BenchKernels(const Settings& settings) {
  PrintKernels(settings, "1080p", Load({k1080p}));
  PrintKernels(settings, "2160p", Load({k2160p}));
  PrintKernels(settings, kLadderCase, Ladder());
}

void BenchMetrics(const Settings& settings) {
  PrintRateHeadings();
  for (const auto& [name, size, work] : MetricCases(settings))
    PrintRates(settings, name, Load(size, work), {1});
}

void BenchMetricKernels(const Settings& settings) {
  for (const auto& [name, size, work] : MetricCases(settings))
    PrintKernels(settings, name, Load(size, work));
}

void BenchSampling(const Settings& settings) {
  absl::PrintF("%-14s %12s %12s %7s\n", "Case", "timing off", "timing on", "cost");
  for (const auto& [name, load] : {std::pair{"1080p", Load({k1080p})}, {kLadderCase, Ladder()}}) {
    Bed beds[] = {Bed(settings, std::chrono::seconds(-1)), Bed(settings)};
    std::vector<double> rates[2];
    for (int turn = 0; turn < 6; ++turn)
      rates[turn % 2].push_back(
          Crowd(*beds[turn % 2].client, load, 2).tally.Rate(settings.seconds / 2));
    absl::PrintF("%-14s %12.0f %12.0f %6.1f%%\n", name, Median(rates[0]), Median(rates[1]),
                 100 * (1 - Median(rates[1]) / Median(rates[0])));
  }
}

void BenchScaling(const Settings& settings) {
  absl::PrintF("%-22s %10s %11s %11s %13s\n", "Case", "Gpixel/s", "pinned MiB", "device MiB",
               "resident MiB");
  const auto print = [](const std::string& name, double pixel_rate, const MemoryReport& memory,
                        double resident) {
    absl::PrintF("%-22s %10.2f %11.0f %11.0f %13.0f\n", name, pixel_rate / 1e9,
                 memory.pinned.live / kMiB, memory.device.live / kMiB, resident);
  };
  const bool gpu = settings.backend == Backend::kCuda;
  const int usual = gpu ? 16 : 2;
  for (const auto& [size, sessions] :
       {std::pair{k1080p, 1}, {{6072, 3416}, 1}, {k1080p, usual}, {k1080p, 10 * usual}}) {
    const Load load({size});
    Bed bed(settings);
    const Crowd crowd(*bed.client, load, sessions);
    const double rate = crowd.tally.Rate(settings.seconds);
    print(absl::StrFormat("%d x %s", sessions, ToString(size)), rate * size.area(),
          bed.engine->memory(), ResidentMiB());
  }
  const Load load({k1080p});
  Bed bed(settings);
  for (const int frames : {gpu ? 3000 : 30, gpu ? 30000 : 300}) {
    Tally tally;
    Clock::time_point start;
    const auto watch = [&](int64_t frame) {
      // The first frames fill the ring.
      if (frame == 20) start = Clock::now();
      if (frame == 20 + frames)
        print(absl::StrFormat("%d frames of 1080p", frames),
              frames * k1080p.area() / SecondsSince(start), bed.engine->memory(), ResidentMiB());
    };
    load.Run(*bed.client, tally, 21 + frames, {watch});
  }
}

}  // namespace vmafd::bench
