// ColorVideoVDP on the GPU. Where a plane meets one of half its size, a lane takes a column of the
// smaller one and the two that lie over it, and gets its neighbours' values by shuffles.

#include "kernels/cvvdp/bands-inl.h"

namespace vmafd::cvvdp {
namespace {

using light::on_gpu::Between;
using on_gpu::Channels;
using on_gpu::FloatPlane;
using on_gpu::Triple;

constexpr int kWarps = 8;
constexpr int kThreads = kWarps * kWarpSize;
// A warp's first and last lane only serve their neighbours.
constexpr int kOwnColumns = kWarpSize - 2;
// Two rows of two pixels.
constexpr int kQuad = 4;

// Each warp takes `rows` rows of the smaller plane.
Grid GridOver(Size larger, int layers, int rows = 1) {
  return {DivideUp(larger.width, 2 * kOwnColumns), DivideUp(larger.height, 2 * kWarps * rows),
          layers};
}

// A lane's place in the smaller plane.
struct Place {
  int column = blockIdx.x * kOwnColumns + Lane() - 1;
  int row = __shfl_sync(kWholeWarp, (blockIdx.y * kWarps) + threadIdx.x / kWarpSize, 0);

  __device__ bool has_output(int larger_width) const {
    return Lane() >= 1 && Lane() <= kOwnColumns && 2 * column < larger_width;
  }

  // The plane's padding takes the pixel beyond an odd width.
  __device__ __forceinline__ void Write(const float (&quad)[kQuad], const FloatPlane& plane) const {
    if (!has_output(plane.width)) return;
    *reinterpret_cast<float2*>(plane.at(2 * column, 2 * row)) = {quad[0], quad[1]};
    if (2 * row + 1 < plane.height)
      *reinterpret_cast<float2*>(plane.at(2 * column, 2 * row + 1)) = {quad[2], quad[3]};
  }

  // Of a pixel of the quad, or the nearest that the plane has.
  __device__ __forceinline__ uint32_t Offset(int pixel, Size size, int pitch) const {
    return Min(2 * row + pixel / 2, size.height - 1) * pitch +
           Clamp(2 * column + pixel % 2, 0, size.width - 1);
  }

  // Of the lane's column in the smaller plane, `down` rows from its own. The edges repeat.
  __device__ __forceinline__ uint32_t SmallerOffset(int down, Size size, int pitch) const {
    return Clamp(row + down, 0, size.height - 1) * pitch + Clamp(column, 0, size.width - 1);
  }
};

__device__ __forceinline__ float FromLeft(float own) { return __shfl_up_sync(kWholeWarp, own, 1); }
__device__ __forceinline__ float FromRight(float own) {
  return __shfl_down_sync(kWholeWarp, own, 1);
}

// Reads a quad's chroma, as light::ChromaAt does a pixel's.
template <Chroma kChroma>
class ChromaReader {
 public:
  __device__ ChromaReader(const light::Model& model, Place place) : model_(model) {
    const Size size = model.chroma_size;
#pragma unroll
    for (int i = 0; i < kSamples; ++i) {
      if constexpr (kChroma == Chroma::k420)
        offsets_[i] = place.SmallerOffset(i - 1, size, size.width);
      if constexpr (kChroma == Chroma::k422)
        offsets_[i] = Place{place.column, 2 * place.row}.SmallerOffset(i, size, size.width);
      if constexpr (kChroma == Chroma::k444) offsets_[i] = place.Offset(i, size, size.width);
    }
  }

  template <typename T>
  __device__ __forceinline__ void Read(const T* plane, float (&quad)[kQuad]) const {
    float rows[kSamples][2];
#pragma unroll
    for (int i = 0; i < kSamples; ++i) {
      const float own = light::on_gpu::ChromaOf(model_, __ldg(plane + offsets_[i]));
      if constexpr (kChroma == Chroma::k444) {
        quad[i] = own;
      } else {
        rows[i][0] = Between(own, FromLeft(own));
        rows[i][1] = Between(own, FromRight(own));
      }
    }
#pragma unroll
    for (int i = 0; i < kQuad; ++i) {
      if constexpr (kChroma == Chroma::k420)
        quad[i] = Between(rows[1][i % 2], rows[i / 2 * 2][i % 2]);
      if constexpr (kChroma == Chroma::k422) quad[i] = rows[i / 2][i % 2];
    }
  }

 private:
  static constexpr int kSamples = kChroma == Chroma::k420 ? 3 : (kChroma == Chroma::k422 ? 2 : 4);

