// From samples to light, for both back ends.

#if defined(VMAFD_KERNELS_LIGHT_LIGHT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_LIGHT_LIGHT_INL_H_
#undef VMAFD_KERNELS_LIGHT_LIGHT_INL_H_
#else
#define VMAFD_KERNELS_LIGHT_LIGHT_INL_H_
#endif

#include "kernels/common/tiles-inl.h"
#include "kernels/light/light.h"
#include "kernels/planes/colours-inl.h"

VMAFD_BEFORE_LANES;
namespace vmafd::light::VMAFD_LANES {

using namespace vmafd::VMAFD_LANES;  // NOLINT(google-build-using-namespace)

VMAFD_LANES_INLINE Floats LumaOf(const Model& model, Floats samples) {
  return Clamped(samples * model.luma.gain - model.luma.offset, 0, 1);
}

VMAFD_LANES_INLINE Floats ChromaOf(const Model& model, Floats samples) {
  return Clamped(samples * model.chroma.gain - model.chroma.offset, -0.5f, 0.5f);
}

// A chroma sample lies midway between its luma samples, whatever the file says. It is spread along
// the rows first.
VMAFD_LANES_INLINE Floats Between(Floats near, Floats far) { return 0.75f * near + 0.25f * far; }

template <typename T>
VMAFD_LANES_INLINE Floats ChromaAt(const Model& model, const T* plane, int x, int y) {
  const Size size = model.chroma_size;
  const auto along = [&](int row) VMAFD_LANES_LAMBDA {
    const auto load = [&](int column) VMAFD_LANES_LAMBDA {
      const Floats samples = Samples(plane + row * size.width, column, 1, size.width,
                                     [&](int i) { return Clamp(i, 0, size.width - 1); });
      return ChromaOf(model, samples);
    };
    if (model.shift_x == 0) return load(x);
    const Around around = AroundHalf(x, load);
    return Between(around.at, Select(IsOdd(x), around.after, around.before));
  };
  const Floats near = along(y >> model.shift_y);
  if (model.shift_y == 0) return near;
  return Between(near, along(Clamp(y / 2 + (y % 2 == 0 ? -1 : 1), 0, size.height - 1)));
}

// The luminances of red, green and blue, in candela a square metre. `curve_at(place)` interpolates
// the display's curve.
template <typename Curve>
VMAFD_LANES_INLINE Triple LightOf(const Model& model, Floats luma, const Floats (&chroma)[2],
                                  Curve curve_at) {
  const auto curve = [&](Floats value) VMAFD_LANES_LAMBDA {
    return curve_at(Clamped(value, 0, 1) * static_cast<float>(kCurveSteps));
  };
  Triple rgb = {curve(luma + model.red_of_cr * chroma[1]),
                curve(luma - model.green_of_cb * chroma[0] - model.green_of_cr * chroma[1]),
                curve(luma + model.blue_of_cb * chroma[0])};
  if (model.scale == Scale::kScene) {
    const Floats scene = 0.2627f * rgb.at[0] + 0.6780f * rgb.at[1] + 0.0593f * rgb.at[2];
    const Floats gain = Raised(Larger(scene, All(1e-20f)), model.scene_exponent);
    VMAFD_UNROLL
    for (Floats& component : rgb.at) component = component * gain;
  }
  VMAFD_UNROLL
  for (Floats& component : rgb.at) {
    component = (model.scale == Scale::kAbsolute ? Clamped(component, 0.005f, model.peak)
                                                 : model.span * component) +
                model.floor;
  }
  return rgb;
}

// `x` is a multiple of kLanes.
template <typename T>
VMAFD_LANES_INLINE Triple LightAt(const Model& model, const Batch& batch, DevicePicture picture,
                                  int x, int y) {
  const int width = model.size.width;
  const T* const samples = reinterpret_cast<const T*>(picture);
  const Floats codes =
      Samples(samples + y * width, x, 1, width, [width](int i) { return Min(i, width - 1); });
  Floats chroma[2] = {All(0), All(0)};
  VMAFD_UNROLL_ON_GPU
  for (int i = 0; i < 2; ++i) {
    if (model.chroma_size.width > 0)
      chroma[i] = ChromaAt(model, samples + model.size.area() + i * model.chroma_size.area(), x, y);
  }
  return LightOf(model, LumaOf(model, codes), chroma, [&](Floats place) VMAFD_LANES_LAMBDA {
    return Interpolated(reinterpret_cast<const float*>(batch.constants + model.curve_offset),
                        place);
  });
}

VMAFD_LANES_INLINE Floats Mixture(const float (&weights)[3], const Triple& rgb) {
  return weights[0] * rgb.at[0] + weights[1] * rgb.at[1] + weights[2] * rgb.at[2];
}

}  // namespace vmafd::light::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
