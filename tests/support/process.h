// Runs the programs as a user does.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/environment.h"

namespace vmafd::test {

using Arguments = std::vector<std::string>;

// A child with its output in files. It is killed if it outlives this object, or this thread.
class Process {
 public:
  explicit Process(const Arguments& command, bool on_one_core = false);
  ~Process();

  pid_t id() const { return id_; }
  bool running();
  // Its exit status, or 128 plus the signal that ended it.
  int Wait();
  // The rest of the first whole line of err() in which `lead` stands. Empty if it ends without one.
  std::string AwaitLine(const std::string& lead);
  double ResidentMiB() const;
  std::vector<pid_t> Children() const;
  std::string out() const { return folder_.Read("out"); }
  std::string err() const { return folder_.Read("err"); }

 private:
  void Reap(int flags);

  TempFolder folder_;
  pid_t id_;
  std::optional<int> status_;
};

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

Outcome RunProgram(const Arguments& command);

// vmafd on free ports of loopback. It serves once this is constructed.
class DaemonProcess : public Process {
 public:
  explicit DaemonProcess(const Arguments& flags, const std::string& program = "server/vmafd");

  const std::string& address() const { return address_; }
  // Whether the text comes to stand in its log, which is written a moment after each event.
  bool Logs(const std::string& text) const {
    return Eventually([&] { return err().find(text) != std::string::npos; });
  }
  // The samples of /metrics, by their names with labels.
  std::map<std::string, double> Scrape() const;

 private:
  std::string address_;
  int metrics_port_ = 0;
};

inline Arguments operator+(Arguments a, const Arguments& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

}  // namespace vmafd::test

#define VMAFD_NEED_PROGRAM(name)                                                             \
  VMAFD_SKIP_UNLESS(::vmafd::test::RunProgram({"sh", "-c", "command -v " name}).status == 0, \
                    "VMAFD_REQUIRE_TOOLS", name " is not installed")
