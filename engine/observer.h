#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/status/status.h"

namespace vmafd {

struct BatchReport {
  int64_t session_id = 0;
  int stream = 0;
  // Frames times renditions, and their pixels.
  int pairs = 0;
  int64_t pixels = 0;
  size_t uploaded_bytes = 0;
  double link_seconds = 0;
  // The time by which its kernels kept the device busy longer than earlier batches had.
  double busy_seconds = 0;
  // Whether its kernels ran while another session's ran on another stream.
  bool overlapped = false;
};

// What the engine tells of itself. Calls come from any thread, with no lock held, and must be
// quick.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void OnLaunch(const char* /*kernel*/) {}
  // From a sampled batch, of `pairs` frame pairs, that had the device to itself.
  virtual void OnKernelTimed(const char* /*kernel*/, double /*seconds*/, int /*pairs*/) {}
  virtual void OnBatch(const BatchReport& /*report*/) {}
  // The seconds from a frame's last byte to its submission, and to the end of its scoring.
  virtual void OnFrame(double /*queue_wait*/, double /*latency*/) {}
  virtual void OnWarning(std::string_view /*text*/) {}
  // Every session has failed, and no other will open.
  virtual void OnDeviceLost(const absl::Status& /*cause*/) {}
};

}  // namespace vmafd
