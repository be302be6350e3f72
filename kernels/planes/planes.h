// What libvmaf's float metrics share: pictures as floats, Gaussians, and its resizing.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "kernels/common/team.h"

namespace vmafd::planes {

enum class Home : uint8_t { kReference, kDistorted, kReferenceScratch, kPairScratch };

// The depth of a plane of floats.
inline constexpr int kFloat = 32;

// An integer sample of b bits stands for sample / 2^(b - 8) - 128, which is exact.
template <typename T>
struct View {
  T* data;
  int pitch;
  float unit;

  VMAFD_HOST_DEVICE T* row(int y) const { return data + static_cast<size_t>(y) * pitch; }
  VMAFD_HOST_DEVICE float at(int x, int y) const {
    if constexpr (std::is_same_v<T, float>) {
      return row(y)[x];
    } else {
      return row(y)[x] * unit - 128;
    }
  }
};

// Where a plane lies for each frame and rendition of a batch.
struct Plane {
  Home home;
  // For an input: how many frames earlier.
  uint8_t back;
  int depth;
  int width;
  int height;
  int pitch;
  size_t offset;

  template <typename T>
  VMAFD_HOST_DEVICE View<T> view(const Batch& batch, int frame, int rendition) const {
    uint8_t* base = home == Home::kReference || home == Home::kDistorted
                        ? const_cast<uint8_t*>(batch.picture(
                              frame, home == Home::kReference ? 0 : 1 + rendition, back))
                    : home == Home::kReferenceScratch
                        ? batch.scratch.reference<uint8_t>(frame)
                        : batch.scratch.pair<uint8_t>(frame, rendition);
    return {reinterpret_cast<T*>(base + offset), pitch,
            1.0f / static_cast<float>(1 << (depth - 8))};
  }

  // Calls `function` with a value of the samples' type.
  template <typename Function>
  VMAFD_HOST_DEVICE auto WithType(Function function) const {
    return depth == 8 ? function(uint8_t{})
                      : (depth == kFloat ? function(float{}) : function(uint16_t{}));
  }
};

// Y, Cb and Cr, whose subsampled sides round up.
struct Colours {
  Plane planes[3];
  int shift_x;
  int shift_y;
};

// From Y, Cb and Cr to R, G and B, for the metrics that take pictures for sRGB.
struct RgbMatrix {
  float black;
  float luma_gain;
  float chroma_gain;
  float red_of_cr;
  float green_of_cb;
  float green_of_cr;
  float blue_of_cb;
};

// Their constants start with sRGB's curve at this many steps, and its last value again.
inline constexpr int kSrgbSteps = 1023;

// A symmetric filter. A sum starts at 0 and runs from the lowest index up, with no tap folded.
struct Taps {
  static constexpr int kMaxRadius = 32;

  int radius;
  float from_centre[kMaxRadius + 1];

  VMAFD_HOST_DEVICE float at(int offset) const { return from_centre[Magnitude(offset)]; }

  // `sample(k)` lies k places from the centre.
  template <typename Sample>
  VMAFD_HOST_DEVICE float Apply(Sample sample) const {
    float sum = 0;
    for (int k = -radius; k <= radius; ++k) sum += at(k) * sample(k);
    return sum;
  }
};

// libvmaf's resizing, as tables among the constants. It is not separable, for the bits' sake.
struct Resizer {
  struct Tap {
    int32_t index;
    float weight;
  };

  // For each output along an axis. 0 if the size stays.
  int taps;
  bool normalised;
  size_t columns_offset;
  size_t rows_offset;

  // `sample(x, y)` reads the source.
  template <typename Sample>
  VMAFD_HOST_DEVICE float at(const Batch& batch, int x, int y, Sample sample) const {
    if (taps == 0) return sample(x, y);
    const Tap* columns = reinterpret_cast<const Tap*>(batch.constants + columns_offset) + x * taps;
    const Tap* rows = reinterpret_cast<const Tap*>(batch.constants + rows_offset) + y * taps;
    float sum = 0;
    float total = 0;
    for (int j = 0; j < taps; ++j) {
      for (int i = 0; i < taps; ++i) {
        const float weight = rows[j].weight * columns[i].weight;
        sum += weight * sample(columns[i].index, rows[j].index);
        total += weight;
      }
    }
    return normalised ? sum / total : sum;
  }
};

// Resizes two planes of one shape, in the frames that have `history` earlier ones.
struct Resize {
  struct Arguments {
    Batch batch;
    Plane from[2];
    Plane to[2];
    Resizer resizer;
    int history;

    Grid grid() const {
      return {to[0].height, batch.frames,
              2 * (to[0].home == Home::kPairScratch ? batch.renditions : 1)};
    }
  };
  using Memory = team::NoMemory;

  static VMAFD_HOST_DEVICE void Run(const Arguments& arguments, Task task, Memory&) {
    const Batch& batch = arguments.batch;
    if (!batch.has_history(task.y, arguments.history)) return;
    const Plane& from = arguments.from[task.z % 2];
    const Plane& to = arguments.to[task.z % 2];
    float* out = to.view<float>(batch, task.y, task.z / 2).row(task.x);
    from.WithType([&](auto type) {
      const auto source = from.view<decltype(type)>(batch, task.y, task.z / 2);
      team::For(to.width, [&](int x) {
        out[x] =
            arguments.resizer.at(batch, x, task.x, [&](int i, int j) { return source.at(i, j); });
      });
    });
  }
};

void ResizeOnCpu(Launcher& launcher, const char* name, const Resize::Arguments& arguments);
void ResizeOnCuda(Launcher& launcher, const char* name, const Resize::Arguments& arguments);

}  // namespace vmafd::planes
