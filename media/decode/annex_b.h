// MP4 and Matroska give each unit of H.264 and HEVC a length. The GPU's parser wants start codes.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace vmafd {

// Rewrites one stream's packets. Whatever is malformed gives DATA_LOSS. Not thread-safe.
class AnnexBWriter {
 public:
  explicit AnnexBWriter(bool hevc) : hevc_(hevc) {}

  // Takes the content of an avcC or hvcC box, or units with start codes. Its parameter sets go
  // ahead of the next packet.
  absl::Status Configure(std::string_view configuration);
  absl::Status Rewrite(std::string_view packet, std::string& out);

 private:
  const bool hevc_;
  // The bytes of a unit's length, or 0 if the packets have start codes already.
  int length_bytes_ = 0;
  std::string parameter_sets_;
};

}  // namespace vmafd
