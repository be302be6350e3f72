// A fault that a test plants in a running daemon, through a file that both map.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdint>
#include <string>

#include "absl/log/check.h"
#include "base/unique_fd.h"

namespace vmafd::test {

// A file of zeros is a trap that is not set.
struct Trap {
  enum Kind : uint8_t {
    // Any call fails, and so does every later one.
    kSticky,
    // One allocation, pinning or launch lacks memory.
    kOutOfMemory,
    // A launch takes hang_microseconds, or 20 seconds if that is 0.
    kHang,
    // A kernel reads through a null pointer.
    kBadAddress,
    // Any one call fails, with an error that is not sticky.
    kRefusal,
  };

  // Springs at that call, counting from 1 among those that the kind applies to.
  void Set(Kind new_kind, int64_t call) {
    sprung = false;
    kind = new_kind;
    countdown = call;
  }

  std::atomic<Kind> kind;
  std::atomic<int64_t> countdown;
  std::atomic<bool> sprung;
  // Each launch takes this much longer.
  std::atomic<int> slow_microseconds;
  std::atomic<int> hang_microseconds;
};

// For memory that processes share. It stays mapped.
template <typename T>
T& MapFile(const std::string& path) {
  const UniqueFd file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  void* data = mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  PCHECK(data != MAP_FAILED) << path;
  return *static_cast<T*>(data);
}

}  // namespace vmafd::test
