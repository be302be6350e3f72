#include "media/container/frame_shaper.h"

#include <cmath>
#include <cstddef>
#include <cstring>
#include <string>
#include <utility>

#include "absl/strings/str_replace.h"
#include "base/status.h"

namespace vmafd {
namespace {

// Null unless the stream has that many bytes of it.
const int32_t* SideData(const AVCodecParameters& stream, AVPacketSideDataType type, size_t bytes) {
  const AVPacketSideData* found =
      Av().av_packet_side_data_get(stream.coded_side_data, stream.nb_coded_side_data, type);
  return found != nullptr && found->size >= bytes ? reinterpret_cast<const int32_t*>(found->data)
                                                  : nullptr;
}

// Only right angles are turned.
void Orient(const int32_t* matrix, FrameShape& shape) {
  const double angle = std::round(Av().av_display_rotation_get(matrix));
  if (std::fmod(angle, 90) != 0) return;
  shape.transposes = std::fmod(angle, 180) != 0;
  shape.flips_across = matrix[shape.transposes ? 3 : 0] < 0;
  shape.flips_down = matrix[shape.transposes ? 1 : 4] < 0;
}

void CopyPlane(const AVFrame& frame, int plane, const FrameShape& shape, uint8_t* out) {
  const auto [width, height] = shape.format.plane_size(plane);
  const ptrdiff_t bytes = shape.format.sample_bytes();
  ptrdiff_t across = bytes;
  ptrdiff_t down = frame.linesize[plane];
  if (shape.transposes) std::swap(across, down);
  const uint8_t* row = frame.data[plane];
  if (shape.flips_across) row += (width - 1) * std::exchange(across, -across);
  if (shape.flips_down) row += (height - 1) * std::exchange(down, -down);
  for (int y = 0; y < height; ++y, row += down, out += width * bytes) {
    if (across == bytes) {
      std::memcpy(out, row, width * bytes);
    } else {
      for (int x = 0; x < width; ++x) std::memcpy(out + x * bytes, row + x * across, bytes);
    }
  }
}

}  // namespace

FrameShape FrameShape::For(const AVCodecParameters& stream, const AVFrame& first) {
  FrameShape shape = {{first.width, first.height}, static_cast<AVPixelFormat>(first.format)};
  Size size = shape.decoded_size;
  if (const int32_t* crop = SideData(stream, AV_PKT_DATA_FRAME_CROPPING, sizeof(shape.crop));
      crop != nullptr && (crop[0] | crop[1] | crop[2] | crop[3]) >= 0 &&
      crop[0] < size.height - crop[1] && crop[2] < size.width - crop[3]) {
    shape.crop = {crop[0], crop[1], crop[2], crop[3]};
    size = {size.width - crop[2] - crop[3], size.height - crop[0] - crop[1]};
  }
  if (const int32_t* matrix = SideData(stream, AV_PKT_DATA_DISPLAYMATRIX, 9 * sizeof(int32_t)))
    Orient(matrix, shape);
  shape.pixel_format = ScorablePixelFormat(first.format);
  if (shape.transposes) {
    std::swap(size.width, size.height);
    // On its side, 4:2:2 is no format.
    const std::string name = Av().av_get_pix_fmt_name(shape.pixel_format);
    shape.pixel_format = Av().av_get_pix_fmt(absl::StrReplaceAll(name, {{"422", "444"}}).c_str());
  }
  shape.format = FormatOf(shape.pixel_format, size);
  return shape;
}

absl::Status FrameShaper::Write(AVFrame& frame, std::span<uint8_t> out) {
  frame.crop_top = shape_.crop[0];
  frame.crop_bottom = shape_.crop[1];
  frame.crop_left = shape_.crop[2];
  frame.crop_right = shape_.crop[3];
  int result = Av().av_frame_apply_cropping(&frame, AV_FRAME_CROP_UNALIGNED);
  FfmpegPointer<AVFrame> converted;
  if (result >= 0 && shape_.pixel_format != frame.format) {
    if (scaler_ == nullptr) scaler_.reset(Av().sws_alloc_context());
    converted.reset(Av().av_frame_alloc());
    if (scaler_ == nullptr || converted == nullptr)
      return absl::ResourceExhaustedError("FFmpeg lacks memory");
    converted->width = frame.width;
    converted->height = frame.height;
    converted->format = shape_.pixel_format;
    converted->color_primaries = frame.color_primaries;
    converted->color_trc = frame.color_trc;
    if (!IsRgb(frame.format)) {
      converted->colorspace = frame.colorspace;
      converted->color_range = frame.color_range;
      converted->chroma_location = frame.chroma_location;
    }
    result = Av().sws_scale_frame(scaler_.get(), converted.get(), &frame);
  }
  if (result < 0) return Invalid("FFmpeg cannot convert it: ", FfmpegErrorText(result));
  const Format& format = shape_.format;
  for (int plane = 0; plane < format.plane_count() && format.plane_offset(plane + 1) <= out.size();
       ++plane)
    CopyPlane(converted != nullptr ? *converted : frame, plane, shape_,
              &out[format.plane_offset(plane)]);
  return absl::OkStatus();
}

}  // namespace vmafd