  const light::Model& model_;
  uint32_t offsets_[kSamples];
};

constexpr int kFramesOfARun = 2;

// A block's z is a run of frames and a picture. A monochrome picture goes as 4:4:4.
template <typename T, Chroma kChroma>
__global__ void __launch_bounds__(kThreads, 2)
    CvvdpChannels(const __grid_constant__ Arguments arguments) {
  const light::Model& model = arguments.model;
  // Lanes read it at scattered places, which shared memory serves faster than the cache.
  __shared__ float curve[light::kCurveSteps + 2];
  team::For(light::kCurveSteps + 2, [&](int i) {
    curve[i] = reinterpret_cast<const float*>(arguments.batch.constants + model.curve_offset)[i];
  });
  const auto curve_at = [&](float place) {
    return on_gpu::Interpolated(curve, place, [](const float* table, int i) { return table[i]; });
  };
  const Place place;
  if (2 * place.row >= model.size.height) return;
  const ChromaReader<kChroma> reader(model, place);
  const int runs = DivideUp(arguments.batch.frames, kFramesOfARun);
  on_gpu::TimeFilter<kFramesOfARun, kQuad> filter(arguments, blockIdx.z % runs, blockIdx.z / runs);
  filter.Run([&](DevicePicture picture, Triple* rgb) {
    const T* samples = reinterpret_cast<const T*>(picture);
    T luma[kQuad];
#pragma unroll
    for (int i = 0; i < kQuad; ++i)
      luma[i] = __ldg(samples + place.Offset(i, model.size, model.size.width));
    float chroma[2][kQuad] = {};
    if (kChroma != Chroma::k444 || model.chroma_size.width > 0) {
#pragma unroll
      for (int i = 0; i < 2; ++i)
        reader.Read(samples + model.size.area() + i * model.chroma_size.area(), chroma[i]);
    }
#pragma unroll
    for (int i = 0; i < kQuad; ++i) {
      rgb[i] = light::on_gpu::LightOf(model, light::on_gpu::LumaOf(model, luma[i]),
                                      {chroma[0][i], chroma[1][i]}, curve_at);
    }
  });
  filter.Finish(
      [&](const FloatPlane& plane, const float (&quad)[kQuad]) { place.Write(quad, plane); });
}

constexpr int kReducedRows = 4;

// Makes level band + 1. A block's z is a channel, a frame and a picture.
__global__ void __launch_bounds__(kThreads)
    CvvdpReduce(const __grid_constant__ Arguments arguments) {
  const int channel = blockIdx.z % kChannels;
  const int frame = blockIdx.z / kChannels % arguments.batch.frames;
  const int group = on_gpu::GroupOf(blockIdx.z / kChannels / arguments.batch.frames);
  const FloatPlane fine = Channels(arguments, frame, arguments.band, group)[channel];
  const FloatPlane coarse = Channels(arguments, frame, arguments.band + 1, group)[channel];
  const Place place;
  const int top = place.row * kReducedRows;
  if (top >= coarse.height) return;
  const on_gpu::MirrorWithEdge mirror;
  float columns[2][2 * kReducedRows + 3];
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const int x = 2 * place.column + i;
    const float* column = fine.at(mirror(x, fine.width), 0);
#pragma unroll
    for (int j = 0; j < 2 * kReducedRows + 3; ++j) {
      const int y = 2 * top + j - 2;
      const uint32_t start = mirror(y, fine.height) * fine.pitch;
      columns[i][j] = x < fine.width && y < fine.height ? __ldg(column + start) : 0;
    }
  }
  const auto reduce = [&](const float (&in)[5], bool is_last, int length) {
    const float sum = on_gpu::Reduced(in);
    return is_last ? sum + on_gpu::ReducedEnd(in, length, fine.height) : sum;
  };
#pragma unroll
  for (int j = 0; j < kReducedRows; ++j) {
    const auto down = [&](const float* in) {
      return reduce({in[0], in[1], in[2], in[3], in[4]}, top + j == coarse.height - 1, fine.height);
    };
    const float even = down(columns[0] + 2 * j);
    const float odd = down(columns[1] + 2 * j);
    const float sum = reduce({FromLeft(even), FromLeft(odd), even, odd, FromRight(even)},
                             place.column == coarse.width - 1, fine.width);
    if (place.has_output(fine.width) && top + j < coarse.height)
      *coarse.at(place.column, top + j) = sum;
  }
}

// `column` has the lane's values of the smaller plane, from the row above its own.
__device__ __forceinline__ void Expand(const float (&column)[3], float (&quad)[kQuad]) {
  const float rows[2] = {on_gpu::ExpandedToEven(column[0], column[1], column[2]),
                         on_gpu::ExpandedToOdd(column[1], column[2])};
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const float after = FromRight(rows[i]);
    quad[2 * i] = on_gpu::ExpandedToEven(FromLeft(rows[i]), rows[i], after);
    quad[2 * i + 1] = on_gpu::ExpandedToOdd(rows[i], after);
  }
}

