// The CompressedReader that demuxes and decodes through FFmpeg's libraries.
#pragma once

#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "media/container/compressed_reader.h"

namespace vmafd {

// For the raw frames that FFmpeg's program writes, which say less of themselves.
struct RawFrames {
  // Set if each is one field.
  std::optional<FieldOrder> first_field;
};

absl::StatusOr<std::unique_ptr<CompressedReader>> OpenLibraryReader(
    Origin origin, const ReadOptions& options, std::optional<RawFrames> raw_frames = std::nullopt);

}  // namespace vmafd
