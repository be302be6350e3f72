// VIF on the GPU. One kernel does a whole scale in registers: both passes of five filters on the
// tensor cores, the statistic, and the next scale.
//
// A frame's first rendition leads: it also analyses the reference, and if others follow it leaves
// them the reference's mean and variance.

#include "kernels/common/tensor_filter.cuh"
#include "kernels/vif/vif_kernels.h"

namespace vmafd::vif {
namespace {

using tensor::kHalo;
using tensor::kTile;
using tensor::Packed;
using tensor::Quad;
using tensor::Samples;
using tensor::Vertical;

struct Matrices {
  tensor::Matrix low;
  tensor::Matrix high;
  tensor::Matrix halving;
};

constexpr Matrices MakeMatrices(int scale) {
  const auto tap = [scale](int k) { return Tap(scale, k); };
  const auto next_tap = [scale](int k) { return scale + 1 < kScales ? Tap(scale + 1, k) : 0; };
  return {tensor::FilterMatrix(tap, 0), tensor::FilterMatrix(tap, 1),
          tensor::HalvingMatrix(next_tap)};
}

__device__ constexpr Matrices kMatrices[kScales] = {MakeMatrices(0), MakeMatrices(1),
                                                    MakeMatrices(2), MakeMatrices(3)};

// One picture's step after the vertical pass.
struct PictureColumns {
  Vertical<2> mean;
  Vertical<4> square;
  Packed<2> next;
};

struct Columns {
  PictureColumns reference;
  PictureColumns distorted;
  Vertical<4> product;
};

template <typename T, int kScale>
class Filters {
 public:
  __device__ explicit Filters(int depth)
      : taps_{tensor::LoadMatrix(kMatrices[kScale].low),
              tensor::LoadMatrix(kMatrices[kScale].high)},
        halving_(tensor::LoadMatrix(kMatrices[kScale].halving)),
        depth_(sizeof(T) == 1 ? 8 : (kScale == 0 ? depth : 16)) {}

  __device__ __forceinline__ PictureColumns Down(const Samples<T>& samples) const {
    Quad mean[2];
    uint2 next[2] = {};
#pragma unroll
    for (int column = 0; column < 2; ++column) {
      const auto upper = samples.Column(0, column);
      const auto lower = samples.Column(1, column);
      mean[column] = tensor::Filter(taps_, upper, lower, 1u << (depth_ - 1));
      if constexpr (kHasNext) {
        next[column] = tensor::Halve(halving_, upper, lower, 1u << (depth_ - 1));
      }
    }
    return {{Narrow(mean[0].v[0], mean[1].v[0], mean[0].v[1], mean[1].v[1]),
             Narrow(mean[0].v[2], mean[1].v[2], mean[0].v[3], mean[1].v[3])},
            DownProduct(samples, samples),
            Narrow(next[0].x, next[1].x, next[0].y, next[1].y)};
  }

  __device__ __forceinline__ Vertical<4> DownProduct(const Samples<T>& a,
                                                     const Samples<T>& b) const {
    Quad sum[2];
#pragma unroll
    for (int column = 0; column < 2; ++column) {
      const auto products = [&](int i) {
        const auto at = [&](int k) { return a.at(i + k, column) * b.at(i + k, column); };
        return tensor::Pack<2 * sizeof(T)>(at(0), at(1), at(2), at(3));
      };
      if constexpr (sizeof(T) == 1) {
        sum[column] = tensor::Filter(taps_, products(0), products(4));
      } else {
        sum[column] = tensor::FilterAndRound(taps_, products(0), products(4), 2 * (depth_ - 8));
      }
    }
    return tensor::Gather<4>(sum[0], sum[1]);
  }

  __device__ __forceinline__ Quad Across(const Vertical<2>& left, const Vertical<2>& right,
                                         int half) const {
    return tensor::Filter(taps_, left.half[half], right.half[half]);
  }

  __device__ __forceinline__ Quad Across(const Vertical<4>& left, const Vertical<4>& right,
                                         int half) const {
    return tensor::FilterAndRound(taps_, left.half[half], right.half[half], 16);
  }

  // Writes the 8x8 samples of the next scale that the tile at (x, y) gives.
  __device__ __forceinline__ void WriteNext(const PictureColumns& left, const PictureColumns& right,
                                            uint16_t* plane, const Level& level, int x,
                                            int y) const {
    if constexpr (kHasNext) {
      const uint2 sum = tensor::Halve(halving_, left.next, right.next, 1u << 15);
      const int column = x / 2 + Lane() / 4;
      const int row = y / 2 + Lane() % 4 * 2;
      uint16_t* out = plane + (row * level.pitch + column);
      if (column < level.width && row < level.height) out[0] = sum.x >> 16;
      if (column < level.width && row + 1 < level.height) out[level.pitch] = sum.y >> 16;
    }
  }

 private:
  static constexpr bool kHasNext = kScale + 1 < kScales;

