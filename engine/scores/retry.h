// Tells a refusal that may pass from one that will not.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"

namespace vmafd {

inline constexpr char kRetryPayload[] = "vmafd/retry-after-ms";

inline absl::Status WithRetryHint(absl::Status status, std::chrono::milliseconds pause) {
  status.SetPayload(kRetryPayload, absl::Cord(std::to_string(pause.count())));
  return status;
}

// There is no room now, but there may be once other sessions have ended.
inline absl::Status NoRoomNow(std::string_view why) {
  return WithRetryHint(absl::ResourceExhaustedError(why), std::chrono::milliseconds(500));
}

// How long to wait before trying again, if that is of any use.
inline std::optional<std::chrono::milliseconds> RetryHint(const absl::Status& status) {
  int milliseconds = 0;
  const std::string text(status.GetPayload(kRetryPayload).value_or(absl::Cord()));
  if (!absl::SimpleAtoi(text, &milliseconds) || milliseconds < 0) return std::nullopt;
  return std::chrono::milliseconds(milliseconds);
}

}  // namespace vmafd
