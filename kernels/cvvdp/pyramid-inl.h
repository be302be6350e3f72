// The arithmetic of ColorVideoVDP's way from one picture's samples to its pyramid, for both back
// ends.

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

// The planes of one group of one level.
class Channels {
 public:
  VMAFD_LANES_INLINE Channels(const Arguments& arguments, int frame, int level, int group) {
    const Batch& batch = arguments.batch;
    const Level& shape = arguments.levels[level];
    area_ = static_cast<uint32_t>(shape.area());
    float* const first =
        level == arguments.bands
            ? batch.sums.side<float>(frame, group == kReference ? 0 : 1 + arguments.rendition)
            : batch.scratch.reference<float>(frame) + group * kChannels * shape.area();
    first_ = {first + shape.offset, shape.size.width, shape.size.height, shape.pitch};
  }

  VMAFD_LANES_INLINE FloatPlane operator[](int channel) const {
    return {first_.data + size_t{area_} * channel, first_.width, first_.height, first_.pitch};
  }

 private:
  FloatPlane first_;
  uint32_t area_;
};

// Picture 0 is the distorted one. Picture 1, the reference, runs only in the first rendition's
// turn.
VMAFD_LANES_INLINE Group GroupOf(int picture) { return picture == 0 ? kDistorted : kReference; }

// Filters kPixels vectors of one picture in time, for one run of the batch's frames. So each
// picture of their history is turned into light once for all of them. No state is kept between
// batches.
template <int kFrames, int kPixels>
class TimeFilter {
 public:
  VMAFD_LANES_INLINE TimeFilter(const Arguments& arguments, int run, int picture)
      : arguments_(arguments),
        picture_(picture),
        newest_(Min((run + 1) * kFrames, arguments.batch.frames) - 1),
        count_(newest_ + 1 - run * kFrames) {
    VMAFD_UNROLL_WHOLE
    for (int i = 0; i < kFrames * kChannels * kPixels; ++i)
      sums_[i / kPixels / kChannels][i / kPixels % kChannels][i % kPixels] = All(0);
  }

  // `find_light(picture, rgb)` gives the pixels' luminances in a picture.
  template <typename FindLight>
  VMAFD_LANES_INLINE void Run(FindLight find_light) {
    const Batch& batch = arguments_.batch;
    const int side = picture_ == 0 ? 1 + arguments_.rendition : 0;
    const int spacing = batch.spacing();
    const int history = arguments_.history;
    Triple opponents[kPixels] = {};
    int converted = -1;
    for (int back = 0; back <= (count_ - 1) * spacing + history; ++back) {
      if (spacing > history && back % spacing > history) continue;
      // The stream's first frame stands for those before it.
      if (const int source = Min(back, batch.history_of(newest_)); source != converted) {
        converted = source;
        Triple rgb[kPixels];
        find_light(batch.picture(newest_, side, source), rgb);
        VMAFD_UNROLL_WHOLE
        for (int i = 0; i < 3 * kPixels; ++i) {
          opponents[i / 3].at[i % 3] =
              light::VMAFD_LANES::Mixture(arguments_.to_opponent[i % 3], rgb[i / 3]);
        }
      }
      VMAFD_UNROLL
      for (int i = 0; i < kFrames; ++i) {
        const int tap = back - i * spacing;
        if (i < count_ && tap >= 0 && tap <= history) Add(tap, opponents, sums_[i]);
      }
    }
  }

  // Calls write(plane, pixels) for each frame and channel.
  template <typename Writer>
  VMAFD_LANES_INLINE void Finish(Writer write) const {
    VMAFD_UNROLL
    for (int i = 0; i < kFrames; ++i) {
      if (i >= count_) break;
      const Channels planes(arguments_, newest_ - i, 0, GroupOf(picture_));
      VMAFD_UNROLL
      for (int channel = 0; channel < kChannels; ++channel)
        write(planes[channel], sums_[i][channel]);
    }
  }

 private:
  VMAFD_LANES_INLINE void Add(int tap, const Triple (&opponents)[kPixels],
                              Floats (&sums)[kChannels][kPixels]) const {
    const auto* taps =
        reinterpret_cast<const float*>(arguments_.batch.constants + arguments_.taps_offset) +
        tap * kChannels;
    VMAFD_UNROLL_WHOLE
    for (int i = 0; i < kChannels * kPixels; ++i) {
      Floats& sum = sums[i / kPixels][i % kPixels];
      sum = sum + taps[i / kPixels] * opponents[i % kPixels].at[i / kPixels % kTransient];
    }
  }

  const Arguments& arguments_;
  int picture_;
  int newest_;
  int count_;
  // Those of frame newest_ - i.
  Floats sums_[kFrames][kChannels][kPixels];
};

// The filter that halves a plane, down its columns and then along its rows. Its inputs are mirrored
// before the start of a line, and 0 beyond its end.
VMAFD_LANES_INLINE Floats Reduced(const Floats (&in)[5]) {
  return 0.05f * (in[0] + in[4]) + 0.25f * (in[1] + in[3]) + 0.4f * in[2];
}

// What the last output of a line gets for the inputs beyond its end. That the plane's height
// decides along the rows too is a quirk of the authors' program.
VMAFD_LANES_INLINE Floats ReducedEnd(const Floats (&in)[5], int length, int height) {
  const Floats last = length % 2 == 1 ? in[2] : in[3];
  const Floats before = length % 2 == 1 ? in[1] : in[2];
  return height % 2 == 1 ? 0.25f * last + 0.05f * before : 0.05f * last;
}

// The filter that doubles a plane, in the same order. It repeats the edges.
VMAFD_LANES_INLINE Floats ExpandedToEven(Floats before, Floats at, Floats after) {
  return 0.1f * (before + after) + 0.8f * at;
}
VMAFD_LANES_INLINE Floats ExpandedToOdd(Floats at, Floats after) { return 0.5f * (at + after); }

}  // namespace vmafd::cvvdp::VMAFD_LANES
VMAFD_AFTER_LANES;

#endif
