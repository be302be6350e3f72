#include "media/colour_converter.h"

#include <utility>

#include "base/status.h"
#include "media/colour_tags.h"
#include "media/decode/ffmpeg.h"

namespace vmafd {
namespace {

// FFmpeg's own buffers have the padding that its vector code reads and writes. Null without memory.
FfmpegPointer<AVFrame> NewFrame(const PictureTraits& traits) {
  FfmpegPointer<AVFrame> frame(Av().av_frame_alloc());
  if (frame == nullptr) return nullptr;
  const bool rgb = traits.model == ColourModel::kRgb;
  frame->width = traits.format.size.width;
  frame->height = traits.format.size.height;
  frame->format = PixelFormatOf(traits.format, rgb);
  frame->colorspace = rgb ? AVCOL_SPC_RGB : static_cast<AVColorSpace>(traits.colour.matrix);
  frame->color_range =
      traits.colour.range == ColourRange::kFull ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
  frame->color_trc = static_cast<AVColorTransferCharacteristic>(traits.colour.transfer);
  frame->color_primaries = static_cast<AVColorPrimaries>(traits.colour.primaries);
  return Av().av_frame_get_buffer(frame.get(), 0) >= 0 ? std::move(frame) : nullptr;
}

}  // namespace

absl::StatusOr<std::vector<uint8_t>> ColourConverter::Convert(std::span<const uint8_t> picture,
                                                              const PictureTraits& from,
                                                              const Colour& to, int depth) {
  VMAFD_RETURN_IF_ERROR(LoadFfmpeg());
  PictureTraits target = {from.format, ColourModel::kYuv, FilledIn(to, from.colour)};
  target.format.depth = depth;
  PictureTraits source = from;
  // Two codes of one meaning must not cause a conversion.
  if (!Differ(ColourTag::kTransfer, from.colour, to))
    source.colour.transfer = target.colour.transfer;
  if (!Differ(ColourTag::kPrimaries, from.colour, to))
    source.colour.primaries = target.colour.primaries;

  if (scaler_ == nullptr) scaler_ = NewExactScaler();
  const FfmpegPointer<AVFrame> in = NewFrame(source);
  const FfmpegPointer<AVFrame> out = NewFrame(target);
  if (scaler_ == nullptr || in == nullptr || out == nullptr) return FfmpegLacksMemory();
  const Format& format = from.format;
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    const int row_bytes = format.plane_size(plane).width * format.sample_bytes();
    Av().av_image_copy_plane(in->data[plane], in->linesize[plane],
                             &picture[format.plane_offset(plane)], row_bytes, row_bytes,
                             format.plane_size(plane).height);
  }
  if (const int result = Av().sws_scale_frame(scaler_.get(), out.get(), in.get()); result < 0)
    return Invalid("FFmpeg cannot convert its colours: ", FfmpegErrorText(result));
  std::vector<uint8_t> converted(target.format.frame_bytes());
  Av().av_image_copy_to_buffer(converted.data(), static_cast<int>(converted.size()), out->data,
                               out->linesize, static_cast<AVPixelFormat>(out->format), out->width,
                               out->height, /*align=*/1);
  return converted;
}

}  // namespace vmafd