  // Four sums shifted right by the depth, which leaves 16 bits.
  __device__ __forceinline__ Packed<2> Narrow(uint32_t a, uint32_t b, uint32_t c,
                                              uint32_t d) const {
    if constexpr (sizeof(T) == 1 || kScale > 0) {
      return tensor::PackFrom<sizeof(T)>(a, b, c, d);
    } else {
      return tensor::Pack<2>(a >> depth_, b >> depth_, c >> depth_, d >> depth_);
    }
  }

  tensor::Taps taps_;
  uint4 halving_;
  int depth_;
};

// The reference's half of the statistic, for a lane's four pixels.
struct Moments {
  uint4 mean;
  int4 variance;
};

// A lane's sums over one strip.
class Statistic {
 public:
  __device__ Statistic(const Arguments& arguments, const uint16_t* log_table)
      : arguments_(arguments), log_table_(log_table) {}

  template <bool kLead>
  __device__ __forceinline__ void Add(const int32_t (&a)[4], const int32_t (&b)[4],
                                      const int32_t (&c)[4]) {
    bool textured = false;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const bool flat = a[i] < kNoise && a[i] != kNoPixel;
      flat_sum_ += static_cast<uint32_t>(flat ? b[i] : 0);
      if constexpr (kLead) flat_count_ += flat;
      textured |= a[i] >= kNoise;
    }
    if (!__any_sync(kWholeWarp, textured)) return;

    Channel channel[4];
    bool counts[4];
    bool sure = true;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if constexpr (kLead) {
        // A flat pixel adds the logarithm of 1.
        const uint32_t total = a[i] < kNoise ? kNoise : a[i] + kNoise;
        den_log_ += BiasedLog(log_table_, total) - (kLogBias + kLogOfNoise);
      }
      counts[i] = a[i] >= kNoise && b[i] > 0 && c[i] > 0;
      sure &= FitChannelQuickly(a[i], b[i], c[i], RoughInverse(a[i]), channel[i]) | !counts[i];
    }
    if (!sure) {
#pragma unroll
      for (int i = 0; i < 4; ++i) channel[i] = FitChannel(a[i], b[i], c[i]);
    }
    int32_t noise_log[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      noise_log[i] = BiasedLog(log_table_, channel[i].noise);
      // Without a signal the two logarithms cancel, so no pixel needs a branch.
      if (!counts[i]) channel[i].signal = 0;
    }
    const auto information = [&](const GainLimit& limit) {
      uint32_t most[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) most[i] = limit.Signal</*kWhole=*/true>(a[i]);
      if (!limit.square.exists()) {
#pragma unroll
        for (int i = 0; i < 4; ++i) most[i] = limit.Signal</*kWhole=*/false>(a[i]);
      }
      int32_t sum = 0;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const uint32_t delivered = Min(channel[i].signal, most[i]) + channel[i].noise;
        sum += BiasedLog(log_table_, delivered) - noise_log[i];
      }
      return sum;
    };
    num_log_ += information(arguments_.first_gain_limit);
#pragma unroll 1
    for (int limit = 1; limit < arguments_.gain_limit_count; ++limit) {
      const int32_t sum = WarpSum(information(arguments_.gain_limits()[limit]));
      if (Lane() == limit) further_num_log_ += sum;
    }
  }

  template <bool kLead>
  __device__ __forceinline__ void Flush(ReferenceSums& reference, int64_t* pair) const {
    if constexpr (kLead) {
      AddWarpToSum(&reference.den_log, den_log_);
      AddWarpToSum(&reference.flat_count, flat_count_);
    }
    AddWarpToSum(&pair[0], flat_sum_);
    AddWarpToSum(&pair[1], num_log_);
    if (Lane() < arguments_.gain_limit_count) AtomicAdd(&pair[1 + Lane()], further_num_log_);
  }

 private:
  const Arguments& arguments_;
  const uint16_t* log_table_;
  int64_t flat_sum_ = 0;
  int32_t flat_count_ = 0;
  int32_t den_log_ = 0;
  int32_t num_log_ = 0;
  // The whole warp's sum for the gain limit that has this lane's number.
  int32_t further_num_log_ = 0;
};

struct Launch {
  Arguments arguments;
  tensor::Strips strips;
};

