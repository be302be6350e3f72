// vmafc on the delivery clips, by the clock.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>
#include <filesystem>
#include <fstream>
#include <latch>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_format.h"
#include "engine/decode/decoders.h"
#include "engine/decode/nvdec_decoder.h"
#include "nlohmann/json.hpp"
#include "tests/bench/bench.h"
#include "tests/bench/delivery_clips.h"
#include "tests/bench/load.h"
#include "tests/support/process.h"

namespace vmafd::bench {
namespace {

using test::Arguments;
using test::Must;
using test::operator+;  // NOLINT(misc-unused-using-decls): it is used, as an operator.

constexpr int kRepeats = 63;
constexpr int kFrames = kRepeats * kDeliveryFrames;

// With the time of its children that have ended.
double CoreSeconds(pid_t process) {
  std::ifstream stat(absl::StrFormat("/proc/%d/stat", process));
  std::string field;
  double ticks = 0;
  for (int i = 1; i <= 17 && stat >> field; ++i) ticks += i >= 14 ? std::stod(field) : 0;
  return ticks / static_cast<double>(sysconf(_SC_CLK_TCK));
}

// Both ways, with the headers.
double LoopbackBytes() {
  std::ifstream devices("/proc/net/dev");
  double bytes = 0;
  for (std::string word; devices >> word && word != "lo:";) continue;
  devices >> bytes;
  return bytes;
}

void PrintTimes(const std::string& name, int64_t pairs, std::array<double, 3> seconds) {
  const double first = seconds[0];
  std::ranges::sort(seconds);
  absl::PrintF("%-22s %7d %9.3f %9.3f %9.0f", name, pairs, seconds[1], first, pairs / seconds[1]);
}

class Deliveries {
 public:
  explicit Deliveries(const Settings& settings) : settings_(settings) {
    WriteRepeated(MasterPath(), kRepeats, master_);
    WriteRepeated(EncodePath(), kRepeats, encode_);
    // Two rounds have every score that the long clips can have, but for the first and the last.
    const test::Outcome outcome = test::RunProgram(Command(
        {"-r", master_, "-d", encode_, "--backend", "cpu", "--frame_cnt", "97"}, "expected"));
    CHECK_EQ(outcome.status, 0) << outcome.err;
    expected_ = nlohmann::json::parse(folder_.Read("expected"))["frames"];
  }

  void PrintInProcess() {
    Print("in process", {"-r", master_, "-d", encode_});
    Print("--frames 2900-2999", {"-r", master_, "-d", encode_, "--frames", "2900-2999"});
    const std::string rare = folder_.Path("rare.mp4");
    if (!settings_.Wants("rare key frames")) return;
    if (EncodeWithRareKeyFrames(kRepeats, folder_, rare)) {
      Print("rare key frames", {"-r", master_, "-d", rare}, 1, nullptr, /*checks_scores=*/false);
    } else {
      absl::PrintF("rare key frames: x264 is not on the PATH\n");
    }
  }

  // Each job has a reference file of its own, so nothing is shared.
  void PrintBatch() {
    constexpr int kJobs = 100;
    constexpr char kName[] = "batch of 100";
    if (!settings_.Wants(kName)) return;
    std::string jobs = "reference,distorted\n";
    for (int job = 0; job < kJobs; ++job) {
      const std::string reference = folder_.Path(absl::StrCat("reference", job, ".mp4"));
      std::filesystem::copy_file(MasterPath(), reference);
      absl::StrAppend(&jobs, reference, ",", EncodePath(), "\n");
    }
    const Arguments command = {test::Program("client/vmafc"),
                               "--jobs",
                               folder_.Write("jobs.csv", jobs),
                               "--table",
                               folder_.Path("table.json"),
                               "--precision",
                               "max",
                               "--backend",
                               BackendName(settings_.backend)};
    std::array<double, 3> seconds{};
    for (double& turn : seconds) {
      const Clock::time_point start = Clock::now();
      const test::Outcome outcome = test::RunProgram(command);
      turn = SecondsSince(start);
      CHECK_EQ(outcome.status, 0) << outcome.err;
    }
    const test::Outcome alone = test::RunProgram(
        Command({"-r", MasterPath(), "-d", EncodePath(), "--backend", "cpu"}, "alone"));
    CHECK_EQ(alone.status, 0) << alone.err;
    const nlohmann::json mean =
        nlohmann::json::parse(folder_.Read("alone"))["pooled_metrics"]["vmaf"]["mean"];
    const nlohmann::json table = nlohmann::json::parse(folder_.Read("table.json"));
    for (const nlohmann::json& row : table["rows"])
      CHECK(row["metrics"]["vmaf"]["mean"] == mean) << "a row has a wrong score";
    PrintTimes(kName, int64_t{kJobs} * kDeliveryFrames, seconds);
    absl::PrintF("\n");
  }

  void PrintThroughDaemon() {
    const test::DaemonProcess daemon({"--backend", BackendName(settings_.backend)});
    const Arguments server = {"--server", daemon.address(), "--no_shared_memory"};
    Print("through a daemon", server + Arguments{"-r", master_, "-d", encode_}, 1, &daemon);
    Print("four jobs at once", server + Arguments{"-r", master_, "-d", encode_}, 4, &daemon);
    Print("48 frames, daemon", server + Arguments{"-r", MasterPath(), "-d", EncodePath()});
  }

