// SSIMULACRA2's way from samples to XYB at every scale, for both back ends.

#if defined(VMAFD_KERNELS_SSIMULACRA2_COLOUR_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_SSIMULACRA2_COLOUR_INL_H_
#undef VMAFD_KERNELS_SSIMULACRA2_COLOUR_INL_H_
#else
#define VMAFD_KERNELS_SSIMULACRA2_COLOUR_INL_H_
#endif

#include "kernels/planes/colours-inl.h"
#include "kernels/ssimulacra2/ssimulacra2_kernels.h"

VMAFD_BEFORE_LANES;
namespace vmafd::ssimulacra2::VMAFD_LANES {

using namespace vmafd::VMAFD_LANES;  // NOLINT(google-build-using-namespace)

// The cube root is a rough one, and a better one would change the score.
VMAFD_LANES_INLINE Floats Cone(const Triple& rgb, float red, float green, float blue) {
  const Floats mixture =
      red * rgb.at[0] + green * rgb.at[1] + blue * rgb.at[2] + 0.0037930732552754493f;
  Floats root = FromBits(Third(Bits(mixture)) + 0x2A5137A0);
  VMAFD_UNROLL
  for (int step = 0; step < 2; ++step) root = (2.0f * root + mixture / (root * root)) * (1.0f / 3);
  return root - 0.155954286f;
}

VMAFD_LANES_INLINE Triple ToXyb(const Triple& rgb) {
  const Floats l = Cone(rgb, 0.30f, 0.621999979f, 0.078f);
  const Floats m = Cone(rgb, 0.23f, 0.691999972f, 0.078f);
  const Floats s = Cone(rgb, 0.243422689f, 0.204767444f, 0.551809847f);
  const Floats y = 0.5f * (l + m);
  return {0.5f * (l - m) * 14.0f + 0.42f, y + 0.01f, s - y + 0.55f};
}

// A task takes a tile of one picture, which is a single vector at the last scale. Linear RGB never
// leaves its memory.
template <typename T>
struct Colour {
  using Arguments = ssimulacra2::Arguments;
  static constexpr int kSide = 1 << (kScales - 1);
  // Scales take turns in the two.
  struct Memory {
    float even[kChannels][kSide * kSide * kLanes];
    float odd[kChannels][kSide * kSide * kLanes / 4];
  };

  static Grid GridOf(const Arguments& arguments) {
    return {DivideUp(arguments.scales[0].width, kSide * kLanes),
            DivideUp(arguments.scales[0].height, kSide) * (arguments.leads() ? 2 : 1),
            arguments.batch.frames};
  }

  static VMAFD_LANES_INLINE void Run(const Arguments& arguments, Task task, Memory& memory) {
    const int down = DivideUp(arguments.scales[0].height, kSide);
    const int picture = task.y < down;
    const ColourReader<T> reader(arguments.pictures[picture], arguments.batch, task.z,
                                 arguments.rendition);
    const int depth = arguments.pictures[0].planes[0].depth;
    VMAFD_UNROLL
    for (int scale = 0; scale < kScales; ++scale) {
      if (scale >= arguments.scale_count) break;
      const int side = kSide >> scale;
      const int left = task.x * side * kLanes;
      const int top = task.y % down * side;
      const Scale& shape = arguments.scales[scale];
      const Scale& finer = arguments.scales[Max(scale - 1, 0)];
      float* out = arguments.plane(task.z, scale, picture, 0);
      const auto tile = [&](int of_scale, int channel) {
        return of_scale % 2 == 0 ? memory.even[channel] : memory.odd[channel];
      };
      // The last row and column are repeated where one is missing.
      const auto mean = [&](int channel, int x, int y) VMAFD_LANES_LAMBDA {
        const int width = Min(finer.width - 2 * left, 2 * side * kLanes);
        const auto at = [&](int i, int j) VMAFD_LANES_LAMBDA {
          const float* row = tile(scale - 1, channel) +
                             Min(2 * y + j, finer.height - 1 - 2 * top) * 2 * side * kLanes;
          return Samples(row, 2 * x + i, 2, width,
                         [width](int column) { return Min(column, width - 1); });
        };
        return (at(0, 0) + at(1, 0) + at(0, 1) + at(1, 1)) * 0.25f;
      };
      team::For(side * side, [&](int i) VMAFD_LANES_LAMBDA {
        const int x = i % side * kLanes;
        const int y = i / side;
        if (left + x >= shape.width || top + y >= shape.height) return;
        const Triple rgb = scale == 0 ? ToLinearRgb(reader.At(left + x, top + y), depth,
                                                    arguments.matrix, arguments.batch)
                                      : Triple{mean(0, x, y), mean(1, x, y), mean(2, x, y)};
        const Triple xyb = ToXyb(rgb);
        VMAFD_UNROLL
        for (int channel = 0; channel < kChannels; ++channel) {
          Write(rgb.at[channel], tile(scale, channel) + i * kLanes);
          Write(
              xyb.at[channel],
              out + static_cast<size_t>(channel * shape.height + top + y) * shape.pitch + left + x);
        }
      });
    }
  }
};

}  // namespace vmafd::ssimulacra2::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