// The followers have less to hold, so a multiprocessor has room for a fourth block of them.
template <typename T, int kScale, bool kLead>
__global__ void __launch_bounds__(tensor::kThreads, kLead ? 3 : 4)
    Vif(const __grid_constant__ Launch launch) {
  const Arguments& arguments = launch.arguments;
  __shared__ uint4 log_table[sizeof(LogTable) / sizeof(uint4)];
#pragma unroll
  for (int i = 0; i < sizeof(LogTable) / sizeof(uint4); i += tensor::kThreads) {
    log_table[i + threadIdx.x] =
        reinterpret_cast<const uint4*>(arguments.log_table())[i + threadIdx.x];
  }
  __syncthreads();
  const tensor::Strip strip = launch.strips.OfWarp();
  if (strip.steps == 0) return;

  const int frame = blockIdx.y;
  const int rendition = kLead ? 0 : blockIdx.z + 1;
  const Level& level = arguments.level;
  uint16_t* next_reference = arguments.reference_level(frame, arguments.next);
  uint16_t* next_distorted = arguments.distorted_level(frame, rendition, arguments.next);
  // Each tile has the moments of its two halves, as the lanes hold them.
  Moments* kept =
      reinterpret_cast<Moments*>(arguments.batch.scratch.reference<uint8_t>(frame) +
                                 arguments.moments_offset) +
      (strip.top / kTile * launch.strips.tiles_across + strip.left / kTile) * 2 * kWarpSize +
      Lane();

  const tensor::BandReader<T> reader(arguments.reference<T>(frame),
                                     arguments.distorted<T>(frame, rendition), level.width,
                                     level.height, level.pitch, strip.top);
  const Filters<T, kScale> filters(arguments.depth);
  Statistic statistic(arguments, reinterpret_cast<const uint16_t*>(log_table));
  Columns left = {};
#pragma unroll 1
  for (int step = -1; step < strip.steps; ++step) {
    // Reading a step ahead would cost the registers of a block, which hides more latency.
    const int tile = strip.left + step * kTile;
    const auto [x, y] = reader.Read(tile + kHalo);
    Columns right = {};
    if constexpr (kLead) right.reference = filters.Down(x);
    right.distorted = filters.Down(y);
    right.product = filters.DownProduct(x, y);
    if (step >= 0) {
      if constexpr (kLead) {
        filters.WriteNext(left.reference, right.reference, next_reference, arguments.next, tile,
                          strip.top);
      }
      filters.WriteNext(left.distorted, right.distorted, next_distorted, arguments.next, tile,
                        strip.top);
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        Moments& slot = kept[(2 * step + half) * kWarpSize];
        Quad mean_x;
        int32_t a[4];
        if constexpr (kLead) {
          mean_x = filters.Across(left.reference.mean, right.reference.mean, half);
          const Quad xx = filters.Across(left.reference.square, right.reference.square, half);
#pragma unroll
          for (int i = 0; i < 4; ++i) a[i] = Central(xx.v[i], mean_x.v[i], mean_x.v[i]);
          if (tile + kTile > level.width || strip.top + kTile > level.height) {
#pragma unroll
            for (int i = 0; i < 4; ++i) {
              if (!tensor::Inside(tile, strip.top, half, i, level.width, level.height)) {
                a[i] = kNoPixel;
              }
            }
          }
          if (arguments.batch.renditions > 1) {
            slot = {{mean_x.v[0], mean_x.v[1], mean_x.v[2], mean_x.v[3]}, {a[0], a[1], a[2], a[3]}};
          }
        } else {
          const auto [mean, variance] = slot;
          mean_x = {mean.x, mean.y, mean.z, mean.w};
          a[0] = variance.x, a[1] = variance.y, a[2] = variance.z, a[3] = variance.w;
        }
        const Quad mean_y = filters.Across(left.distorted.mean, right.distorted.mean, half);
        const Quad yy = filters.Across(left.distorted.square, right.distorted.square, half);
        const Quad xy = filters.Across(left.product, right.product, half);
        int32_t b[4];
        int32_t c[4];
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          b[i] = Max(Central(yy.v[i], mean_y.v[i], mean_y.v[i]), 0);
          c[i] = Central(xy.v[i], mean_x.v[i], mean_y.v[i]);
        }
        statistic.Add<kLead>(a, b, c);
      }
    }
    left = right;
  }
  statistic.Flush<kLead>(arguments.reference_sums(frame), arguments.pair_sums(frame, rendition));
}

template <bool kLead>
void LaunchRenditions(Launcher& launcher, const Arguments& arguments, int renditions) {
  constexpr void (*kDeep[kScales])(Launch) = {Vif<uint16_t, 0, kLead>, Vif<uint16_t, 1, kLead>,
                                              Vif<uint16_t, 2, kLead>, Vif<uint16_t, 3, kLead>};
  const int frames = arguments.batch.frames;
  const auto strips = tensor::Strips::Cut(launcher, arguments.level.width, arguments.level.height,
                                          frames * renditions);
  launcher.LaunchCuda(kKernels[arguments.scale + (kLead ? 0 : kScales)],
                      arguments.depth == 8 ? Vif<uint8_t, 0, kLead> : kDeep[arguments.scale],
                      {strips.blocks(), frames, renditions}, tensor::kThreads,
                      Launch{arguments, strips});
}

}  // namespace

void ScaleOnCuda(Launcher& launcher, const Arguments& arguments) {
  LaunchRenditions<true>(launcher, arguments, 1);
  if (arguments.batch.renditions > 1) {
    LaunchRenditions<false>(launcher, arguments, arguments.batch.renditions - 1);
  }
}

}  // namespace vmafd::vif
