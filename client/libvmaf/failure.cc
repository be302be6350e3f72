#include "client/libvmaf/failure.h"

#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <system_error>

#include "libvmaf/libvmaf.h"

namespace vmafd::libvmaf {
namespace {

std::atomic<int> log_level = VMAF_LOG_LEVEL_INFO;

}  // namespace

void Require(bool condition, const char* complaint) {
  if (!condition) throw Failure(EINVAL, complaint);
}

void FailWithErrno(const std::string& action) {
  const int code = errno;
  throw Failure(code, action + ": " + std::generic_category().message(code));
}

void SetLogLevel(int level) { log_level = level; }

int Report(const char* function, int code, const char* message) noexcept {
  // A full pipe would keep the call from returning.
  if (pollfd ready = {STDERR_FILENO, POLLOUT};
      log_level >= VMAF_LOG_LEVEL_ERROR && poll(&ready, 1, 200) != 0)
    std::fprintf(stderr, "libvmaf ERROR %s: %s\n", function, message);
  return -code;
}

}  // namespace vmafd::libvmaf
