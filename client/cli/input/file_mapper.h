// Maps parts of a file, so that frames are scored in the page cache without a copy.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace vmafd {

// Reading a mapped page that the file has lost raises SIGBUS. The first mapping installs a handler
// that puts zeros there instead, so nothing worked out from a mapping counts unless intact() holds
// afterwards. Thread-safe.
class FileMapper {
 public:
  // The file has `size` bytes, and stays open as long as this object. Mappings may outlive both.
  FileMapper(int file, int64_t size) : file_(file), size_(size) {}

  // Null if the bytes cannot be mapped and brought into memory. Reading them then tells why.
  std::shared_ptr<const uint8_t> Map(int64_t offset, size_t bytes);
  // False for good once some mapping may have shown other bytes than the file had.
  bool intact() const;

 private:
  const int file_;
  const int64_t size_;
  std::atomic<bool> used_ = false;
  const std::shared_ptr<std::atomic<bool>> spoilt_ = std::make_shared<std::atomic<bool>>(false);
};

}  // namespace vmafd
