// Pixels with their chroma, for both back ends.

#if defined(VMAFD_KERNELS_PLANES_COLOURS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_PLANES_COLOURS_INL_H_
#undef VMAFD_KERNELS_PLANES_COLOURS_INL_H_
#else
#define VMAFD_KERNELS_PLANES_COLOURS_INL_H_
#endif

#include "kernels/common/functions-inl.h"
#include "kernels/planes/planes.h"

VMAFD_BEFORE_LANES;
namespace vmafd::VMAFD_LANES {

struct Triple {
  Floats at[3];
};

template <typename T>
class ColourReader {
 public:
  VMAFD_LANES_INLINE ColourReader(const planes::Colours& colours, const Batch& batch, int frame,
                                  int rendition)
      : views_{colours.planes[0].view<T>(batch, frame, rendition),
               colours.planes[1].view<T>(batch, frame, rendition),
               colours.planes[2].view<T>(batch, frame, rendition)},
        width_(colours.planes[0].width),
        shift_x_(colours.shift_x),
        shift_y_(colours.shift_y) {}

  // Y, Cb and Cr. Chroma is repeated, and so is the last column.
  VMAFD_LANES_INLINE Triple At(int x, int y) const {
    const auto luma = [this](int i) { return Min(i, width_ - 1); };
    const auto chroma = [&](int i) { return luma(i) >> shift_x_; };
    return {Samples(views_[0].row(y), x, 1, width_, luma),
            Gathered(views_[1].row(y >> shift_y_), x, chroma),
            Gathered(views_[2].row(y >> shift_y_), x, chroma)};
  }

 private:
  planes::View<T> views_[3];
  int width_;
  int shift_x_;
  int shift_y_;
};

VMAFD_LANES_INLINE Triple ToLinearRgb(const Triple& pixel, int depth,
                                      const planes::RgbMatrix& matrix, const Batch& batch) {
  const float unit = 1.0f / static_cast<float>((1 << depth) - 1);
  const auto linear = [&](Floats value) VMAFD_LANES_LAMBDA {
    return Interpolated(reinterpret_cast<const float*>(batch.constants),
                        Clamped(value, 0, 1) * static_cast<float>(planes::kSrgbSteps));
  };
  const Floats y = (pixel.at[0] * unit - matrix.black) * matrix.luma_gain;
  const Floats u = (pixel.at[1] * unit - 0.5f) * matrix.chroma_gain;
  const Floats v = (pixel.at[2] * unit - 0.5f) * matrix.chroma_gain;
  return {linear(y + matrix.red_of_cr * v),
          linear(y - matrix.green_of_cb * u - matrix.green_of_cr * v),
          linear(y + matrix.blue_of_cb * u)};
}

}  // namespace vmafd::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
