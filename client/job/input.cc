#include "client/job/input.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "base/status.h"
#include "client/job/pixels.h"

namespace vmafd {

absl::StatusOr<Input> Input::Open(const InputOptions& options, std::stop_token stop,
                                  bool allow_network, std::shared_ptr<PipeGroup> pipes) {
  VMAFD_ASSIGN_OR_RETURN(VideoReader reader, VideoReader::Open(options.path, std::move(stop),
                                                               allow_network, std::move(pipes)));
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

absl::StatusOr<Input> Input::Reopen(int64_t later, std::stop_token stop) const {
  VMAFD_ASSIGN_OR_RETURN(VideoReader again, reader.Reopen(std::move(stop)));
  return Input{options,        std::move(again), format,       skip + later,
               converts_range, paired_by_time,   time_slack,   index,
               sends_packets,  decoder,          shown_frames, first_shown + later};
}

void Input::GoToStart() {
  if (index != nullptr) reader.compressed()->Follow(index, FileFrame(0));
  reader.JumpTo(skip);
}

std::optional<int64_t> Input::KnownLength() const {
  if (shown_frames != nullptr) return std::ssize(*shown_frames) - first_shown;
  const std::optional<int64_t> frames =
      index != nullptr ? index->frames() : reader.evenly_spaced_frames();
  if (!frames || paired_by_time) return std::nullopt;
  return std::max<int64_t>(*frames - skip, 0);
}

std::optional<double> Input::TimeOf(int64_t file_frame, std::optional<int64_t> packet_time) const {
  if (!options.frame_rate && reader.compressed() != nullptr)
    return reader.compressed()->SecondsOf(file_frame, packet_time);
  return frame_rate() ? std::optional(file_frame / *frame_rate()) : std::nullopt;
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
          .frames_read = frames_read,
          .decoder = decoder};
}

absl::Status HasNoFrames(const Input& input) {
  return absl::DataLossError(
      absl::StrCat(input.name(), " has no frames",
                   input.skip > 0 ? absl::StrCat(" from frame ", input.skip, " on") : ""));
}

}  // namespace vmafd
