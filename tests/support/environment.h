// What tests and benchmarks find around them, under Bazel and in a bundle alike.
#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "absl/log/check.h"
#include "absl/status/statusor.h"

namespace vmafd::test {

// Whether the environment variable is set to anything but "" or "0".
bool IsSet(const char* variable);

// A folder of models with a made-up table for cvvdp, whose scores then say nothing of quality.
const std::string& FolderWithMadeUpTable();

// $VMAFD_SHARED, if it holds the clips, models and golden scores. Else empty.
std::string SharedFolder();

// The path of a built program, given as "server/vmafd".
std::string Program(const std::string& name);

// For set-up that only a broken machine fails.
template <typename T>
T Must(absl::StatusOr<T> result) {
  CHECK_OK(result);
  return *std::move(result);
}

// Whether the condition comes true within half a minute.
template <typename Condition>
bool Eventually(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

// A new folder, removed with this object.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  ~TempFolder();

  const std::string& path() const { return path_; }
  std::string Path(const std::string& name) const { return path_ + "/" + name; }
  // Returns the file's path.
  std::string Write(const std::string& name, std::string_view bytes) const;
  std::string Read(const std::string& name) const;

 private:
  std::string path_;
};

}  // namespace vmafd::test

// Skips a test that lacks something, or fails it if the variable says that it must be there.
#define VMAFD_SKIP_UNLESS(present, variable, why)                                     \
  if (!(present)) {                                                                   \
    if (::vmafd::test::IsSet(variable)) FAIL() << (variable) << " is set: " << (why); \
    GTEST_SKIP() << (why);                                                            \
  }

#define VMAFD_NEED_SHARED()                                                         \
  VMAFD_SKIP_UNLESS(!::vmafd::test::SharedFolder().empty(), "VMAFD_REQUIRE_SHARED", \
                    "$VMAFD_SHARED names no folder of clips, models and golden scores")