 private:
  Arguments Command(const Arguments& flags, const std::string& log) const {
    return Arguments{test::Program("client/vmafc"),
                     "--json",
                     "--precision",
                     "max",
                     "-o",
                     folder_.Path(log)} +
           flags;
  }

  // The median of three turns. The first finds a daemon without decoders.
  void Print(const std::string& name, const Arguments& flags, int jobs = 1,
             const test::DaemonProcess* daemon = nullptr, bool checks_scores = true) {
    if (!settings_.Wants(name)) return;
    std::array<double, 3> seconds{};
    double cores = 0;
    double wire = 0;
    int64_t pairs = 0;
    for (double& turn : seconds) {
      const double core_seconds = daemon != nullptr ? CoreSeconds(daemon->id()) : 0;
      const double bytes = LoopbackBytes();
      const Clock::time_point start = Clock::now();
      std::deque<test::Process> processes;
      for (int job = 0; job < jobs; ++job) {
        processes.emplace_back(
            Command(flags + Arguments{"--backend", BackendName(settings_.backend)},
                    absl::StrCat("log", job)));
      }
      for (test::Process& process : processes) CHECK_EQ(process.Wait(), 0) << process.err();
      turn = SecondsSince(start);
      if (daemon != nullptr) cores = (CoreSeconds(daemon->id()) - core_seconds) / turn;
      wire = (LoopbackBytes() - bytes) / jobs /
             static_cast<double>(std::filesystem::file_size(master_) +
                                 std::filesystem::file_size(encode_));
      pairs = 0;
      for (int job = 0; job < jobs; ++job)
        pairs += CheckLog(absl::StrCat("log", job), checks_scores);
    }
    PrintTimes(name, pairs, seconds);
    if (daemon != nullptr) absl::PrintF(" %14.1f %12.3f", cores, wire);
    absl::PrintF("\n");
  }

  // Returns its count of frames.
  int64_t CheckLog(const std::string& name, bool checks_scores) const {
    const nlohmann::json log = nlohmann::json::parse(folder_.Read(name));
    for (const char* input : {"reference", "distorted"}) {
      const std::string decoder = log["vmafd"][input]["decoder"];
      CHECK(settings_.backend == Backend::kCpu || decoder.find("software") == std::string::npos)
          << decoder;
    }
    const nlohmann::json& frames = log["frames"];
    for (size_t i = 0; checks_scores && i + 1 < frames.size(); ++i) {
      const int frame = frames[i]["frameNum"];
      CHECK(frames[i]["metrics"] ==
            expected_[frame == 0 ? 0 : (frame - 1) % kDeliveryFrames + 1]["metrics"])
          << "frame " << frame << " has a wrong score";
    }
    return std::ssize(frames);
  }

  const Settings& settings_;
  const test::TempFolder folder_;
  const std::string master_ = folder_.Path("master.mp4");
  const std::string encode_ = folder_.Path("encode.mp4");
  nlohmann::json expected_;
};

// The same packets from memory, on decoders that exist already, with no use for their pictures.
void PrintDecodingAlone(const Settings& settings) {
  const auto engine = Must(Engine::Create(Must(OpenDevice({settings.backend})), {}, nullptr));
  Decoders decoders(*engine, {}, nullptr);
  if (!decoders.why_no_hardware().empty()) return;
  const test::CodedClip clips[] = {test::CodedClip::Read(MasterPath()),
                                   test::CodedClip::Read(EncodePath())};
  const auto ignore = [](const DecodedPicture&) { return absl::OkStatus(); };
  double seconds = 0;
  for (const int repeats : {decoders.capacity(/*hardware=*/true), kRepeats}) {
    std::atomic<int> next = 0;
    const Clock::time_point start = Clock::now();
    std::vector<std::jthread> threads(decoders.capacity(/*hardware=*/true));
    std::latch all_made(std::ssize(threads));
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        const auto stream = Must(engine->device().CreateStream());
        for (bool is_first = true; true; is_first = false) {
          const int task = next++;
          if (task >= 2 * repeats) return;
          const test::CodedClip& clip = clips[task / repeats];
          const auto decoder = Must(OpenNvdecDecoder(
              decoders.hardware(), {"", clip.codec, clip.format, false, stream->handle(), [] {}}));
          for (const Packet& packet : clip.packets) {
            const NumberedPacket numbered = {packet};
            CHECK_OK(decoder->Decode(&numbered, ignore));
          }
          CHECK_OK(decoder->Decode(nullptr, ignore));
          if (is_first && repeats != kRepeats) all_made.arrive_and_wait();
        }
      });
    }
    threads.clear();
    seconds = SecondsSince(start);
  }
  absl::PrintF("%-22s %7d %9.3f %9s %9.0f\n", "decoding alone", kFrames, seconds, "",
               kFrames / seconds);
}

}  // namespace

void BenchCompressedFiles(const Settings& settings) {
  if (test::SharedFolder().empty())
    return static_cast<void>(absl::PrintF("The delivery clips need $VMAFD_SHARED\n"));
  Deliveries deliveries(settings);
  absl::PrintF("%-22s %7s %9s %9s %9s %14s %12s\n", "Delivery clips", "pairs", "seconds",
               "first run", "pairs/s", "daemon's cores", "wire / files");
  deliveries.PrintInProcess();
  deliveries.PrintBatch();
  deliveries.PrintThroughDaemon();
  if (settings.Wants("decoding alone")) PrintDecodingAlone(settings);
}

}  // namespace vmafd::bench
