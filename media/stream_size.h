// Measures the video stream of a compressed file, from which its bitrate follows.
#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"

namespace vmafd {

struct StreamSize {
  // The sum of the packets, without the container and the other streams.
  int64_t bytes = 0;
  int64_t packets = 0;
  // The stream's duration, if its packets have times.
  std::optional<double> seconds;
};

// Measures a video stream of a regular file. They count from 0.
absl::StatusOr<StreamSize> MeasureVideo(const std::string& path, int stream,
                                        const std::stop_token& stop);

}  // namespace vmafd