// A block's z is a frame.
__global__ void __launch_bounds__(kThreads, 2)
    CvvdpContrast(const __grid_constant__ Arguments arguments) {
  const Level& level = arguments.levels[arguments.band];
  const Level& next = arguments.levels[arguments.band + 1];
  const Place place;
  if (2 * place.row >= level.size.height) return;
  const auto planes = [&](int step, int group) {
    return Channels(arguments, blockIdx.z, arguments.band + step, group);
  };
  // Everything loads at once.
  float fine[2][kChannels][kQuad] = {};
  float columns[2][kChannels][3];
#pragma unroll
  for (int group = 0; group < 2; ++group) {
    const Channels smaller = planes(1, group);
#pragma unroll
    for (int i = 0; i < kChannels * 3; ++i) {
      columns[group][i / 3][i % 3] =
          __ldg(smaller[i / 3].data + place.SmallerOffset(i % 3 - 1, next.size, next.pitch));
    }
    // Other lanes overwrite their own pixels, so a lane reads no others.
    if (!place.has_output(level.size.width)) continue;
    const Channels larger = planes(0, group);
#pragma unroll
    for (int i = 0; i < kChannels * kQuad; ++i) {
      fine[group][i / kQuad][i % kQuad] =
          larger[i / kQuad].data[place.Offset(i % kQuad, level.size, level.pitch)];
    }
  }
  const Channels outputs[2] = {planes(0, kDistorted), planes(0, kLeast)};
  on_gpu::ContrastComparison comparisons[kQuad];
#pragma unroll
  for (int channel = 0; channel < kChannels; ++channel) {
    float coarse[2][kQuad];
    Expand(columns[kReference][channel], coarse[kReference]);
    Expand(columns[kDistorted][channel], coarse[kDistorted]);
    float differences[kQuad];
    float least[kQuad];
#pragma unroll
    for (int i = 0; i < kQuad; ++i) {
      const auto result =
          comparisons[i].Compare(arguments, channel, {fine[0][channel][i], fine[1][channel][i]},
                                 {coarse[0][i], coarse[1][i]});
      differences[i] = result.difference;
      least[i] = result.least;
    }
    place.Write(differences, outputs[0][channel]);
    place.Write(least, outputs[1][channel]);
  }
}

template <typename T>
auto ChannelsKernelFor(const light::Model& model) {
  if (model.chroma_size.width == 0 || model.shift_x == 0) return CvvdpChannels<T, Chroma::k444>;
  return model.shift_y == 0 ? CvvdpChannels<T, Chroma::k422> : CvvdpChannels<T, Chroma::k420>;
}

struct Kernels {
  static void FilterInTime(Launcher& launcher, const Arguments& arguments, int pictures) {
    const light::Model& model = arguments.model;
    launcher.LaunchCuda(
        kKernels[kTemporal],
        model.depth == 8 ? ChannelsKernelFor<uint8_t>(model) : ChannelsKernelFor<uint16_t>(model),
        GridOver(model.size, DivideUp(arguments.batch.frames, kFramesOfARun) * pictures), kThreads,
        arguments);
  }

  static void Reduce(Launcher& launcher, const Arguments& arguments, int pictures) {
    launcher.LaunchCuda(kKernels[kReduce], CvvdpReduce,
                        GridOver(arguments.levels[arguments.band].size,
                                 kChannels * arguments.batch.frames * pictures, kReducedRows),
                        kThreads, arguments);
  }

  static void CompareContrasts(Launcher& launcher, const Arguments& arguments) {
    launcher.LaunchCuda(kKernels[kContrast], CvvdpContrast,
                        GridOver(arguments.levels[arguments.band].size, arguments.batch.frames),
                        kThreads, arguments);
  }
};

}  // namespace

void AnalyseOnCuda(Launcher& launcher, const Arguments& arguments) {
  on_gpu::AnalyseWith<Kernels>(launcher, arguments);
}

}  // namespace vmafd::cvvdp
