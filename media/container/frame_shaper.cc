#include "media/container/frame_shaper.h"

#include <array>
#include <cmath>
#include <cstddef>
#include <string_view>
#include <utility>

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

std::optional<Crop> CropOf(const AVCodecParameters& stream, Size size) {
  const int32_t* sides = SideData(stream, AV_PKT_DATA_FRAME_CROPPING, 4 * sizeof(int32_t));
  if (sides == nullptr) return std::nullopt;
  const auto [top, bottom, left, right] = std::array{sides[0], sides[1], sides[2], sides[3]};
  if ((top | bottom | left | right) <= 0 || top >= size.height - bottom ||
      left >= size.width - right)
    return std::nullopt;
  return Crop{{size.width - left - right, size.height - top - bottom}, left, top};
}

// H.273 reserves 0 and 3, but for the matrix 0, which no YUV picture can have.
int KnownCode(int code) {
  return code <= 0 || code == 3 || code > 255 ? Colour::kUnspecified : code;
}

}  // namespace

FrameShape FrameShape::For(const AVCodecParameters& stream, const AVFrame& frame,
                           Orientation orientation) {
  FrameShape shape = {{frame.width, frame.height}, static_cast<AVPixelFormat>(frame.format)};
  shape.crop = CropOf(stream, shape.decoded_size);
  shape.orientation = orientation;
  const Size size = orientation.SizeAfter(shape.crop ? shape.crop->size : shape.decoded_size);
  shape.format = PlanarFormatFor(frame.format, size);
  // On its side, 4:2:2 is no format.
  if (orientation.transposes && shape.format.chroma == Chroma::k422)
    shape.format.chroma = Chroma::k444;
  shape.pixel_format = shape.format == FormatOf(frame.format, size)
                           ? shape.decoded_pixel_format
                           : PixelFormatOf(shape.format, IsRgb(frame.format));
  return shape;
}

PictureTraits FrameShape::TraitsOf(const AVFrame& frame) const {
  PictureTraits traits = {format,
                          format.chroma == Chroma::kMono ? ColourModel::kGrey : ColourModel::kYuv};
  if (IsRgb(frame.format)) traits.model = ColourModel::kRgb;
  Colour& colour = traits.colour;
  if (traits.model == ColourModel::kYuv) colour.matrix = KnownCode(frame.colorspace);
  colour.transfer = KnownCode(frame.color_trc);
  colour.primaries = KnownCode(frame.color_primaries);
  if (frame.color_range == AVCOL_RANGE_MPEG) colour.range = ColourRange::kLimited;
  if (frame.color_range == AVCOL_RANGE_JPEG || traits.model == ColourModel::kRgb ||
      std::string_view(Av().av_get_pix_fmt_name(decoded_pixel_format)).starts_with("yuvj"))
    colour.range = ColourRange::kFull;
  return traits;
}

RotationTag RotationTagOf(const AVCodecParameters& stream, const AVFrame& frame) {
  constexpr size_t kMatrixBytes = 9 * sizeof(int32_t);
  const int32_t* matrix = SideData(stream, AV_PKT_DATA_DISPLAYMATRIX, kMatrixBytes);
  // A photograph's EXIF data, or a message in the bitstream.
  const AVFrameSideData* own = Av().av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX);
  if (matrix == nullptr && own != nullptr && own->size >= kMatrixBytes)
    matrix = reinterpret_cast<const int32_t*>(own->data);
  const double angle = matrix != nullptr ? Av().av_display_rotation_get(matrix) : NAN;
  if (!std::isfinite(angle)) return {};
  RotationTag tag = {static_cast<int>(std::lround(angle) + 360) % 360};
  if (tag.degrees % 90 != 0) return tag;
  const bool transposes = tag.degrees % 180 != 0;
  tag.orientation = {transposes, matrix[transposes ? 3 : 0] < 0, matrix[transposes ? 1 : 4] < 0};
  return tag;
}

absl::StatusOr<FfmpegPointer<AVFrame>> Woven(const AVFrame& top, const AVFrame& bottom) {
  FfmpegPointer<AVFrame> frame(Av().av_frame_alloc());
  if (frame == nullptr) return FfmpegLacksMemory();
  frame->width = top.width;
  frame->height = 2 * top.height;
  frame->format = top.format;
  if (Av().av_frame_get_buffer(frame.get(), 0) < 0 ||
      Av().av_frame_copy_props(frame.get(), &top) < 0)
    return FfmpegLacksMemory();
  for (const AVFrame* field : {&top, &bottom}) {
    std::array<uint8_t*, 4> rows{};
    std::array<int, 4> strides{};
    for (size_t plane = 0; plane < rows.size() && frame->data[plane] != nullptr; ++plane) {
      rows[plane] = frame->data[plane] + (field == &bottom ? frame->linesize[plane] : 0);
      strides[plane] = 2 * frame->linesize[plane];
    }
    Av().av_image_copy(rows.data(), strides.data(), field->data, field->linesize,
                       static_cast<AVPixelFormat>(top.format), top.width, top.height);
  }
  return frame;
}

absl::Status FrameShaper::Write(AVFrame& frame, const FrameShape& shape, std::span<uint8_t> out) {
  const auto [size, left, top] = shape.crop.value_or(Crop{shape.decoded_size});
  frame.crop_top = top;
  frame.crop_bottom = frame.height - size.height - top;
  frame.crop_left = left;
  frame.crop_right = frame.width - size.width - left;
  int result = Av().av_frame_apply_cropping(&frame, AV_FRAME_CROP_UNALIGNED);
  FfmpegPointer<AVFrame> converted;
  if (result >= 0 && shape.pixel_format != frame.format) {
    if (scaler_ == nullptr) scaler_ = NewExactScaler();
    converted.reset(Av().av_frame_alloc());
    if (scaler_ == nullptr || converted == nullptr) return FfmpegLacksMemory();
    converted->width = frame.width;
    converted->height = frame.height;
    converted->format = shape.pixel_format;
    // Only the layout changes here, so no tag may make the scaler convert, or refuse.
    frame.color_primaries = AVCOL_PRI_UNSPECIFIED;
    frame.color_trc = AVCOL_TRC_UNSPECIFIED;
    frame.colorspace = AVCOL_SPC_UNSPECIFIED;
    converted->color_range = frame.color_range;
    converted->chroma_location = frame.chroma_location;
    result = Av().sws_scale_frame(scaler_.get(), converted.get(), &frame);
  }
  if (result < 0) return Invalid("FFmpeg cannot convert it: ", FfmpegErrorText(result));
  const AVFrame& planar = converted != nullptr ? *converted : frame;
  const Format& format = shape.format;
  for (int plane = 0; plane < format.plane_count() && format.plane_offset(plane + 1) <= out.size();
       ++plane) {
    CopyTurned(planar.data[plane], planar.linesize[plane], format.sample_bytes(), shape.orientation,
               format.plane_size(plane), &out[format.plane_offset(plane)]);
  }
  return absl::OkStatus();
}

}  // namespace vmafd
