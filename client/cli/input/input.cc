#include "client/cli/input/input.h"

#include <algorithm>
#include <cmath>

#include "base/status.h"

namespace vmafd {
namespace {

int Padding(const Format& format) {
  return format.layout == Layout::kSemiPlanar && format.depth > 8 ? 16 - format.depth : 0;
}

std::vector<uint8_t> Cropped(const std::vector<uint8_t>& frame, const Format& from,
                             const Format& to, const Crop& crop) {
  std::vector<uint8_t> out;
  out.reserve(to.frame_bytes());
  const bool paired = from.layout == Layout::kSemiPlanar;
  for (int plane = 0; plane < std::min(from.plane_count(), paired ? 2 : 3); ++plane) {
    const int64_t bytes = from.sample_bytes() * (paired && plane > 0 ? 2 : 1);
    for (int y = 0; y < to.plane_size(plane).height; ++y) {
      const int64_t row = y + (crop.top >> from.shift_y(plane));
      const uint8_t* start =
          frame.data() + from.plane_offset(plane) +
          (row * from.plane_size(plane).width + (crop.left >> from.shift_x(plane))) * bytes;
      out.insert(out.end(), start, start + to.plane_size(plane).width * bytes);
    }
  }
  return out;
}

// A sample beyond the depth stays so, and is refused later.
void SwapRange(std::vector<uint8_t>& frame, const Format& format, bool to_full) {
  const int top = (1 << format.depth) - 1;
  const int unit = 1 << (format.depth - 8);
  for (const bool chroma : {false, true}) {
    const double gain = (chroma ? 224.0 : 219.0) * unit / top;
    const int limited_zero = (chroma ? 128 : 16) * unit;
    const int full_zero = chroma ? limited_zero : 0;
    std::vector<int> table(top + 1);
    for (int i = 0; i <= top; ++i) {
      table[i] = std::clamp<int>(std::lround(to_full ? (i - limited_zero) / gain + full_zero
                                                     : (i - full_zero) * gain + limited_zero),
                                 0, top)
                 << Padding(format);
    }
    const size_t end = chroma ? frame.size() : format.plane_offset(1);
    for (size_t i = chroma ? format.plane_offset(1) : 0; i < end; i += format.sample_bytes()) {
      const int sample =
          format.depth == 8 ? frame[i] : (frame[i] | frame[i + 1] << 8) >> Padding(format);
      if (sample > top) continue;
      frame[i] = table[sample];
      if (format.depth > 8) frame[i + 1] = table[sample] >> 8;
    }
  }
}

}  // namespace

absl::StatusOr<Input> Input::Open(const InputArgument& argument, std::stop_token stop,
                                  bool allow_network) {
  VMAFD_ASSIGN_OR_RETURN(VideoReader reader,
                         VideoReader::Open(argument.path, std::move(stop), allow_network));
  return Input{argument, std::move(reader)};
}

absl::Status Input::ReadHeader() {
  VMAFD_RETURN_IF_ERROR(reader.ReadHeader(argument.raw));
  format = reader.format();
  if (!argument.crop) return absl::OkStatus();
  const auto [size, left, top] = *argument.crop;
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
    if (frame && argument.frame_rate) frame->time = frame->index / *argument.frame_rate;
    if (!frame || frame->index >= skip) return frame;
    VMAFD_RETURN_IF_ERROR(reader.Read(*frame, {}));
  }
}

absl::StatusOr<Bytes> Input::ReadWhole(const VideoReader::Frame& frame) {
  std::vector<uint8_t> bytes(reader.format().frame_bytes());
  VMAFD_RETURN_IF_ERROR(reader.Read(frame, bytes));
  if (argument.crop) bytes = Cropped(bytes, reader.format(), format, *argument.crop);
  if (swaps_range) SwapRange(bytes, format, full_range());
  return std::make_shared<const std::vector<uint8_t>>(std::move(bytes));
}

int SampleOf(const Format& format, std::span<const uint8_t> frame, int plane, int x, int y) {
  size_t index = static_cast<size_t>(y) * format.plane_size(plane).width + x;
  const bool paired = plane > 0 && format.layout == Layout::kSemiPlanar;
  if (paired) index = 2 * index + plane - 1;
  index = format.plane_offset(paired ? 1 : plane) + index * format.sample_bytes();
  return format.depth == 8 ? frame[index]
                           : (frame[index] | frame[index + 1] << 8) >> Padding(format);
}

}  // namespace vmafd
