// Picks the video stream of a container that a user most likely means.
#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "media/decode/ffmpeg.h"
#include "media/description.h"

namespace vmafd {

// Without cover art and chapters' thumbnails.
std::vector<AVStream*> VideoStreamsOf(const AVFormatContext& container);

// Whether it is HLS or DASH.
bool IsManifest(const AVFormatContext& container);

// Takes the stream that is `wanted`, or else the main one. That is a moving picture before a still,
// then the largest, the one with colour, the default one, and the one with the highest bitrate.
absl::StatusOr<StreamChoice> ChooseStream(const AVFormatContext& container,
                                          std::optional<int> wanted);

}  // namespace vmafd
