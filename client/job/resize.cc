#include "client/job/resize.h"

#include <algorithm>
#include <cstddef>

#include "client/job/pixels.h"
#include "kernels/ingest/scaler.h"

namespace vmafd {
namespace {

int Rounded(int64_t sum, int dropped_bits, int top) {
  return static_cast<int>(
      std::clamp<int64_t>((sum + (int64_t{1} << (dropped_bits - 1))) >> dropped_bits, 0, top));
}

// Gives rows of the new width, with 16 bits.
template <typename Sample>
std::vector<uint16_t> ScaleAcross(const Sample* in, Size from, int depth, int width,
                                  Scaler scaler) {
  const ingest::AxisFilter filter = ingest::MakeAxisFilter(scaler, from.width, width);
  std::vector<uint16_t> rows(static_cast<size_t>(width) * from.height);
  uint16_t* out = rows.data();
  for (int y = 0; y < from.height; ++y, in += from.width) {
    for (ptrdiff_t x = 0; x < width; ++x) {
      int64_t sum = 0;
      for (int tap = 0; tap < filter.taps; ++tap)
        sum += int64_t{filter.weights[x * filter.taps + tap]} * in[filter.first[x] + tap];
      *out++ = Rounded(sum, ingest::kWeightBits + depth - 16, 0xffff);
    }
  }
  return rows;
}

template <typename Sample>
void ScaleDown(const std::vector<uint16_t>& rows, int from_height, Size to, int depth,
               Scaler scaler, Sample* out) {
  const ingest::AxisFilter filter = ingest::MakeAxisFilter(scaler, from_height, to.height);
  std::vector<int64_t> sums;
  for (ptrdiff_t y = 0; y < to.height; ++y) {
    sums.assign(to.width, 0);
    for (int tap = 0; tap < filter.taps; ++tap) {
      const int weight = filter.weights[y * filter.taps + tap];
      const uint16_t* row = &rows[static_cast<size_t>(filter.first[y] + tap) * to.width];
      for (int x = 0; x < to.width; ++x) sums[x] += int64_t{weight} * row[x];
    }
    for (const int64_t sum : sums)
      *out++ = Rounded(sum, ingest::kWeightBits + 16 - depth, (1 << depth) - 1);
  }
}

}  // namespace

std::vector<uint8_t> Resized(const std::vector<uint8_t>& frame, const Format& from,
                             const Format& to, Scaler scaler) {
  std::vector<uint8_t> resized(to.frame_bytes());
  for (int plane = 0; plane < to.plane_count(); ++plane) {
    const Size size = to.plane_size(plane);
    WithSampleType(to, [&]<typename To>(To) {
      To* out = PlaneOf<To>(resized.data(), to, plane);
      if (plane >= from.plane_count()) {
        std::fill_n(out, size.area(), 1 << (to.depth - 1));
        return;
      }
      WithSampleType(from, [&]<typename From>(From) {
        ScaleDown(ScaleAcross(PlaneOf<const From>(frame.data(), from, plane),
                              from.plane_size(plane), from.depth, size.width, scaler),
                  from.plane_size(plane).height, size, to.depth, scaler, out);
      });
    });
  }
  return resized;
}

}  // namespace vmafd
