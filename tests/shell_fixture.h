// vmafc from a shell in a folder of its own, with FFmpeg and Netflix's models, in process or
// through a daemon.
#pragma once

#include <optional>

#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"
#include "tests/support/process.h"
#include "tests/support/status.h"

namespace vmafd::test {

class ShellFixture : public testing::TestWithParam<std::string> {
 protected:
  using Json = nlohmann::json;

  void SetUp() override {
    VMAFD_NEED_SHARED();
    VMAFD_NEED_PROGRAM("ffmpeg");
    if (GetParam() == "daemon")
      daemon_.emplace(Arguments{"--backend=cpu", "--model_dir", SharedFolder() + "/models"});
  }

  // The script has `vmafc`, the same as the words `$VMAFC`, a quiet `ff` for FFmpeg, and `$CLIPS`.
  Arguments Script(const std::string& script) const {
    return {"bash", "-c",
            absl::StrCat(
                "cd ", folder_.path(), "; export VMAFD_MODEL_DIR=", SharedFolder(),
                "/models CLIPS=", SharedFolder(), "/clips VMAFC='", Program("client/vmafc"),
                " --backend cpu", daemon_ ? " --server " + daemon_->address() : "",
                "'; vmafc() { $VMAFC \"$@\"; }; ff() { ffmpeg -nostdin -v error -y \"$@\"; }; ",
                preamble_, script)};
  }

  Outcome Sh(const std::string& script) const { return RunProgram(Script(script)); }

  void Prepare(const std::string& script) const {
    const Outcome outcome = Sh("set -e; " + script);
    CHECK_EQ(outcome.status, 0) << script << ": " << outcome.err;
  }

  // The JSON log of a command that ends with vmafc's flags.
  Json Log(const std::string& command, int status = 0) const {
    const Outcome outcome = Sh(command + " --json --precision max -o -");
    EXPECT_EQ(outcome.status, status) << command << ": " << outcome.err;
    return Json::parse(outcome.out.empty() ? R"({"frames": [], "vmafd": {}})" : outcome.out);
  }

  static std::vector<double> Column(const Json& log, const char* name = "vmaf") {
    std::vector<double> values;
    for (const Json& frame : log["frames"]) values.push_back(frame["metrics"].at(name));
    return values;
  }

  // The log's warnings, notes or conversions, each after a bar.
  static std::string Told(const Json& log, const char* kind = "warnings") {
    std::string all;
    for (const Json& text : log["vmafd"].value(kind, Json::array()))
      all += "|" + text.get<std::string>();
    return all;
  }

  void ExpectRefusal(const std::string& command, const char* cause) const {
    const Outcome outcome = Sh(command);
    EXPECT_THAT(outcome.status, testing::AnyOf(1, 234, 255)) << command;
    EXPECT_THAT(outcome.err, testing::ContainsRegex(cause)) << command;
    EXPECT_EQ(outcome.out, "") << command;
  }

  const TempFolder folder_;
  std::optional<DaemonProcess> daemon_;
  std::string preamble_;
};

}  // namespace vmafd::test

#define VMAFD_IN_PROCESS_AND_BY_DAEMON(suite)                                \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values("in_process", "daemon"), \
                           [](const auto& info) { return info.param; })
