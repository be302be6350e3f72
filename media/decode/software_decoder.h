// libavcodec's decoders, in this process. They are set to give the same bits on every processor.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "media/decode/decoder.h"

struct AVCodecParameters;

namespace vmafd {

// `parameters` is a container's fuller description of the stream, or null. With `leave_grain_out`,
// the decoder adds none of the film grain that the stream asks for.
absl::StatusOr<std::unique_ptr<Decoder>> OpenSoftwareDecoder(
    const SoftwareDecoderOrder& order, const AVCodecParameters* parameters = nullptr,
    bool leave_grain_out = false);

// The names of the video codecs that have a decoder.
absl::StatusOr<std::vector<std::string>> SoftwareCodecs();

}  // namespace vmafd
