#include "client/job/input.h"

#include <memory>
#include <utility>
#include <vector>

#include "base/status.h"
#include "client/job/pixels.h"

namespace vmafd {

absl::StatusOr<Input> Input::Open(const InputOptions& options, std::stop_token stop,
                                  bool allow_network) {
  VMAFD_ASSIGN_OR_RETURN(VideoReader reader,
                         VideoReader::Open(options.path, std::move(stop), allow_network));
  return Input{options, std::move(reader)};
}

absl::Status Input::ReadHeader() {
  VMAFD_RETURN_IF_ERROR(reader.ReadHeader(options.raw));
  format = reader.format();
  if (!options.crop) return absl::OkStatus();
  const auto [size, left, top] = *options.crop;
  if (size.width > format.size.width - left || size.height > format.size.height - top) {
    return Invalid("the crop reaches beyond ", name(), ", which is ", ToString(format.size));
  }
  if (format.chroma != Chroma::kMono &&
      ((left & format.shift_x(1)) != 0 || (top & format.shift_y(1)) != 0)) {
    return Invalid("the crop of ", name(),
                   " must start at an even place, since its chroma is subsampled");
  }
  format.size = size;
  return absl::OkStatus();
}

absl::StatusOr<std::optional<VideoReader::Frame>> Input::Next() {
  while (true) {
    VMAFD_ASSIGN_OR_RETURN(std::optional<VideoReader::Frame> frame, reader.Next());
    if (frame && options.frame_rate) frame->time = frame->index / *options.frame_rate;
    if (!frame || frame->index >= skip) return frame;
    VMAFD_RETURN_IF_ERROR(reader.Read(*frame, {}));
  }
}

absl::StatusOr<PictureBytes> Input::ReadPicture(const VideoReader::Frame& frame) {
  std::vector<uint8_t> bytes(reader.format().frame_bytes());
  VMAFD_RETURN_IF_ERROR(reader.Read(frame, bytes));
  if (options.crop) bytes = Cropped(bytes, reader.format(), *options.crop);
  if (converts_range) ConvertRange(bytes, format, full_range());
  return std::make_shared<const std::vector<uint8_t>>(std::move(bytes));
}

InputResult Input::Describe(int64_t frames_read) const {
  return {.options = options,
          .name = name(),
          .stored_format = reader.format(),
          .format = format,
          .tags = reader.tags(),
          .file_bytes = reader.file_bytes(),
          .frame_rate = frame_rate(),
          .full_range = full_range(),
          .frames_skipped = skip,
          .frames_read = frames_read};
}

}  // namespace vmafd
