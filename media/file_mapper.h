// Maps parts of a file, so that frames are scored in the page cache without a copy.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "base/mutex.h"

namespace vmafd {

// If another process shortens a mapped file, reading a lost page raises SIGBUS. The first mapping
// therefore installs a handler for the whole process, which puts zeros in place of such a mapping
// and passes other bus errors on. Trust what was computed from a mapping only if intact() holds
// afterwards. Thread-safe.
class FileMapper {
 public:
  // The file has `size` bytes, and must stay open as long as this object lives. Mappings may
  // outlive both.
  FileMapper(int file, int64_t size) : file_(file), size_(size) {}

  // Null if the bytes cannot be mapped and brought into memory. Read them instead, which gives the
  // cause.
  std::shared_ptr<const uint8_t> Map(int64_t offset, size_t bytes);
  // The same, for frames that come roughly in order. Small ones share a mapping with those after
  // them, since making and ending a mapping costs much beside scoring a small frame.
  std::shared_ptr<const uint8_t> MapFrame(int64_t offset, size_t bytes);
  // Turns false, and stays so, once some mapping may have shown other bytes than the file had.
  bool intact() const;

 private:
  struct Run {
    std::shared_ptr<const uint8_t> bytes;
    int64_t begin = 0;
    int64_t end = 0;
  };

  const int file_;
  const int64_t size_;
  std::atomic<bool> used_ = false;
  const std::shared_ptr<std::atomic<bool>> spoiled_ = std::make_shared<std::atomic<bool>>(false);
  Mutex mutex_;
  // The latest of MapFrame's shared mappings.
  Run run_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace vmafd
