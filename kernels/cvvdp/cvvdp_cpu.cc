// ColorVideoVDP on the CPU.

#include "kernels/cvvdp/cvvdp_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cvvdp/cvvdp_cpu.cc"
#include "hwy/foreach_target.h"
// Per-target headers follow foreach_target.h.
#include "kernels/cvvdp/bands-inl.h"

HWY_BEFORE_NAMESPACE();
namespace vmafd::cvvdp::HWY_NAMESPACE {
namespace {

// A tile's frame is a run of frames, and its layer a picture.
template <typename T>
struct TemporalTile {
  using Arguments = cvvdp::Arguments;
  using Memory = team::NoMemory;
  static constexpr int kFrames = 4;

  static HWY_INLINE void Run(const Arguments& arguments, const Tile& tile, Memory&) {
    tile.ForEachVector([&](int x, int y) HWY_ATTR {
      TimeFilter<kFrames, 1> filter(arguments, tile.frame, tile.layer);
      filter.Run([&](DevicePicture picture, Triple* rgb) HWY_ATTR {
        *rgb = light::HWY_NAMESPACE::LightAt<T>(arguments.model, arguments.batch, picture, x, y);
      });
      filter.Finish([&](const FloatPlane& plane, const Floats* sums)
                        HWY_ATTR { Write(*sums, plane.at(x, y)); });
    });
  }
};

// Makes level band + 1. A layer is one channel of one picture.
struct ReduceTile {
  using Arguments = cvvdp::Arguments;
  using Memory = team::NoMemory;

  static HWY_INLINE void Run(const Arguments& arguments, const Tile& tile, Memory&) {
    const int group = GroupOf(tile.layer / kChannels);
    const int channel = tile.layer % kChannels;
    const FloatPlane fine = Channels(arguments, tile.frame, arguments.band, group)[channel];
    const FloatPlane coarse = Channels(arguments, tile.frame, arguments.band + 1, group)[channel];
    tile.ForEachVector([&](int x, int y) HWY_ATTR {
      Floats columns[5];
      for (int i = 0; i < 5; ++i) {
        Floats in[5];
        VMAFD_UNROLL
        for (int j = 0; j < 5; ++j) {
          const int row = 2 * y + j - 2;
          in[j] = row < fine.height
                      ? fine.Bordered(2 * x + i - 2, row, MirrorWithEdge(), /*step=*/2)
                      : All(0);
        }
        Floats column = Reduced(in);
        if (y == coarse.height - 1) column = column + ReducedEnd(in, fine.height, fine.height);
        columns[i] =
            Select(2.0f * Positions(x) < static_cast<float>(fine.width + 2 - i), column, All(0));
      }
      const Floats sum = Reduced(columns);
      Write(Select(Positions(x) < static_cast<float>(coarse.width - 1), sum,
                   sum + ReducedEnd(columns, fine.width, fine.height)),
            coarse.at(x, y));
    });
  }
};

// A plane at twice its size. `x` is a multiple of kLanes.
HWY_INLINE Floats Expanded(const FloatPlane& coarse, int x, int y) {
  const Around around = AroundHalf(x, [&](int column) HWY_ATTR {
    const auto row = [&](int j)
                         HWY_ATTR { return coarse.Bordered(column, y / 2 + j, RepeatEdge()); };
    const Floats at = row(0);
    const Floats after = row(1);
    return y % 2 == 1 ? ExpandedToOdd(at, after) : ExpandedToEven(row(-1), at, after);
  });
  return Select(IsOdd(x), ExpandedToOdd(around.at, around.after),
                ExpandedToEven(around.before, around.at, around.after));
}

struct ContrastTile {
  using Arguments = cvvdp::Arguments;
  using Memory = team::NoMemory;

  static HWY_INLINE void Run(const Arguments& arguments, const Tile& tile, Memory&) {
    const int band = arguments.band;
    tile.ForEachVector([&](int x, int y) HWY_ATTR {
      ContrastComparison comparison;
      for (int channel = 0; channel < kChannels; ++channel) {
        const auto plane = [&](int level, int group) HWY_ATTR {
          return Channels(arguments, tile.frame, level, group)[channel];
        };
        const auto [difference, least] = comparison.Compare(
            arguments, channel,
            {Read(plane(band, kReference).at(x, y)), Read(plane(band, kDistorted).at(x, y))},
            {Expanded(plane(band + 1, kReference), x, y),
             Expanded(plane(band + 1, kDistorted), x, y)});
        Write(difference, plane(band, kDistorted).at(x, y));
        Write(least, plane(band, kLeast).at(x, y));
      }
    });
  }
};

struct Kernels {
  static void FilterInTime(Launcher& launcher, const Arguments& arguments, int pictures) {
    const int runs = DivideUp(arguments.batch.frames, TemporalTile<uint8_t>::kFrames);
    const auto launch = arguments.model.depth == 8 ? LaunchTiles<TemporalTile<uint8_t>>
                                                   : LaunchTiles<TemporalTile<uint16_t>>;
    launch(launcher, kKernels[kTemporal], {arguments.model.size, runs, pictures}, arguments);
  }

  static void Reduce(Launcher& launcher, const Arguments& arguments, int pictures) {
    LaunchTiles<ReduceTile>(
        launcher, kKernels[kReduce],
        {arguments.levels[arguments.band + 1].size, arguments.batch.frames, pictures * kChannels},
        arguments);
  }

  static void CompareContrasts(Launcher& launcher, const Arguments& arguments) {
    LaunchTiles<ContrastTile>(launcher, kKernels[kContrast],
                              {arguments.levels[arguments.band].size, arguments.batch.frames},
                              arguments);
  }
};

void Analyse(Launcher& launcher, const Arguments& arguments) {
  AnalyseWith<Kernels>(launcher, arguments);
}

}  // namespace
}  // namespace vmafd::cvvdp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vmafd::cvvdp {

HWY_EXPORT(Analyse);

void AnalyseOnCpu(Launcher& launcher, const Arguments& arguments) {
  HWY_DYNAMIC_DISPATCH(Analyse)(launcher, arguments);
}

}  // namespace vmafd::cvvdp
#endif
