// A real vmafd, and clients on its host.

#include <deque>
#include <fstream>

#include "absl/strings/str_format.h"
#include "client/remote.h"
#include "tests/bench/bench.h"
#include "tests/bench/load.h"
#include "tests/support/process.h"
#include "tests/support/trap.h"

namespace vmafd::bench {
namespace {

double PageFaults(pid_t process) {
  std::ifstream stat(absl::StrFormat("/proc/%d/stat", process));
  std::string field;
  for (int i = 0; i < 10; ++i) stat >> field;
  return std::stod(field);
}

void PrintClients(const Settings& settings, const test::DaemonProcess& daemon, bool shared_memory,
                  int count) {
  const test::TempFolder folder;
  const std::string path = folder.Write("tally", std::string(sizeof(Tally), '\0'));
  Tally& tally = test::MapFile<Tally>(path);
  std::deque<test::Process> clients;
  for (int i = 0; i < count; ++i)
    clients.emplace_back(test::Arguments{"/proc/self/exe", "client", daemon.address(),
                                         shared_memory ? "shared" : "tcp", path});
  tally.AwaitSessions(count);
  // The daemon's heap grows to its size first.
  tally.Rate(settings.seconds / 2);
  const double faults = PageFaults(daemon.id());
  const double rate = tally.Rate(settings.seconds);
  absl::PrintF("%-16s %9d %9.0f %19.2f\n", shared_memory ? "shared memory" : "loopback TCP", count,
               rate, (PageFaults(daemon.id()) - faults) / rate / settings.seconds);
  tally.stop = true;
  for (test::Process& client : clients) CHECK_EQ(client.Wait(), 0) << client.err();
}

}  // namespace

void RunClientProcess(const std::string& address, bool shared_memory,
                      const std::string& tally_path) {
  // Either way each byte is copied once on this side: into the slot, or from it into the socket.
  const Load load({k1080p}, /*copy=*/shared_memory);
  const auto client = Connect(address, {shared_memory});
  CHECK_NE(test::Must(client->Open(load.request(), nullptr))->copies_frames(), shared_memory);
  load.Run(*client, test::MapFile<Tally>(tally_path));
}

void BenchDaemon(const Settings& settings) {
  const test::DaemonProcess daemon({"--backend", BackendName(settings.backend)});
  absl::PrintF("%-16s %9s %9s %19s\n", "1080p by", "processes", "pairs/s", "page faults a pair");
  for (const bool shared_memory : {true, false}) {
    for (const int count : {1, 8}) PrintClients(settings, daemon, shared_memory, count);
  }
}

}  // namespace vmafd::bench
