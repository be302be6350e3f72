#include "client/job/pixels.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "base/range_table.h"

namespace vmafd {
namespace {

// The unused low bits of a sample.
int Padding(const Format& format) {
  return format.layout == Layout::kSemiPlanar && format.depth > 8 ? 16 - format.depth : 0;
}

}  // namespace

int SampleOf(const Format& format, std::span<const uint8_t> frame, int plane, int x, int y) {
  size_t index = static_cast<size_t>(y) * format.plane_size(plane).width + x;
  const bool paired = plane > 0 && format.layout == Layout::kSemiPlanar;
  if (paired) index = 2 * index + plane - 1;
  index = format.plane_offset(paired ? 1 : plane) + index * format.sample_bytes();
  return format.depth == 8 ? frame[index]
                           : (frame[index] | frame[index + 1] << 8) >> Padding(format);
}

void MakePlanar(std::vector<uint8_t>& frame, Format& format) {
  if (format.layout == Layout::kPlanar) return;
  std::vector<uint8_t> planar(frame.size());
  const int padding = Padding(format);
  WithSampleType(format, [&]<typename Sample>(Sample) {
    for (int plane = 0; plane < format.plane_count(); ++plane) {
      const Sample* in = PlaneOf<const Sample>(frame.data(), format, std::min(plane, 1));
      auto* out = PlaneOf<Sample>(planar.data(), format, plane);
      for (int64_t i = 0; i < format.plane_size(plane).area(); ++i)
        out[i] = in[plane == 0 ? i : 2 * i + plane - 1] >> padding;
    }
  });
  frame = std::move(planar);
  format.layout = Layout::kPlanar;
}

void CropTo(std::vector<uint8_t>& frame, Format& format, const Crop& crop) {
  const Format from = format;
  format.size = crop.size;
  std::vector<uint8_t> out(format.frame_bytes());
  for (int plane = 0; plane < from.plane_count(); ++plane) {
    const ptrdiff_t bytes = from.sample_bytes();
    const ptrdiff_t stride = from.plane_size(plane).width * bytes;
    CopyTurned(&frame[from.plane_offset(plane)] + (crop.top >> from.shift_y(plane)) * stride +
                   (crop.left >> from.shift_x(plane)) * bytes,
               stride, from.sample_bytes(), {}, format.plane_size(plane),
               &out[format.plane_offset(plane)]);
  }
  frame = std::move(out);
}

void Turn(std::vector<uint8_t>& frame, Format& format, Orientation orientation) {
  const Format from = format;
  format.size = orientation.SizeAfter(from.size);
  std::vector<uint8_t> out(format.frame_bytes());
  for (int plane = 0; plane < from.plane_count(); ++plane) {
    CopyTurned(&frame[from.plane_offset(plane)],
               ptrdiff_t{from.plane_size(plane).width} * from.sample_bytes(), from.sample_bytes(),
               orientation, format.plane_size(plane), &out[format.plane_offset(plane)]);
  }
  frame = std::move(out);
}

void ConvertLevels(std::vector<uint8_t>& frame, Format& format, bool from_full, bool to_full,
                   int depth) {
  if (from_full == to_full && depth == format.depth) return;
  const Format from = format;
  format.depth = depth;
  std::vector<uint8_t> converted(format.frame_bytes());
  for (int plane = 0; plane < from.plane_count(); ++plane) {
    const std::vector<uint16_t> table =
        LevelTable(from.depth, from_full, depth, to_full, plane > 0);
    WithSampleType(from, [&]<typename From>(From) {
      WithSampleType(format, [&]<typename To>(To) {
        const From* in = PlaneOf<const From>(frame.data(), from, plane);
        std::transform(in, in + from.plane_size(plane).area(),
                       PlaneOf<To>(converted.data(), format, plane), [&](size_t sample) -> To {
                         if (sample < table.size()) return table[sample];
                         return std::min<size_t>(sample << std::max(depth - from.depth, 0), 0xffff);
                       });
      });
    });
  }
  frame = std::move(converted);
}

}  // namespace vmafd
