// ColorVideoVDP's way from one picture's samples to its pyramid, for both back ends. Layer 0 is the
// distorted picture. Layer 1, the reference, runs only in the first rendition's turn.

#if defined(VMAFD_KERNELS_CVVDP_PYRAMID_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef VMAFD_KERNELS_CVVDP_PYRAMID_INL_H_
#undef VMAFD_KERNELS_CVVDP_PYRAMID_INL_H_
#else
#define VMAFD_KERNELS_CVVDP_PYRAMID_INL_H_
#endif

#include "kernels/cvvdp/cvvdp_kernels.h"
#include "kernels/light/light-inl.h"

VMAFD_BEFORE_LANES;
namespace vmafd::cvvdp::VMAFD_LANES {

using namespace vmafd::VMAFD_LANES;  // NOLINT(google-build-using-namespace)

VMAFD_LANES_INLINE FloatPlane PlaneOf(const Arguments& arguments, int frame, int level, int group,
                                      int channel) {
  const Batch& batch = arguments.batch;
  const Level& shape = arguments.levels[level];
  float* const first =
      level == arguments.bands
          ? batch.sums.side<float>(frame, group == kReference ? 0 : 1 + arguments.rendition)
          : batch.scratch.reference<float>(frame) + group * kChannels * shape.area();
  return {first + shape.offset + channel * shape.area(), shape.size.width, shape.size.height,
          shape.pitch};
}

// A tile serves several frames of the batch, so that each picture of their history is turned into
// light once for all of them. No state is kept between batches.
template <typename T>
struct Temporal {
  using Arguments = cvvdp::Arguments;
  using Memory = team::NoMemory;
  static constexpr int kFrames = 4;

  static VMAFD_LANES_INLINE void Run(const Arguments& arguments, const Tile& tile, Memory&) {
    const Batch& batch = arguments.batch;
    const int group = tile.layer == 0 ? kDistorted : kReference;
    const int side = tile.layer == 0 ? 1 + arguments.rendition : 0;
    const int newest = Min((tile.frame + 1) * kFrames, batch.frames) - 1;
    const int count = newest + 1 - tile.frame * kFrames;
    const int spacing = batch.spacing();
    const auto* taps = reinterpret_cast<const float*>(batch.constants + arguments.taps_offset);
    tile.ForEachVector([&](int x, int y) VMAFD_LANES_LAMBDA {
      // Those of frame newest - i.
      Floats sums[kFrames][kChannels];
      VMAFD_UNROLL_WHOLE
      for (int i = 0; i < kFrames * kChannels; ++i) sums[i / kChannels][i % kChannels] = All(0);
      Triple opponent = {All(0), All(0), All(0)};
      int converted = -1;
      for (int back = 0; back <= (count - 1) * spacing + arguments.history; ++back) {
        if (spacing > arguments.history && back % spacing > arguments.history) continue;
        // The stream's first frame stands for those before it.
        if (const int source = Min(back, batch.history_of(newest)); source != converted) {
          converted = source;
          const Triple rgb = light::VMAFD_LANES::LightAt<T>(
              arguments.model, batch, batch.picture(newest, side, source), x, y);
          VMAFD_UNROLL
          for (int i = 0; i < 3; ++i)
            opponent.at[i] = light::VMAFD_LANES::Mixture(arguments.to_opponent[i], rgb);
        }
        VMAFD_UNROLL
        for (int i = 0; i < kFrames; ++i) {
          const int tap = back - i * spacing;
          if (i >= count || tap < 0 || tap > arguments.history) continue;
          VMAFD_UNROLL
          for (int channel = 0; channel < kChannels; ++channel) {
            sums[i][channel] = sums[i][channel] +
                               taps[tap * kChannels + channel] * opponent.at[channel % kTransient];
          }
        }
      }
      VMAFD_UNROLL
      for (int i = 0; i < kFrames; ++i) {
        VMAFD_UNROLL
        for (int channel = 0; channel < kChannels; ++channel) {
          if (i < count)
            Write(sums[i][channel], PlaneOf(arguments, newest - i, 0, group, channel).at(x, y));
        }
      }
    });
  }
};

// Makes level band + 1. Here a layer is one channel of one picture.
struct Reduce {
  using Arguments = cvvdp::Arguments;
  using Memory = team::NoMemory;

  static VMAFD_LANES_INLINE Floats Filtered(const Floats (&in)[5]) {
    return 0.05f * (in[0] + in[4]) + 0.25f * (in[1] + in[3]) + 0.4f * in[2];
  }

  // What the last output of a line gets for the inputs beyond its end. That the plane's height
  // decides along the rows too is a quirk of the authors' program.
  static VMAFD_LANES_INLINE Floats ForEnd(const Floats (&in)[5], int length, int height) {
    const Floats last = length % 2 == 1 ? in[2] : in[3];
    const Floats before = length % 2 == 1 ? in[1] : in[2];
    return height % 2 == 1 ? 0.25f * last + 0.05f * before : 0.05f * last;
  }

  static VMAFD_LANES_INLINE void Run(const Arguments& arguments, const Tile& tile, Memory&) {
    const int group = tile.layer < kChannels ? kDistorted : kReference;
    const int channel = tile.layer % kChannels;
    const FloatPlane fine = PlaneOf(arguments, tile.frame, arguments.band, group, channel);
    const FloatPlane coarse = PlaneOf(arguments, tile.frame, arguments.band + 1, group, channel);
    tile.ForEachVector([&](int x, int y) VMAFD_LANES_LAMBDA {
      Floats columns[5];
      VMAFD_UNROLL_ON_GPU
      for (int i = 0; i < 5; ++i) {
        Floats in[5];
        VMAFD_UNROLL
        for (int j = 0; j < 5; ++j) {
          const int row = 2 * y + j - 2;
          in[j] = row < fine.height
                      ? fine.Bordered(2 * x + i - 2, row, MirrorWithEdge(), /*step=*/2)
                      : All(0);
        }
        Floats column = Filtered(in);
        if (y == coarse.height - 1) column = column + ForEnd(in, fine.height, fine.height);
        columns[i] =
            Select(2.0f * Positions(x) < static_cast<float>(fine.width + 2 - i), column, All(0));
      }
      const Floats sum = Filtered(columns);
      Write(Select(Positions(x) < static_cast<float>(coarse.width - 1), sum,
                   sum + ForEnd(columns, fine.width, fine.height)),
            coarse.at(x, y));
    });
  }
};

// A plane at twice its size. `x` is a multiple of kLanes.
VMAFD_LANES_INLINE Floats Expanded(const FloatPlane& coarse, int x, int y) {
  const auto even = [](Floats before, Floats at, Floats after)
                        VMAFD_LANES_LAMBDA { return 0.1f * (before + after) + 0.8f * at; };
  const Around around = AroundHalf(x, [&](int column) VMAFD_LANES_LAMBDA {
    const auto row = [&](int j) VMAFD_LANES_LAMBDA {
      return coarse.Bordered(column, y / 2 + j, RepeatEdge());
    };
    const Floats at = row(0);
    const Floats after = row(1);
    return y % 2 == 1 ? 0.5f * (at + after) : even(row(-1), at, after);
  });
  return Select(IsOdd(x), 0.5f * (around.at + around.after),
                even(around.before, around.at, around.after));
}

}  // namespace vmafd::cvvdp::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
