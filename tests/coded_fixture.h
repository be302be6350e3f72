// The clips of tests/support/make_coded_clips.sh, and a daemon to score them.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

#include "tests/support/engine_test.h"
#include "tests/support/process.h"

namespace vmafd::test {

// A bundle has them ready, since a GPU host need not have the encoders.
inline std::string Coded(const std::string& name) {
  static const TempFolder made;
  static const std::string folder = [] {
    const std::filesystem::path bundled =
        std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../coded_clips";
    if (std::filesystem::exists(bundled)) return bundled.string();
    const Outcome outcome = RunProgram({Program("tests/support/make_coded_clips.sh"), made.path()});
    CHECK_EQ(outcome.status, 0) << outcome.err;
    return std::string(made.path());
  }();
  return folder + "/" + name;
}

class CodedFixture : public BackendTest {
 protected:
  Arguments backend() const { return {"--backend", BackendName(GetParam())}; }

  DaemonProcess& Start(const Arguments& flags = {}) {
    return daemon_.emplace(
        backend() + Arguments{"--pinned_reserve_mib=64", "--device_reserve_mib=128"} + flags);
  }

  std::optional<DaemonProcess> daemon_;
};

}  // namespace vmafd::test
