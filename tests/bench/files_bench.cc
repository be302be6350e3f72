// vmafc on cached Y4M files, start-up included, side by side with libvmaf's vmaf.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <set>

#include "absl/strings/str_format.h"
#include "kernels/registry.h"
#include "nlohmann/json.hpp"
#include "tests/bench/bench.h"
#include "tests/bench/load.h"
#include "tests/bench/textured.h"
#include "tests/support/process.h"

namespace vmafd::bench {
namespace {

using test::Arguments;
using test::operator+;  // NOLINT(misc-unused-using-decls): it is used, as an operator.

constexpr int kClipFrames = 600;

class Race {
 public:
  explicit Race(int frames, const Format& format = {k1080p}) {
    for (const bool distorted : {false, true}) {
      test::Clip clip = Panned(Pair::kTextured, format, distorted);
      clip.frames = frames;
      std::ofstream out(folder_.Path(distorted ? "dis.y4m" : "ref.y4m"), std::ios::binary);
      WriteY4m(clip, out);
      CHECK(out.flush()) << "no room for the clips in " << folder_.path();
    }
    absl::PrintF("%-32s %7s %9s %9s %7s\n", ToString(format), "frames", "vmafc s", "vmaf s",
                 "ratio");
  }

  // `theirs` is a whole command, whose program may be empty. The two take turns, and each counts
  // with its median.
  void Print(const std::string& name, int frames, const Arguments& ours, const Arguments& theirs,
             bool on_one_core) {
    constexpr int kTurns = 3;
    std::array<std::array<double, kTurns>, 2> seconds{};
    std::array<nlohmann::json, 2> logs;
    const int sides = theirs[0].empty() ? 1 : 2;
    for (int turn = 0; turn < sides * kTurns; ++turn) {
      const int side = turn % sides;
      const Arguments flags = {
          "-r",          folder_.Path("ref.y4m"), "-d", folder_.Path("dis.y4m"),
          "--frame_cnt", std::to_string(frames),  "-q", "--json",
          "-o",          folder_.Path("log")};
      const Clock::time_point start = Clock::now();
      test::Process process(
          (side == 0 ? Arguments{test::Program("client/vmafc")} + ours : theirs) + flags,
          on_one_core);
      CHECK_EQ(process.Wait(), 0) << process.err();
      seconds[side][turn / sides] = SecondsSince(start);
      logs[side] = nlohmann::json::parse(folder_.Read("log"));
      CHECK_EQ(std::ssize(logs[side]["frames"]), frames);
    }
    for (auto& times : seconds) std::ranges::sort(times);
    absl::PrintF("%-32s %7d %9.3f", name, frames, seconds[0][kTurns / 2]);
    if (sides == 2) {
      for (const auto& [column, pooled] : logs[0]["pooled_metrics"].items()) {
        // libvmaf's fast code differs a little from its scalar code.
        CHECK_LT(std::abs(pooled["mean"].get<double>() -
                          logs[1]["pooled_metrics"].at(column)["mean"].get<double>()),
                 0.01)
            << column;
      }
      absl::PrintF(" %9.3f %6.2fx", seconds[1][kTurns / 2],
                   seconds[1][kTurns / 2] / seconds[0][kTurns / 2]);
    }
    absl::PrintF("\n");
  }

 private:
  test::TempFolder folder_;
};

}  // namespace

void BenchFiles(const Settings& settings) {
  const char* backend = BackendName(settings.backend);
  if (settings.Wants("y4m")) {
    Race race(kClipFrames);
    // One frame shows what start-up takes.
    for (const int frames : {kClipFrames, 1})
      race.Print(absl::StrFormat("%s, model scores alone", backend), frames,
                 {"--backend", backend, "--model_scores_only"}, {settings.cuda_peer}, false);
  }
  BenchCompressedFiles(settings);
}

void BenchCpu(const Settings& settings) {
  const int cores = static_cast<int>(std::thread::hardware_concurrency());
  Race race(kClipFrames);
  for (const std::string model : {"v0.6.1", "v1.0.16_3d0h"}) {
    const Arguments flags = {"-m", "version=vmaf_" + model};
    const Arguments ours = Arguments{"--backend", "cpu"} + flags;
    const Arguments theirs = Arguments{settings.peer} + flags;
    race.Print(model + ", one core", kClipFrames, ours + Arguments{"--threads", "1"}, theirs, true);
    race.Print(absl::StrFormat("%s, %d cores", model, cores), kClipFrames, ours,
               theirs + Arguments{"--threads", std::to_string(cores)}, false);
    setenv("VMAFD_NO_AVX512", "1", 1);
    // The mask has the bits of libvmaf's two levels of AVX-512.
    race.Print(model + ", one core, AVX2", kClipFrames, ours + Arguments{"--threads", "1"},
               theirs + Arguments{"--cpumask", "48"}, true);
    unsetenv("VMAFD_NO_AVX512");
  }
}

void BenchCpuMetrics(const Settings& settings) {
  // Enough that start-up counts for little, and fewer for the slowest peers.
  constexpr int kFrames = 160;
  const std::set<std::string> slow = {"ciede", "float_ms_ssim", "ssimulacra2"};
  const std::set<std::string> not_in_libvmaf = {"butteraugli", "cvvdp", "pu_psnr", "xpsnr"};
  const auto print = [&](Race& race, const std::string& name, int frames) {
    const Arguments flags = {"-n", "--feature", name};
    const bool of_fork = name == "motion_v2" || name == "ssim" || name == "ssimulacra2";
    race.Print(name + ", one core", frames, Arguments{"--backend", "cpu", "--threads", "1"} + flags,
               Arguments{of_fork ? settings.fork_peer : settings.peer} + flags, true);
  };
  Race race(kFrames);
  for (const Metric* metric : AllMetrics()) {
    const std::string name = metric->name;
    if (settings.Wants(name) && !not_in_libvmaf.contains(name))
      print(race, name, slow.contains(name) ? kFrames / 10 : kFrames);
  }
  if (!settings.Wants("psnr")) return;
  // psnr does so little that everything around it counts.
  for (const auto& [format, frames] :
       {std::pair(Format{k1080p, 10}, 100), std::pair(Format{{576, 324}}, 1500)}) {
    Race other(frames, format);
    print(other, "psnr", frames);
  }
}

}  // namespace vmafd::bench
